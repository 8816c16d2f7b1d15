"""How the server sends what a page needs."""

import asyncio
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.request import ProxyHandler, Request, build_opener

from harness.driving import wait_until
from mnist_core.ui.server.app import send_without_delay
from mnist_core.ui.server.live import Live, visit_for
from mnist_core.ui.server.static import FOLDER
from mnist_core.ui.site import Site


def test_connections_send_small_replies_at_once():
    with socket.create_server(("127.0.0.1", 0)) as listening:
        send_without_delay()
        with socket.create_connection(listening.getsockname()), listening.accept()[0] as accepted:
            assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_finding_the_socket_holds_on_to_nothing_that_another_thread_is_building(monkeypatch):
    """A tuple cannot be finished while something else refers to it."""
    looking, built = threading.Event(), threading.Event()

    def parts():
        yield from range(3)
        assert looking.wait(10)

    def slowly(*_):
        looking.set()
        built.wait(10)

    monkeypatch.setattr(socket.socket, "setsockopt", slowly)
    with socket.socket(), ThreadPoolExecutor() as pool:
        building = pool.submit(tuple, parts())
        building.add_done_callback(lambda _: built.set())
        wait_until(building.running)
        send_without_delay()
        assert building.result() == (0, 1, 2)


def test_a_moving_pen_misses_a_picture_when_the_server_is_busy_with_others(lab):
    live = Live(Site(lab, "localhost", 0, is_private=True))
    asked = {"page": "draw", "penIsDown": True, "strokes": [[[200, 50], [190, 350]]]}
    visit = visit_for(live.site, "moving pen", asked)

    async def busy_and_then_free():
        async with live.following_a_pen:
            missed = await live.follow_pen(visit, asked)
        return missed, await live.follow_pen(visit, asked)

    with ThreadPoolExecutor() as pool:  # Playwright has this thread's event loop.
        missed, shown = pool.submit(asyncio.run, busy_and_then_free()).result()
    assert missed["slots"] == {}
    assert ">1<" in shown["slots"]["answer"][1]


def test_streamlits_scripts_are_sent_compressed(server):
    script = max(FOLDER.glob("js/index.*.js"), key=lambda path: path.stat().st_size)
    asked = Request(f"{server.url}/static/js/{script.name}", headers={"Accept-Encoding": "gzip"})
    with build_opener(ProxyHandler({})).open(asked) as response:
        assert len(response.read()) < script.stat().st_size / 2
