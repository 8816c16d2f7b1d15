"""The board, and the teacher's controls."""

from mnist_core.data.dataset import DIGIT_NAMES
from mnist_core.lab.collection import class_names
from mnist_core.lab.datasets import CLASS_DATA
from mnist_core.ui.visit import Reply, Visit, action


@action
def join_board(visit: Visit, nickname: str) -> None:
    visit.classroom.join_board(visit.person, nickname)


@action
def leave_board(visit: Visit) -> None:
    visit.classroom.leave_board(visit.person)


@action
def remove_from_board(visit: Visit, person: str, nickname: str) -> None:
    visit.own_classroom.remove_from_board(person, nickname)


@action
def stop_student(visit: Visit, person: str, runs: str) -> None:
    if person in visit.own_classroom.members():
        visit.site.lab.desk(person).stop(*runs.split(","))


@action
def open_collection(visit: Visit, names: str) -> Reply:
    visit.own_classroom.open_collection(class_names(names) if names.strip() else DIGIT_NAMES)
    return Reply(f"Students can now add to {CLASS_DATA}, on their Data page.")


@action
def show_collection(visit: Visit) -> Reply:
    return Reply(go="data", state={"set": CLASS_DATA, "tab": "browse"})


@action
def delete_collection(visit: Visit, collection: str) -> Reply:
    lab = visit.own_classroom.lab
    if lab.class_data and lab.class_data.id == collection:
        lab.clear_class_data()
    return Reply("The class's drawings are deleted.", state={"_sure": ""})


@action
def clear_class(visit: Visit, code: str) -> Reply:
    visit.own_classroom.clear(code)
    print(visit.site.invitation(), flush=True)
    return Reply(
        "The class is cleared, and students have a new link.", state={"_sure": "", "tab": "join"}
    )
