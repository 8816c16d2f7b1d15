"""A server that others can reach: who gets in, what they see, and what the teacher can do."""

import json
import re
import shutil
import subprocess
import sys
import zipfile
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from playwright.sync_api import expect

from harness.driving import (
    DESKTOP,
    ROOT,
    Server,
    answer,
    button,
    downloaded,
    draw,
    open_page,
    spare_port,
    train,
    wait_until,
)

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


def test_without_a_code_nothing_answers_and_guessing_is_limited(room):
    for path in ("/", "/?code=%C3%A9", "/class", "/_stcore/health", "/files/runs"):
        assert status(room.url + path) == 403
    assert status(f"{room.url}/live", b"{}") == 403
    assert [status(f"{room.url}/?code=guess{n}") for n in range(21)][-2:] == [429, 429]


def test_on_localhost_another_name_or_a_proxy_never_gets_the_owners_desk(server):
    asked = json.dumps({"page": "compare"}).encode()
    assert status(f"{server.url}/live", asked) == status(f"{server.url}/files/runs") == 200
    for headers in (
        {"Host": "other.example"},
        {"Origin": "null"},
        {"X-Forwarded-For": "127.0.0.2"},
    ):
        assert status(f"{server.url}/live", asked, **headers) == 403
        assert status(f"{server.url}/files/runs", **headers) == 403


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
    button(teacher, "Remove").first.click()
    expect(first.get_by_text("took your nickname off")).to_be_visible()
    join_board(first, "<B>X</b>")
    expect(first.get_by_role("alert")).to_contain_text("Choose another")
    button(teacher, "Stop").last.click()
    expect(second.get_by_text("Stopped.")).to_be_visible()

    button(first, "Show my personal code").click()
    elsewhere = visit(room.url)
    elsewhere.get_by_role("textbox").fill(first.locator(".formula").inner_text().upper())
    button(elsewhere, "Go").click()
    expect(elsewhere.get_by_text("Finished in")).to_be_visible()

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
                page.locator("input[type=file]").set_input_files(tmp_path / "cert")
                expect(page.get_by_role("alert")).to_contain_text("not an image")
                [cookie] = [c for c in page.context.cookies() if c["name"].startswith("digit_lab")]
                assert (cookie["secure"], cookie["path"]) == (True, "/digits")
            finally:
                proxy.terminate()
