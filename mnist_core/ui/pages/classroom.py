"""The class: the board for everyone, and the join code and controls for the teacher."""

import json
from html import escape

import segno
import streamlit as st

from mnist_core.lab.classroom import FEWEST_BOARD_IMAGES, MAX_NICKNAME_LENGTH, Classroom
from mnist_core.lab.lab import OWNER
from mnist_core.runs.comparison import describe
from mnist_core.ui import widgets
from mnist_core.ui.views.text import counted, percent, table
from mnist_core.ui.visit import SERVED, Visit, then_refresh
from mnist_core.ui.widgets import say

REFRESH_SECONDS = 3


def page(visit: Visit) -> None:
    classroom = SERVED[-1].classroom
    assert classroom
    if visit.person != OWNER:
        st.title("Class board")
        membership(visit, classroom)
        board(classroom)
        return
    left, right = st.columns([2, 3], gap="large")
    with left:
        st.title("Scan to join")
        join_code(classroom)
    with right:
        st.title("Class board")
        board(classroom)
        with st.expander("Teacher's controls"):
            controls(visit, classroom)
            clearing(classroom)


def join_code(classroom: Classroom) -> None:
    links = classroom.student_links()
    place = st.container()
    link = st.selectbox("This laptop is on several networks", links) if len(links) > 1 else links[0]
    code = segno.make_qr(link).svg_inline(omitsize=True, light="#fff", border=3)
    with place:
        widgets.markup(f'<div class="join">{code}<p>{escape(link)}</p></div>', "join")


@st.fragment(run_every=REFRESH_SECONDS)
def board(classroom: Classroom) -> None:
    rows = [
        (
            rank,
            entry.nickname,
            percent(entry.accuracy),
            describe(entry.run.record.settings),
            f"{entry.run.record.settings.parameters:,}",
        )
        if entry.run
        else ("–", entry.nickname, "no run yet", "", "")
        for rank, entry in enumerate(classroom.board(), start=1)
    ]
    if rows:
        st.html(table(("Rank", "Nickname", "Validation accuracy", "Settings", "Parameters"), rows))
    here = counted(len(classroom.students_present()), "student")
    say(
        f"{here} connected. The board shows each member's best run, on images that all of them "
        f"held out. A run must hold out at least {FEWEST_BOARD_IMAGES:,}."
        if rows
        else f"{here} connected. Nobody is on the board yet. Students join it on their Class page.",
        "note quiet",
    )


def membership(visit: Visit, classroom: Classroom) -> None:
    if nickname := classroom.register.nicknames.get(visit.person):
        say(f"You are on the board as {nickname}.")
        if st.button("Leave the board"):
            with then_refresh(visit):
                classroom.leave_board(visit.person)
        return
    with st.form("joining", border=False, width=420):
        typed = st.text_input(
            "Nickname",
            max_chars=MAX_NICKNAME_LENGTH,
            help="The class sees it, with your best run's settings and score.",
        )
        if st.form_submit_button("Join the board", type="primary"):
            with then_refresh(visit):
                classroom.join_board(visit.person, typed)


@st.fragment(run_every=REFRESH_SECONDS)
def controls(visit: Visit, classroom: Classroom) -> None:
    nicknames = classroom.register.nicknames
    running = [
        (person, desk, run)
        for person, desk in classroom.lab.open_desks().items()
        for run in desk.active_runs()
    ]
    say(f"{counted(len(running), 'run')} training or waiting", "label")
    for person, desk, run in running:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            who = "You" if person == OWNER else nicknames.get(person, "A student")
            say(f"{who}: {describe(run.record.settings)} ({run.record.status})")
            st.button("Stop", key=f"stop_{run.id}", on_click=desk.stop, args=(run.id,))
    say(f"{len(nicknames)} on the board", "label")
    for person, nickname in nicknames.items():
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            say(nickname)
            if st.button("Remove", key=f"remove_{person}"):
                with then_refresh(visit):
                    classroom.leave_board(person)


def clearing(classroom: Classroom) -> None:
    with st.popover("Clear the class"):
        say(
            "This deletes every student's runs and drawings, and the links stop working. Yours "
            "are kept."
        )
        if st.button("Delete the class's data", type="primary"):
            classroom.clear()
            print(classroom.invitation(), flush=True)
            # The old cookie died with the class. Fetching keeps the new code off the projector.
            link = json.dumps(f"/class?code={classroom.register.teacher_code}")
            st.html(
                f"<script>fetch({link}).then(() => location.reload())</script>",
                unsafe_allow_javascript=True,
            )
