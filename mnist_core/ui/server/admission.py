"""Letting people in to a server that others can reach: codes, cookies, and how many may come."""

import asyncio
import secrets
from urllib.parse import parse_qsl, urlencode

from starlette.concurrency import run_in_threadpool
from starlette.requests import HTTPConnection
from starlette.responses import RedirectResponse, Response

from mnist_core.classroom.rate_limit import RateLimit
from mnist_core.errors import DigitLabError
from mnist_core.lab.lab import OWNER
from mnist_core.ui.html import tag
from mnist_core.ui.pages.all_pages import PATHS
from mnist_core.ui.server.doors import code_form, door
from mnist_core.ui.site import Site

A_YEAR, AN_HOUR, A_MINUTE = 365 * 24 * 3600, 3600, 60
WRONG_CODES_A_MINUTE, SECONDS_FOR_EACH_MORE = 20, 1
CLASSES_AN_HOUR = 2
STEP = "joining"
"""In an address: "anew" asks for a new desk, and "check" finds out whether the cookie was kept."""

NO_TICKET = "To join this class, scan the QR code or open the link that your teacher is showing."
FULL = "This class is full. Try again when someone has left, or ask your teacher."
ANY_CODE = "Or type the class's code, or your personal code"


class Admission:
    def __init__(self, site: Site) -> None:
        self.site = site
        self.wrong_codes = RateLimit(WRONG_CODES_A_MINUTE, A_MINUTE)
        self.new_desks = RateLimit(max(CLASSES_AN_HOUR * site.max_visitors, 60), AN_HOUR)

    def holder(self, request: HTTPConnection) -> str | None:
        ticket = request.cookies.get(self.site.cookie)
        return self.site.register.holder(ticket) if ticket else None

    async def person_or_answer(self, request: HTTPConnection, needs_desk: bool) -> str | Response:
        try:
            person = self.holder(request)
            if request.query_params.get(STEP) == "check":
                return self.onwards(request) if person else self.cookie_refused(request)
            if "code" in request.query_params:
                return await self.redeem(request, person)
            if person:
                await self.seat(person, request, needs_desk)
                return person
            if not self.site.is_class and is_a_page(request):
                return self.with_ticket(secrets.token_hex(8), request)
        except DigitLabError as problem:
            return door(str(problem), status=503)
        has_ended = self.site.cookie in request.cookies
        message = (
            f"Your class has ended, or your desk was removed. {NO_TICKET}"
            if has_ended
            else NO_TICKET
        )
        response = door(message, code_form(ANY_CODE), status=403)
        if request.url.query and is_a_page(request):  # Its settings wait until they have joined.
            self.set_cookie(
                response, request, "_link", f"{page_of(request)}?{request.url.query}", AN_HOUR
            )
        return response

    async def seat(self, person: str, request: HTTPConnection, needs_desk: bool) -> None:
        """A desk begins only when a browser uses it, so a link's preview never gets one."""
        classroom, present = self.site.classroom, self.site.students_present()
        if person == OWNER or person in present:
            return
        if len(present) >= self.site.max_visitors:
            raise DigitLabError(FULL)
        if person in classroom.members():
            return
        if self.new_desks.is_reached(address_of(request)):
            raise DigitLabError("Too many people have joined from your address. Try again later.")
        await run_in_threadpool(classroom.make_room, present)
        if needs_desk and await run_in_threadpool(classroom.enrol, person, present):
            self.new_desks.count(address_of(request))

    async def redeem(self, request: HTTPConnection, known: str | None) -> Response:
        """Swap a code for a cookie. Guessing is slowed down, but never shuts a right code out."""
        address, code = address_of(request), request.query_params["code"]
        if is_guessing := self.wrong_codes.is_reached(address):
            await asyncio.sleep(SECONDS_FOR_EACH_MORE)
        if person := self.site.register.owner_of(code):
            return self.with_ticket(person, request)
        if self.site.is_class and self.site.register.is_class_code(code):
            if known and self.site.is_welcome(known) and STEP not in request.query_params:
                return self.whose_desk(known, request)
            return self.with_ticket(secrets.token_hex(8), request)
        self.wrong_codes.count(address)
        message = "That code is wrong, or its class has ended."
        back = known and tag("a", "Go back to your desk", href=address_with(request))
        return door(message, code_form("Type it again"), back, status=429 if is_guessing else 403)

    def whose_desk(self, known: str, request: HTTPConnection) -> Response:
        """The class's link, in a browser that has been here before. It may be a shared computer."""
        name = "the teacher" if known == OWNER else self.site.classroom.name_of(known)
        anew = address_with(request, code=request.query_params["code"], **{STEP: "anew"})
        return door(
            f"This browser is at the desk of {name}. Is that you?",
            tag("a", f"Yes, carry on as {name}", href=address_with(request)),
            tag("a", "No, give me a new desk", href=anew),
            code_form("Or, if you have a desk already, type its personal code"),
        )

    def with_ticket(self, person: str, request: HTTPConnection) -> Response:
        code = {"code": request.query_params["code"]} if "code" in request.query_params else {}
        response = RedirectResponse(address_with(request, **code, **{STEP: "check"}), 303)
        self.set_cookie(response, request, "", self.site.register.ticket(person), A_YEAR)
        return response

    def cookie_refused(self, request: HTTPConnection) -> Response:
        code = {"code": request.query_params["code"]} if "code" in request.query_params else {}
        return door(
            "Your desk is kept by a cookie, and your browser does not allow one here. It never "
            "does inside another site's page.",
            tag(
                "a",
                "Open Digit Lab in a new tab",
                href=address_with(request, **code),
                target="_blank",
            ),
        )

    def onwards(self, request: HTTPConnection) -> Response:
        """The code leaves the address bar, which may be on a projector."""
        address = address_with(request)
        page, _, earlier = request.cookies.get(f"{self.site.cookie}_link", "").partition("?")
        if earlier and page in ("", *PATHS) and address in ("./", f"./{page}"):
            address = f"./{page}?{urlencode(parse_qsl(earlier))}"
        response = RedirectResponse(address, 303)
        self.set_cookie(response, request, "_link", "", 0)
        return response

    def leave(self, request: HTTPConnection) -> Response:
        response = Response(status_code=204)
        self.set_cookie(response, request, "", "", 0)
        return response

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


def address_with(request: HTTPConnection, **own: str) -> str:
    """This page with these in place of our own parts. It is relative, to work under any prefix."""
    rest = [pair for pair in request.query_params.multi_items() if pair[0] not in ("code", STEP)]
    query = urlencode([*own.items(), *rest])
    return f"./{page_of(request)}?{query}" if query else f"./{page_of(request)}"


def address_of(request: HTTPConnection) -> str:
    return request.client.host if request.client else ""


def page_of(request: HTTPConnection) -> str:
    last = request.scope["path"].rpartition("/")[2]
    return last if last in PATHS else ""


def is_a_page(request: HTTPConnection) -> bool:
    return request.scope.get("method") == "GET" and "text/html" in request.headers.get("accept", "")
