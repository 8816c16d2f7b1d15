"""What we rely on inside Streamlit and its canvas is still there."""

import re
from urllib.request import ProxyHandler, Request, build_opener

from harness.driving import PHONE, ROOT, button, canvas
from mnist_core.ui.shell.internals import FOLDER

UI = ROOT / "mnist_core/ui"
THEIR_NAMES = re.compile(r'\[data-testid="\w+"\]|\.st[A-Z]\w+|\.dc-[\w-]+|\.\w+-canvas|_stcore')


def test_streamlits_scripts_are_sent_compressed(server):
    script = max(FOLDER.glob("js/index.*.js"), key=lambda path: path.stat().st_size)
    asked = Request(f"{server.url}/static/js/{script.name}", headers={"Accept-Encoding": "gzip"})
    with build_opener(ProxyHandler({})).open(asked) as response:
        assert len(response.read()) < script.stat().st_size / 2


def test_only_the_internals_files_know_their_insides_and_all_that_they_name_exists(server, visit):
    sources = (path for path in UI.rglob("*") if path.suffix in (".py", ".js", ".css"))
    named = {path: THEIR_NAMES.findall(path.read_text("utf-8")) for path in sources}
    assert {path.stem for path, names in named.items() if names} == {"internals"}
    wanted = {name for names in named.values() for name in names} - {"_stcore"}
    wide, narrow = visit(server.url), visit(server.url, PHONE)
    for page in (wide, narrow):
        canvas(page)
    button(wide, "Train").wait_for()
    missing = {
        name for name in wanted if not (wide.locator(name).count() or narrow.locator(name).count())
    }
    assert missing <= {'[data-testid="stStatusWidget"]'}, "That one shows only during a rerun."
