"""Letting people in to a server that others can reach: codes, cookies, and how many may come."""

import secrets
from math import ceil
from urllib.parse import parse_qsl, urlencode

from cachetools import TTLCache
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, RedirectResponse, Response

from mnist_core.errors import DigitLabError
from mnist_core.lab.lab import OWNER
from mnist_core.lab.limits import MAX_DESKS
from mnist_core.ui.pages.all_pages import PATHS
from mnist_core.ui.server.addresses import is_this_computer
from mnist_core.ui.site import Site
from mnist_core.ui.views.html import tag

A_YEAR, AN_HOUR, A_MINUTE = 365 * 24 * 3600, 3600, 60
WRONG_CODES_A_MINUTE = 20
SEATS_FOR_ONE_ADDRESS = 2 / 3  # A whole school can share one address, but so can one prankster.
FORWARDING_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")

NO_TICKET = "To join this class, scan the QR code or open the link that your teacher is showing."
FULL = "This class is full. Try again when someone has left, or ask your teacher."
PAGE_STYLE = "font:1.2rem/1.5 system-ui;max-width:30rem;margin:15vh auto;padding:1rem"


class Admission:
    def __init__(self, site: Site) -> None:
        self.site = site
        self.wrong_codes: TTLCache[str, int] = TTLCache(10_000, A_MINUTE)
        self.new_desks: TTLCache[str, int] = TTLCache(10_000, AN_HOUR)

    def holder(self, request: HTTPConnection) -> str | None:
        ticket = request.cookies.get(self.site.cookie)
        return self.site.register.holder(ticket) if ticket else None

    def address_of(self, request: HTTPConnection) -> str:
        """Empty for someone who sits at this computer."""
        address = request.client.host if request.client else ""
        return "" if is_this_computer(address) and not is_forwarded(request) else address

    def person_or_answer(self, request: HTTPConnection) -> str | Response:
        try:
            person = self.holder(request)
            if "code" in request.query_params:
                return self.redeem(request, person)
            if person:
                return person if self.has_room_for(person, request) else refusal(FULL, 503)
            if not self.site.is_class and is_a_page(request):
                return self.with_new_desk(request)
        except DigitLabError as problem:
            return refusal(str(problem), 503)
        has_ended = self.site.cookie in request.cookies
        response = refusal(
            f"{'Your class has ended. ' * has_ended}{NO_TICKET}", 403, asks_for_code=True
        )
        if request.url.query and is_a_page(request):  # Its settings wait until they have joined.
            self.set_cookie(
                response, request, "_link", f"{page_of(request)}?{request.url.query}", AN_HOUR
            )
        return response

    def redeem(self, request: HTTPConnection, known: str | None) -> Response:
        """Swap a code for a cookie. A browser that is already in the class keeps its desk."""
        address, code = self.address_of(request), request.query_params["code"]
        if self.wrong_codes.get(address, 0) >= WRONG_CODES_A_MINUTE:
            return refusal("There were too many wrong codes. Wait a minute, and try again.", 429)
        if person := self.site.register.owner_of(code):
            return self.welcome(person, request)
        if self.site.is_class and self.site.register.is_class_code(code):
            return self.welcome(known, request) if known else self.with_new_desk(request)
        self.wrong_codes[address] = self.wrong_codes.get(address, 0) + 1
        return refusal(
            f"That code is wrong, or its class has ended. {NO_TICKET}", 403, asks_for_code=True
        )

    def with_new_desk(self, request: HTTPConnection) -> Response:
        address, person, classroom = (
            self.address_of(request),
            secrets.token_hex(8),
            self.site.classroom,
        )
        if not self.has_room_for(person, request):
            return refusal(FULL, 503)
        if address and self.new_desks.get(address, 0) >= self.site.max_visitors:
            return refusal(
                "Too many people have joined from your address. Try again in an hour.", 429
            )
        if len(classroom.members() if classroom else self.site.lab.students()) >= MAX_DESKS:
            return refusal(
                f"This server has {MAX_DESKS} desks, which is its limit. Tell whoever runs it.", 503
            )
        self.new_desks[address] = self.new_desks.get(address, 0) + 1
        if classroom:
            classroom.enrol(person)
        return self.welcome(person, request)

    def welcome(self, person: str, request: HTTPConnection) -> Response:
        """The code leaves the address bar, which may be on a projector."""
        page, _, earlier = request.cookies.get(f"{self.site.cookie}_link", "").partition("?")
        rest = [pair for pair in request.query_params.multi_items() if pair[0] != "code"]
        if rest or page not in ("", *PATHS) or page_of(request):
            page, earlier = page_of(request), ""
        query = urlencode(rest or parse_qsl(earlier))
        # Relative, so that it works under any prefix.
        here = (
            "."
            if request.scope["path"].endswith("/") or page_of(request)
            else self.site.public_path
        )
        response = RedirectResponse(f"{here}/{page}{'?' * bool(query)}{query}", 303)
        self.set_cookie(response, request, "", self.site.register.ticket(person), A_YEAR)
        self.set_cookie(response, request, "_link", "", 0)
        return response

    def has_room_for(self, person: str, request: HTTPConnection) -> bool:
        present, address, most = (
            self.site.students_present(),
            self.address_of(request),
            self.site.max_visitors,
        )
        if person == OWNER or person in present:
            return True
        neighbours = {
            each for each, theirs in list(self.site.tabs) if address and theirs == address
        }
        return len(present) < most and len(neighbours) < ceil(most * SEATS_FOR_ONE_ADDRESS)

    def set_cookie(
        self, response: Response, request: HTTPConnection, suffix: str, value: str, seconds: int
    ) -> None:
        response.set_cookie(
            self.site.cookie + suffix,
            value,
            max_age=seconds,
            path=self.site.public_path or "/",
            secure=self.site.public_url.startswith("https") or request.url.scheme == "https",
            httponly=True,
        )


def is_forwarded(request: HTTPConnection) -> bool:
    return any(name in request.headers for name in FORWARDING_HEADERS)


def page_of(request: HTTPConnection) -> str:
    last = request.scope["path"].rpartition("/")[2]
    return last if last in PATHS else ""


def is_a_page(request: HTTPConnection) -> bool:
    return request.scope.get("method") == "GET" and "text/html" in request.headers.get("accept", "")


def refusal(message: str, status: int, asks_for_code: bool = False) -> Response:
    box = tag("input", name="code", autocomplete="off", autocapitalize="off", style="font:inherit")
    asking = tag(
        "form",
        tag("label", "Or type a code: ", box),
        " ",
        tag("button", "Go", style="font:inherit"),
    )
    page = tag(
        "html",
        tag("meta", name="viewport", content="width=device-width"),
        tag("meta", name="color-scheme", content="light dark"),
        tag("title", "Digit Lab"),
        tag(
            "body",
            tag("h1", "Digit Lab"),
            tag("p", message),
            asks_for_code and asking,
            style=PAGE_STYLE,
        ),
        lang="en",
    )
    return HTMLResponse(f"<!doctype html>{page}", status, headers={"Cache-Control": "no-store"})
