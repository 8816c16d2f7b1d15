"""Who is on the board, and under which name."""

from mnist_core.classroom.register import Register
from mnist_core.errors import DigitLabError
from mnist_core.text import tidy_name

MAX_NICKNAME_LENGTH = 24
KEPT_OFF = "Your teacher has taken you off the board."


def join_board(register: Register, person: str, nickname: str) -> None:
    if not (nickname := tidy_name(nickname, MAX_NICKNAME_LENGTH)):
        raise DigitLabError("Type a nickname first.")
    with register.lock:
        members = register.now.members
        if person not in members or members[person].is_kept_off_the_board:
            raise DigitLabError(KEPT_OFF)
        if letters(nickname) in map(letters, register.now.removed_nicknames):
            raise DigitLabError("Your teacher took that nickname off the board. Choose another.")
        others = (each.nickname.casefold() for key, each in members.items() if key != person)
        if nickname.casefold() in others:
            raise DigitLabError("Someone on the board already has that nickname.")
        register.change_member(person, nickname=nickname)


def keep_off_the_board(register: Register, person: str) -> None:
    """Until the teacher lets them back. Nobody can use their nickname again."""
    with register.lock:
        if (member := register.now.members.get(person)) and member.nickname:
            register.change(removed_nicknames=(*register.now.removed_nicknames, member.nickname))
        register.change_member(person, nickname="", is_kept_off_the_board=True)


def letters(name: str) -> str:
    """A name without what could disguise it."""
    return "".join(filter(str.isalnum, name.casefold())) or name
