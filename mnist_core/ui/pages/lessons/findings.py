"""What a lesson found, on its page and in a report."""

from typing import assert_never

import numpy as np
from markupsafe import Markup

from mnist_core.teaching.lesson import Bars, FilterRows, Finding, Gap
from mnist_core.ui.html import join, tag
from mnist_core.ui.parts import charts, curves
from mnist_core.ui.parts.images import gallery, pixels, signed


def finding_chart(finding: Finding) -> Markup:
    strips = (
        pixels(np.hstack(list(images)), title, ".strip")
        for title, images in finding.samples.items()
    )
    return tag("div.finding", chart_of(finding.chart), gallery(strips))


def chart_of(chart: Bars | Gap | FilterRows) -> Markup:
    match chart:
        case Bars(title, shares):
            return tag("figure", tag("figcaption", title), charts.bar_chart(shares))
        case Gap(training, validation, best_epoch):
            return curves.gap_chart(training, validation, best_epoch)
        case FilterRows(image, rows):
            return join(
                tag(
                    "figure",
                    tag("figcaption", caption),
                    tag(
                        "div.flow",
                        pixels(image, "image", ".large"),
                        tag("span", "×"),
                        pixels(signed(weights), "filter", ".medium"),
                        tag("span", "→"),
                        pixels(signed(feature_map), "feature map", ".large"),
                    ),
                )
                for caption, (weights, feature_map) in rows.items()
            )
        case _:
            assert_never(chart)


def explanation(finding: Finding, reason: str) -> Markup:
    unusual = (
        ""
        if finding.as_expected
        else "That is not the usual result, so try another seed. Usually: "
    )
    return join(tag("p.lead", finding.figures), tag("p", unusual, reason))
