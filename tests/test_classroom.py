"""A server that others can reach: who gets in, what they see, and what the teacher can do."""

import re
import shutil
import subprocess
import sys
import zipfile
from urllib.error import HTTPError
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from harness.driving import (
    DESKTOP,
    ROOT,
    Server,
    answer,
    button,
    canvas,
    downloaded,
    draw,
    open_page,
    spare_port,
    train,
    wait_until,
)
from mnist_core.classroom.rate_limit import RateLimit
from mnist_core.classroom.register import Register

QUICK = "epochs=1&hidden=32&train_images=2000"
STREAMLIT_RUN = [sys.executable, "-m", "streamlit", "run", "app.py"]


@pytest.fixture
def room(tmp_path, browser):
    with Server(tmp_path / "home", "--classroom", "--max-visitors", "2") as server:
        yield server
    assert "Traceback" not in server.output


def status(url, data=None, **headers):
    try:
        return build_opener(ProxyHandler({})).open(Request(url, data, headers)).status
    except HTTPError as refusal:
        return refusal.code


def join_board(page, nickname):
    page.get_by_label("Nickname").fill(nickname)
    button(page, "Join the board").click()


def fetch(url, **headers):
    """As a link's preview does: it follows redirects, and keeps cookies."""
    opener = build_opener(ProxyHandler({}), HTTPCookieProcessor())
    return opener.open(Request(url, headers={"Accept": "text/html"} | headers)).read().decode()


def members(server):
    return Register(server.home / "classroom.json").now.members


def test_without_a_code_nothing_answers_and_typos_never_shut_out_a_right_one(room):
    for path in ("/", "/?code=%C3%A9", "/class", "/_stcore/health", "/files/runs", "/live"):
        assert status(room.url + path) == 403
    with pytest.raises(InvalidStatus):
        connect(f"ws://127.0.0.1:{room.port}/live", proxy=None).__enter__()
    assert [status(f"{room.url}/?code=guess{n}") for n in range(21)][-2:] == [429, 429]
    for who in ("Students", "Teacher"):
        assert "static/js" in fetch(room.link(who))
    assert members(room) == {}, "Only a browser gets a desk."


def test_a_rate_limit_lets_a_new_class_in_every_hour(monkeypatch):
    limit = RateLimit(most=60, seconds=3600)
    for second in (3590 * hour + student for hour in range(5) for student in range(25)):
        monkeypatch.setattr("time.monotonic", lambda now=second: now)
        assert not limit.is_reached("school")
        limit.count("school")
    for _ in range(40):
        limit.count("school")
    assert (limit.is_reached("school"), limit.is_reached("home")) == (True, False)


def test_on_localhost_another_name_or_a_proxy_never_gets_the_owners_desk(server, visit):
    page = visit(server.url)
    canvas(page)
    cookie = "; ".join(f"{each['name']}={each['value']}" for each in page.context.cookies())
    assert status(f"{server.url}/files/runs", Cookie=cookie) == 200
    # This is all that the server sees of a visitor who comes through a bare proxy_pass.
    assert status(f"{server.url}/files/runs") == status(f"{server.url}/upload/data", b"") == 403
    for name, value in {
        "Host": "other.example",
        "Origin": "null",
        "X-Forwarded-For": "127.0.0.2",
    }.items():
        assert status(f"{server.url}/files/runs", Cookie=cookie, **{name: value}) == 403
    for headers in ({"Origin": "https://school.example"}, {"X-Forwarded-For": "127.0.0.2"}):
        with pytest.raises(InvalidStatus):
            connect(
                f"ws://127.0.0.1:{server.port}/live", additional_headers=headers, proxy=None
            ).__enter__()


def test_in_a_frame_on_another_site_it_offers_a_new_tab(room, browser):
    with browser.new_context() as context:
        page, frame = (
            context.new_page(),
            f'<iframe src="{room.link("Students")}&epochs=3"></iframe>',
        )
        context.route(
            "http://localhost/", lambda route: route.fulfill(body=frame, content_type="text/html")
        )
        context.grant_permissions(["local-network-access"])
        page.goto("http://localhost/")
        with context.expect_page() as opened:
            page.frame_locator("iframe").get_by_text("in a new tab").click()
        expect(opened.value.locator(".st-key-code")).to_contain_text("epochs=3")
    assert len(members(room)) == 1


def test_a_second_student_at_the_same_browser_gets_a_desk_of_their_own(room, visit):
    first = visit(room.link("Students"))
    first.get_by_text("Desk of Student 1").click()
    first.get_by_label("Your name").fill("Ada")
    button(first, "Show my personal code").click()
    code = first.locator(".formula").inner_text()
    expect(first.get_by_test_id("stSidebar")).to_be_hidden()

    second = first.context.new_page()
    second.goto(room.url)
    second.get_by_role("link", name="Not you?").click()
    expect(second.get_by_text("at the desk of Ada")).to_be_visible()
    second.get_by_text("give me a new desk").click()
    for tab in (second, first):
        expect(tab.get_by_text("Desk of Student 2", exact=True)).to_be_visible()

    button(first, "Leave this desk").click()
    first.get_by_text("written it down").click()
    expect(second.get_by_text("To join this class")).to_be_visible()
    second.goto(f"{room.url}/compare?epochs=4")
    second.get_by_label("your personal code").fill(code)
    button(second, "Go").click()
    expect(second.get_by_text("Desk of Ada", exact=True)).to_be_visible()
    expect(second.get_by_role("slider", name="Epochs")).to_have_value("4")


def test_students_have_their_own_desks_and_the_teacher_keeps_order(room, visit):
    first = visit(f"{room.url}/?{QUICK}")
    first.goto(room.link("Students"))
    expect(first.locator(".st-key-code")).to_contain_text("Dense(32")
    assert "code" not in first.url
    train(first)
    [run] = room.home.glob("people/*/runs/*")
    second = visit(f"{room.link('Students')}&epochs=100&batch_size=8")
    assert second.request.get(f"{room.url}/files/run/{run.name}/history").status == 404
    assert second.request.get(f"{room.url}/files/gradebook").status == 404
    button(second, "Train").click()
    expect(second.get_by_text("Training: epoch")).to_be_visible()
    expect(visit(room.link("Students")).get_by_text("This class is full")).to_be_visible()

    open_page(first, "Class")
    join_board(first, "<b>x</b>")
    teacher = visit(room.link("Teacher"))
    expect(teacher.locator(".board tbody tr")).to_have_text(re.compile(r"^1<b>x</b>\d\d\.\d\d%"))
    button(teacher, "Students").click()
    button(teacher, "<b>x</b>").click()
    button(teacher, "Keep off the board").click()
    expect(first.get_by_text("taken you off the board")).to_be_visible()
    button(teacher, "Stop").last.click()
    expect(second.get_by_text("Stopped.")).to_be_visible()
    expect(second.get_by_text("Your teacher stopped Run 1")).to_be_visible()

    button(first, "Show my personal code").click()
    elsewhere = visit(room.url)
    elsewhere.get_by_role("textbox").fill(first.locator(".formula").inner_text().upper())
    button(elsewhere, "Go").click()
    expect(elsewhere.get_by_text("Finished in")).to_be_visible()

    button(teacher, "Remove the desk").click()
    button(teacher, "Yes, remove the desk").click()
    expect(elsewhere.get_by_text("your desk was removed")).to_be_visible()

    old_link = room.link("Students")
    button(teacher, "Clear the class").click()
    button(teacher, "Yes, clear the class").dblclick()
    expect(second.get_by_text("Your class has ended")).to_be_visible()
    expect(teacher.locator(".join")).to_contain_text(room.link("Students"))
    assert room.output.count("Students:") == 2
    assert status(old_link) == 403
    assert not list(room.home.glob("people/*/runs"))


def test_a_class_collects_drawings_and_hands_in(room, visit):
    teacher, student = visit(room.link("Teacher")), visit(room.link("Students"))
    button(teacher, "Class drawings").click()
    button(teacher, "Open the collection").click()
    open_page(student, "Data")
    student.get_by_label("Data set").select_option("Our class")
    expect(student.get_by_text("The class sees what you draw")).to_be_visible()
    draw(student, 0)
    expect(teacher.get_by_text("1 drawing by 1 writer")).to_be_visible()
    button(student, "Drawing of 0").click()
    button(student, "Withdraw it").click()
    expect(teacher.get_by_text("0 drawings")).to_be_visible()

    student.goto(f"{room.url}/lessons?lesson=one-step")
    button(student, "Nothing changes").click()
    button(student, "Run the experiment").click()
    student.get_by_role("textbox").fill("=SUM(1)")
    button(student, "All lessons").click()
    button(student, "Your report").click()
    student.get_by_label("Your name").fill("../Seven")
    button(student, "Hand it in").click()
    expect(student.get_by_text("Last handed in on")).to_be_visible()
    button(teacher, "Students").click()
    with zipfile.ZipFile(downloaded(teacher, "All reports").path()) as archive:
        assert archive.namelist() == ["gradebook.csv", "01-seven-1.html"]
        assert "Nothing changes,'=SUM(1)" in archive.read("gradebook.csv").decode()
    teacher.goto(f"{room.url}/lessons?lesson=one-step")
    expect(teacher.get_by_text("The class's guesses: 1")).to_be_visible()


def test_streamlit_run_for_others_gives_each_browser_its_own_desk(tmp_path, visit):
    command = [*STREAMLIT_RUN, "--server.address=127.0.0.1", "--server.enableCORS=false"]
    command += ["--server.baseUrlPath=lab", "--server.port"]
    with Server(tmp_path / "home", command=command) as server:
        owner = visit(f"{server.link('Owner')}&{QUICK}")
        train(owner)
        stranger = visit(f"{server.url}/lab/")
        expect(stranger.get_by_label("Answering").locator("option")).to_have_count(2)
    assert len(list(server.home.glob("people/owner/runs/*"))) == 1


def test_the_guides_nginx_configuration_serves_a_class_under_a_prefix(tmp_path, visit):
    if not (nginx := shutil.which("nginx") or shutil.which("/usr/sbin/nginx")):
        pytest.skip("This test needs nginx.")
    port = spare_port()
    url = f"https://127.0.0.1:{port}/digits/"
    certificate = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key -out cert"
    subprocess.run(certificate.split(), cwd=tmp_path, check=True, capture_output=True)
    [location] = re.findall(
        r"```nginx\n(.*?)```", (ROOT / "docs/hosting.md").read_text("utf-8"), re.S
    )
    with Server(tmp_path / "home", "--classroom", "--public-url", url) as server:
        folders = "".join(
            f"{kind}_temp_path {tmp_path};"
            for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        (tmp_path / "nginx.conf").write_text(
            f"daemon off; master_process off; pid pid; events {{}} http "
            f"{{ access_log off; {folders}"
            f"server {{ listen 127.0.0.1:{port} ssl; ssl_certificate cert; ssl_certificate_key key;"
            f"{location.replace('8501', str(server.port))} }} }}"
        )
        with subprocess.Popen([nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "log"]) as proxy:
            try:
                wait_until((tmp_path / "pid").exists)
                assert server.link("Students").startswith(url)
                page = visit(
                    f"{server.link('Students')}&{QUICK}", DESKTOP | {"ignore_https_errors": True}
                )
                draw(page, 7)
                expect(answer(page)).to_have_text("7")
                train(page)
                page.get_by_text("Export").click()
                assert downloaded(page, "History as CSV").url.startswith(url)
                open_page(page, "Numbers")
                page.reload()
                button(page, "Upload a picture").click()
                page.locator("[data-upload=picture]").set_input_files(tmp_path / "cert")
                expect(page.get_by_role("alert")).to_contain_text("not an image")
                [cookie] = [c for c in page.context.cookies() if c["name"].startswith("digit_lab")]
                assert (cookie["secure"], cookie["path"]) == (True, "/digits")
            finally:
                proxy.terminate()
