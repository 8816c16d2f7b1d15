"""The board, and the teacher's controls."""

from mnist_core.classroom import nicknames
from mnist_core.data.dataset import DIGIT_NAMES
from mnist_core.errors import DigitLabError
from mnist_core.lab.collection import class_names
from mnist_core.lab.datasets import CLASS_DATA
from mnist_core.ui.live.actions import Reply, action, change
from mnist_core.ui.live.visit import Visit
from mnist_core.ui.pages.classroom.state import State
from mnist_core.ui.pages.data.state import State as DataState


@action
def join_board(visit: Visit, nickname: str) -> None:
    nicknames.join_board(visit.site.register, visit.person, nickname)


@action
def leave_board(visit: Visit) -> None:
    visit.site.register.change_member(visit.person, nickname="")


@action
def keep_off_the_board(visit: Visit, person: str) -> None:
    nicknames.keep_off_the_board(visit.own_classroom.register, person)


@action
def allow_on_the_board(visit: Visit, person: str) -> None:
    visit.own_classroom.register.change_member(person, is_kept_off_the_board=False)


@action
def stop_student(visit: Visit, person: str, runs: list[str]) -> None:
    visit.own_classroom.stop_runs(person, runs)


@action
def remove_desk(visit: Visit, person: str) -> Reply:
    visit.own_classroom.remove_desk(person)
    return Reply("That desk is deleted.", change=change(State, asked="", open_student=""))


@action
def limit_disk(visit: Visit, gigabytes: str) -> Reply:
    if not gigabytes.strip().isdecimal():
        raise DigitLabError("Type a whole number of gigabytes, such as 50.")
    visit.own_classroom.disk.set_limit(int(gigabytes[:20]))
    return Reply(f"Together, they may now use {int(gigabytes):,} GB.")


@action
def open_collection(visit: Visit, names: str) -> Reply:
    visit.own_classroom.open_collection(class_names(names) if names.strip() else DIGIT_NAMES)
    return Reply(f"Students can now add to {CLASS_DATA}, on their Data page.")


@action
def show_collection(visit: Visit) -> Reply:
    return Reply(go="data", change=change(DataState, data=CLASS_DATA, tab="browse"))


@action
def delete_collection(visit: Visit, collection: str) -> Reply:
    classroom = visit.own_classroom
    if classroom.lab.class_data and classroom.lab.class_data.id == collection:
        classroom.delete_collection()
    return Reply("The class's drawings are deleted.", change=change(State, asked=""))


@action
def clear_class(visit: Visit, code: str) -> Reply:
    visit.own_classroom.clear(code)
    print(visit.site.invitation(), flush=True)
    message = "The class is cleared, and students have a new link."
    return Reply(message, change=change(State, asked="", tab="join"))
