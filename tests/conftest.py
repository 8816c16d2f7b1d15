import os

import numpy as np
import pytest
from hypothesis import settings
from playwright.sync_api import expect, sync_playwright

from harness.driving import CHROMIUM, DESKTOP, QUIET, Server
from mnist_core import Lab

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")
expect.set_options(timeout=45_000)


def pytest_sessionfinish(session):
    """Where everything is meant to be installed, a skipped test is a failure."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("DIGIT_LAB_FORBID_SKIPS") and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    with Lab(tmp_path_factory.mktemp("lab")) as lab:
        yield lab


@pytest.fixture
def desk(lab, request):
    """A student's desk that no other test uses."""
    desk = lab.desk(request.node.name.replace("/", "-")[:80])
    yield desk
    desk.stop_all()


@pytest.fixture(scope="session")
def browser():
    if not CHROMIUM:
        pytest.skip("Browser tests need Chromium or Google Chrome on the PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=CHROMIUM,
            args=[*QUIET, "--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"],
        )


@pytest.fixture
def visit(browser):
    """Opens a URL in a new browser profile. Script errors and outside requests fail the test."""
    contexts, faults = [], []

    def open_url(url, device=DESKTOP):
        contexts.append(browser.new_context(**device))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error))
        local = ("http://127.0.0.1", "https://127.0.0.1", "blob:", "data:")
        page.on("request", lambda sent: sent.url.startswith(local) or faults.append(sent.url))
        page.goto(url)
        return page

    yield open_url
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server") / "home") as server:
        yield server
    assert "Traceback" not in server.output
