"""How each layer's shape and its parameters arise."""

from markupsafe import Markup

from mnist_core.network import layers as described
from mnist_core.network.layers import Conv2D, LayerSummary, count_parameters, summarise
from mnist_core.network.network import Network
from mnist_core.ui.html import table


def layer_table(network: Network) -> Markup:
    rows = [
        (
            type(each.layer).__name__,
            "×".join(map(str, each.output_shape)),
            shape_sum(each),
            f"{each.parameters:,}",
            parameter_sum(each),
        )
        for each in summarise(network.layers)
    ]
    rows = [
        ("Input", "28×28", "", "", ""),
        *rows,
        ("Total", "", "", f"{count_parameters(network.layers):,}", ""),
    ]
    return table(
        ("Layer", "Output shape", "How it arises", "Parameters", "How they are counted"), rows
    )


def shape_sum(summary: LayerSummary) -> str:
    side, out = summary.input_shape[0], summary.output_shape[0]
    match summary.layer:
        case (
            Conv2D(_, size, strides, _, padding)
            | described.MaxPooling2D(size, strides, padding)
            | described.AveragePooling2D(size, strides, padding)
        ):
            reach = f"{side}, padded," if padding == "same" else f"({side} − {size} + 1)"
            return f"{reach} ÷ {strides}, rounded up = {out}" if strides > 1 else f"{reach} = {out}"
        case described.Flatten():
            return f"{' × '.join(map(str, summary.input_shape))} = {out:,}"
        case described.Dense():
            return "one number a unit"
        case _:
            return ""


def parameter_sum(summary: LayerSummary) -> str:
    count = summary.output_shape[-1]
    match summary.layer:
        case Conv2D(_, size):
            return (
                f"{size}×{size}×{summary.input_shape[-1]} window × {count} filters + {count} biases"
            )
        case described.Dense():
            return f"{summary.inputs_per_unit:,} inputs × {count} units + {count} biases"
        case described.BatchNormalization():
            return f"4 numbers × {count}"
        case _:
            return ""
