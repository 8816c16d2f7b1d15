"""Everyone on one server: their desks, and the drawings that they collect together."""

import time
from collections.abc import Collection as Group
from collections.abc import Sequence

from mnist_core.classroom.disk import SharedDisk
from mnist_core.classroom.register import Member, Register
from mnist_core.data.built_in import mnist
from mnist_core.errors import DigitLabError
from mnist_core.files import new_id, read_each, remove_folder
from mnist_core.lab.collection import create_collection, open_collection
from mnist_core.lab.datasets import CLASS_DATA
from mnist_core.lab.desk import Desk
from mnist_core.lab.lab import OWNER, Lab
from mnist_core.text import counted

MAX_VISITORS = 120
MAX_DESKS = 500
SECONDS_AN_EMPTY_DESK_STAYS = 24 * 3600


class Classroom:
    def __init__(self, lab: Lab, is_class: bool = True) -> None:
        """A server that is no class has visitors, who come without a code and share nothing."""
        self.lab, self.is_class = lab, is_class
        self.register = Register(lab.home / "classroom.json")
        self.disk = SharedDisk(lab, self.register)
        lab.check_shared_disk = self.disk.admit
        if is_class:
            stored, _ = read_each(lab.home.glob("class-data/*/collection.json"), open_collection)
            lab.class_data = next(iter(stored.values()), None)
        for person in lab.stored_students():
            if person in self.register.now.removed_people:  # The removal was cut short.
                lab.remove_desk(person)
            else:
                self.register.enrol(person)

    def members(self) -> dict[str, Member]:
        """In the order of joining, so that no button moves under the teacher's pointer."""
        return self.register.now.members

    def desk_of(self, person: str) -> Desk:
        if person not in self.members():
            raise DigitLabError("That student is not here any more.")
        return self.lab.desk(person)

    def name_of(self, person: str) -> str:
        """The name on their report, or their nickname, or their number."""
        member = self.members().get(person, Member(0))
        name = self.lab.desk(person).coursework.now.name or member.nickname
        return name or f"Student {member.number}"

    def enrol(self, person: str, present: Group[str]) -> bool:
        """Returns whether they are new."""
        with self.register.lock:
            if person in self.members():
                return False
            if not self.is_class:
                self.forget_empty_desks(present)
            self.register.enrol(person)
            return True

    def make_room(self, present: Group[str]) -> None:
        if len(self.members()) >= MAX_DESKS:
            self.forget_empty_desks(present, seconds_unused=0)
        if len(self.members()) >= MAX_DESKS:
            raise DigitLabError(
                f"This server has {MAX_DESKS} desks, which is its limit. Tell whoever runs it."
            )

    def forget_empty_desks(
        self, present: Group[str], seconds_unused: float = SECONDS_AN_EMPTY_DESK_STAYS
    ) -> None:
        """Their cookies go on working, and lead to an empty desk as before."""
        with self.register.lock:
            absent = (person for person in self.members() if person not in present)
            if unused := [person for person in absent if self._is_unused(person, seconds_unused)]:
                for person in unused:
                    self.lab.remove_desk(person, for_good=False)
                self.register.strike_off(unused, for_good=False)

    def remove_desk(self, person: str) -> None:
        """Delete one student's work, with what they drew for the class."""
        if person in self.members():
            for drawing in self.lab.class_data.drawings() if self.lab.class_data else []:
                if drawing.author == person:
                    self.withdraw_drawing(drawing.id, can_undo=False)
            self.register.strike_off([person], for_good=True)
            self.lab.remove_desk(person)
            self.disk.count_again()

    def stop_runs(self, person: str, run_ids: Sequence[str]) -> None:
        desk = self.desk_of(person)
        if going := [run for run in desk.active_runs() if run.id in run_ids]:
            desk.stop(*(run.id for run in going))
            which = going[0].title if len(going) == 1 else counted(len(going), "run")
            desk.choices.set_notice(f"Your teacher stopped {which}.")

    def open_collection(self, classes: Sequence[str]) -> None:
        with self.register.lock:
            if not self.lab.class_data:
                folder = self.lab.home / "class-data" / new_id()
                self.lab.class_data = create_collection(folder, CLASS_DATA, classes)

    def withdraw_drawing(self, drawing_id: str, can_undo: bool) -> None:
        """It also leaves every copy that anyone's runs trained on."""
        if (drawings := self.lab.class_data) and (drawing := drawings.get(drawing_id)):
            for person in [OWNER, *self.members()]:
                self.lab.desk(person).withdraw_data(CLASS_DATA, drawing.fingerprint)
            drawings.delete(drawing_id, can_undo)

    def delete_collection(self) -> None:
        self.lab.class_data = None
        for person in [OWNER, *self.members()]:
            desk = self.lab.desk(person)
            desk.withdraw_data(CLASS_DATA)
            if desk.choices.now.settings.data == CLASS_DATA:
                desk.choices.choose_data(mnist())
                desk.choices.set_notice(f"{CLASS_DATA} was deleted, so your data is mnist again.")
        remove_folder(self.lab.home / "class-data")

    def clear(self, student_code: str) -> None:
        """Delete every student's work, if the class with this code is still the current one."""
        with self.register.lock:
            if not self.register.is_class_code(student_code):
                return
            people = {*self.members(), *self.lab.stored_students()}
            self.register.start_new_class()
            self.register.strike_off(people, for_good=True)
        for person in people:
            self.lab.remove_desk(person)
        self.delete_collection()
        self.disk.count_again()

    def _is_unused(self, person: str, seconds: float) -> bool:
        member, desk, drawings = self.members()[person], self.lab.desk(person), self.lab.class_data
        if desk.folder.exists() and time.time() - desk.folder.stat().st_mtime < seconds:
            return False
        has_drawn = drawings and any(drawings.counts(person))
        return desk.is_empty and not (member.nickname or member.is_kept_off_the_board or has_drawn)
