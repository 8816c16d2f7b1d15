"""A seeded model of two tabs on slow lines that keep breaking, against the server's real tabs."""

import random
from collections import deque

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mnist_core.lab.coursework import NOTES
from mnist_core.lab.merging import merged
from mnist_core.ui.live.actions import ACTIONS, OUT_OF_DATE, Reply, call
from mnist_core.ui.live.connection import DECODER
from mnist_core.ui.live.messages import Call, Change, Command, Hello, Open
from mnist_core.ui.live.tab import Tab
from mnist_core.ui.live.visit import Visit
from mnist_core.ui.pages.all_pages import pages_for
from mnist_core.ui.pages.lessons.actions import write
from mnist_core.ui.site import Site


class Browser:
    """It follows the rules of connection.js and controls.js."""

    def __init__(self, site, person, name):
        self.site, self.person, self.name = site, person, name
        self.outbox, self.numbered, self.done, self.said = [], 0, 0, []
        self.at, self.tab, self.text, self.words = Open("lessons", {}), None, "", []
        self.reconnect()

    def reconnect(self):
        """Whatever was on its way, in either direction, is lost."""
        hello = Hello(self.name, self.person, self.done, self.at)
        self.up, self.down = deque([hello, *self.outbox]), deque()

    def command(self, do):
        self.numbered += 1
        self.outbox.append(Command(self.numbered, do))
        self.up.append(self.outbox[-1])

    def type_a_word(self, chance):
        self.words.append(f"{self.name}{len(self.words)}x")
        words = self.text.split(" ")
        words.insert(chance.randint(0, len(words)), self.words[-1])
        seen, self.text = self.text, " ".join(words)
        self.command(call(write, lesson=NOTES, text=self.text, seen=seen))

    def press(self):
        self.command(Call("test.count", {"tab": self.name, "number": str(self.numbered + 1)}))

    def server_takes_a_message(self):
        if not self.up:
            return
        message = DECODER.decode(msgspec.json.encode(self.up.popleft()))
        if isinstance(message, Command):
            self.tab.take_command(message)
        elif self.tab:
            self.tab.greet(message)
        else:
            self.tab = Tab(self.site, pages_for(Visit(self.site, self.person)), message)
        self.server_pushes()

    def server_pushes(self):
        if self.tab and not (self.up and isinstance(self.up[0], Hello)):
            self.down.append(
                (self.tab.frame(), self.tab.visit.desk.coursework.now.answers.get(NOTES, ""))
            )

    def takes_a_frame(self):
        if self.down:
            frame, text = self.down.popleft()
            self.done, self.at = frame.done, frame.at
            self.outbox = [each for each in self.outbox if each.number > frame.done]
            self.said += [said.html for said in frame.said if said.html]
            self.text = self.text if self.outbox else text

    def settle(self):
        while self.up:
            self.server_takes_a_message()
        self.server_pushes()
        while self.down:
            self.takes_a_frame()


@pytest.fixture
def site(lab):
    return Site(lab, "localhost", 0, is_private=True)


@pytest.mark.parametrize("seed", range(20))
def test_each_command_takes_effect_once_and_in_order_and_no_word_is_lost(site, monkeypatch, seed):
    counted = {"a": [], "b": []}

    def count(visit: Visit, tab: str, number: int) -> Reply:
        counted[tab].append(number)
        return Reply(f"{tab}{number}")

    monkeypatch.setitem(ACTIONS, "test.count", count)
    monkeypatch.setattr("mnist_core.ui.pages.lessons.view.header", lambda visit: {})
    chance, pressed = random.Random(seed), {"a": [], "b": []}
    tabs = [Browser(site, f"protocol-{seed}", name) for name in "ab"]
    for _ in range(200):
        tab, roll = chance.choice(tabs), chance.random()
        if roll < 0.1:
            tab.type_a_word(chance)
        elif roll < 0.15:
            tab.press()
            pressed[tab.name].append(tab.numbered)
        elif roll < 0.2:
            tab.reconnect()
        elif roll < 0.55:
            tab.server_takes_a_message()
        else:
            tab.takes_a_frame()
    for tab in tabs * 2:
        tab.settle()
    assert counted == pressed
    assert [len(tab.said) for tab in tabs] == [len(pressed[tab.name]) for tab in tabs]
    assert tabs[0].text == tabs[1].text
    assert sorted(tabs[0].text.split()) == sorted(tabs[0].words + tabs[1].words)


@pytest.mark.parametrize(
    "do",
    [Call("no.such", {}), Call("parts.stop", {"runs": 3}), Change({"tab": "?"}), Open("?", {})],
    ids=str,
)
def test_a_command_from_an_outdated_page_gets_a_message(site, do):
    hello = Hello("tab", "owner", 0, Open("compare", {"tab": "gone"}))
    tab = Tab(site, pages_for(Visit(site, "owner")), hello)
    tab.take_command(Command(1, do))
    [said] = (frame := tab.frame()).said
    assert (OUT_OF_DATE in said.html, frame.done, frame.at.state["tab"]) == (True, 1, "runs")


@pytest.mark.parametrize(
    ("original", "first", "second", "both"),
    [
        ("A.", "A. From a phone", "A.x", "A. From a phone x"),
        ("A.x", "A. From a phone x", "A.xy", "A. From a phone xy"),
        ("Old words", "Old words and new", "", " and new"),
        ("one two", "one", "zero one two", "zero one"),
        ("", "猫が好き", "犬", "猫が好き 犬"),
    ],
)
def test_two_edits_are_merged(original, first, second, both):
    assert merged(original, first, second) == both


@given(st.text(), st.text())
def test_one_edit_alone_is_taken_as_it_is(original, edited):
    assert merged(original, original, edited) == merged(original, edited, original) == edited
    assert merged(original, edited, edited) == edited
