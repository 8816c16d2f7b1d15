"""How the server sends what a page needs."""

import socket
from urllib.request import ProxyHandler, Request, build_opener

from mnist_core.ui.server.app import send_without_delay
from mnist_core.ui.server.static import FOLDER


def test_connections_send_small_replies_at_once():
    with socket.create_server(("127.0.0.1", 0)) as listening:
        send_without_delay()
        with socket.create_connection(listening.getsockname()), listening.accept()[0] as accepted:
            assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_streamlits_scripts_are_sent_compressed(server):
    script = max(FOLDER.glob("js/index.*.js"), key=lambda path: path.stat().st_size)
    asked = Request(f"{server.url}/static/js/{script.name}", headers={"Accept-Encoding": "gzip"})
    with build_opener(ProxyHandler({})).open(asked) as response:
        assert len(response.read()) < script.stat().st_size / 2
