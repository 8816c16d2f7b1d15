"""Class mode: who gets in, what they can reach, and what the teacher can do."""

import json
import re
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from harness.driving import Server, answer, button, draw, open_page, wait_until

FLAGS = ("--classroom", "--max-visitors", "2")


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("room") / "home", *FLAGS) as server:
        yield server
    assert "Traceback" not in server.output


def status(url, data=None, **headers):
    try:
        return build_opener(ProxyHandler({})).open(Request(url, data, headers)).status
    except HTTPError as refusal:
        return refusal.code


def test_without_the_code_nothing_answers(room):
    for path in (
        "/",
        "/?code=wrong",
        "/?code=%C3%A9",
        "/class",
        "/_stcore/health",
        "/favicon.png",
        "/media/a.png",
    ):
        assert status(room.url + path) == 403
    assert status(f"{room.url}/live", b"{}") == 403
    with pytest.raises(InvalidStatus, match="403"):
        connect(f"ws://127.0.0.1:{room.port}/_stcore/stream", proxy=None)


def test_students_have_their_own_runs_and_the_board_is_by_choice(room, visit):
    first = visit(f"{room.link('Students')}&epochs=1&hidden=32")
    assert "code" not in first.url
    button(first, "Train").click()
    expect(first.get_by_text("Finished in")).to_be_visible()
    first.goto(room.link("Students"))
    expect(first.get_by_text("Finished in")).to_be_visible()

    second = visit(f"{room.link('Students')}&epochs=1&hidden=32")
    expect(second.get_by_text("Press Train, and watch")).to_be_visible()
    [run] = room.home.glob("people/*/runs/*")
    asked = json.dumps({"model": run.name, "run": run.name})
    assert "accuracy 9" in first.request.post(f"{room.url}/live", data=asked).text()
    assert "not here" in second.request.post(f"{room.url}/live", data=asked).text()
    assert second.request.post(f"{room.url}/live", data="[").status == 400
    assert second.request.get(room.url, headers={"Origin": "http://127.0.0.1:1"}).status == 403
    button(second, "Train").click()
    expect(second.get_by_text("you share one training")).to_be_visible()

    teacher = visit(room.link("Teacher"))
    expect(teacher.locator(".join")).to_contain_text(room.link("Students"))
    assert room.link("Teacher").split("=")[1] not in teacher.url + teacher.content()
    expect(teacher.get_by_text("Nobody is on the board yet")).to_be_visible()
    open_page(first, "Class")
    first.get_by_role("textbox", name="Nickname").fill("<b>**x**</b>")
    button(first, "Join the board").click()
    expect(first.get_by_text("Teacher's controls")).to_have_count(0)
    expect(teacher.get_by_role("row").nth(1)).to_have_text(
        re.compile(r"1<b>\*\*x\*\*</b>9\d.*25,450")
    )
    teacher.get_by_text("Teacher's controls").click()
    button(teacher, "Remove").click()
    expect(first.get_by_text("Nobody is on the board yet")).to_be_visible()


def test_a_full_class_says_so_and_the_teacher_stops_any_run(room, visit):
    wait_until(lambda: "full" not in visit(room.link("Students")).content())
    inside = visit(f"{room.link('Students')}&epochs=100&batch_size=8")
    button(inside, "Train").click()
    expect(inside.get_by_text("Training: epoch")).to_be_visible()
    teacher = visit(room.link("Teacher"))
    expect(teacher.get_by_text("2 students connected")).to_be_visible()
    expect(visit(room.link("Students")).get_by_text("This class is full")).to_be_visible()
    draw(inside, 0)
    expect(answer(inside)).to_have_text("0")
    teacher.get_by_text("Teacher's controls").click()
    button(teacher, "Stop").click()
    expect(inside.get_by_text("Stopped.")).to_be_visible()


def test_codes_and_runs_last_until_the_class_is_cleared(tmp_path, visit):
    with Server(tmp_path / "home", *FLAGS) as before:
        student = visit(f"{before.link('Students')}&epochs=1&train_images=500")
        button(student, "Train").click()
        expect(student.get_by_text("Finished in")).to_be_visible()
        student.goto("about:blank")
    with Server(tmp_path / "home", *FLAGS, port=before.port) as after:
        assert after.link("Students") == before.link("Students")
        student.goto(after.url)
        expect(student.get_by_text("Finished in")).to_be_visible()
        teacher = visit(after.link("Teacher"))
        teacher.get_by_text("Teacher's controls").click()
        teacher.get_by_test_id("stPopoverButton").click()
        button(teacher, "Delete the class's data").click()
        wait_until(lambda: after.link("Students") != before.link("Students"))
        expect(teacher.locator(".join")).to_contain_text(after.link("Students"))
        assert not list(after.home.glob("people/*/runs"))
        assert status(before.link("Students")) == status(before.link("Teacher")) == 403
        student.reload()
        expect(student.get_by_text("To join this class")).to_be_visible()
