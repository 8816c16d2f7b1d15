"""Every request passes here first. In a class, nothing gets further without a ticket."""

from collections.abc import Mapping
from urllib.parse import urlencode, urlsplit

from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mnist_core.lab.classroom import Classroom
from mnist_core.lab.lab import OWNER

A_YEAR = 365 * 24 * 3600
NO_TICKET = "To join this class, scan the QR code or open the link that your teacher is showing."
FULL = "This class is full. Try again when someone has left, or ask your teacher."
REFUSAL = (
    '<!doctype html><html lang="en"><meta name="viewport" content="width=device-width">'
    '<meta name="color-scheme" content="light dark"><title>Digit Lab</title>'
    '<body style="font:1.2rem/1.5 system-ui;max-width:30rem;margin:15vh auto;padding:1rem">'
    "<h1>Digit Lab</h1><p>{}</p>"
)


def person_with(cookies: Mapping[str, str], classroom: Classroom | None) -> str | None:
    return classroom.holder(cookies.get(classroom.cookie, "")) if classroom else OWNER


class Gate:
    def __init__(self, app: ASGIApp, classroom: Classroom | None) -> None:
        self.app, self.classroom = app, classroom

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        request = HTTPConnection(scope)
        if response := self.turn_away(request):
            if scope["type"] == "websocket":
                return await send({"type": "websocket.close", "code": 1008})
            return await response(scope, receive, send)
        if self.classroom and scope["type"] == "websocket":
            return await self.attend(self.classroom, request, receive, send)
        await self.app(scope, receive, send)

    def turn_away(self, request: HTTPConnection) -> Response | None:
        # Given another site's request, Streamlit would ask an outside service for its own address.
        source = request.headers.get("origin")
        if source and urlsplit(source).netloc != request.headers.get("host"):
            return refusal("Digit Lab does not answer other sites.", 403)
        if not (classroom := self.classroom):
            return None
        person = person_with(request.cookies, classroom)
        if "code" in request.query_params:
            return admit(classroom, request)
        if not person:
            return refusal(NO_TICKET, 403)
        return None if classroom.has_room_for(person) else refusal(FULL, 503)

    async def attend(
        self, classroom: Classroom, request: HTTPConnection, receive: Receive, send: Send
    ) -> None:
        """Count an open tab, and hang up on it once the class has been cleared."""
        person = person_with(request.cookies, classroom) or ""

        async def receive_while_welcome() -> Message:
            message = await receive()
            welcome = person_with(request.cookies, classroom)
            return message if welcome else {"type": "websocket.disconnect", "code": 1008}

        classroom.connections[person] += 1
        try:
            await self.app(request.scope, receive_while_welcome, send)
        finally:
            classroom.connections[person] -= 1


def admit(classroom: Classroom, request: HTTPConnection) -> Response:
    """Swap the link's code for a cookie, and take the code out of the address bar."""
    ticket = classroom.ticket_for(
        request.query_params["code"], request.cookies.get(classroom.cookie, "")
    )
    if not ticket:
        return refusal(f"That link is wrong, or its class has ended. {NO_TICKET}", 403)
    if not classroom.has_room_for(classroom.holder(ticket)):
        return refusal(FULL, 503)
    rest = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "code"])
    page = "/class" if request.url.path == "/class" else "/"
    response = RedirectResponse(f"{page}?{rest}" if rest else page, 303)
    response.set_cookie(classroom.cookie, ticket, max_age=A_YEAR, httponly=True)
    return response


def refusal(message: str, status: int) -> Response:
    return HTMLResponse(REFUSAL.format(message), status, headers={"Cache-Control": "no-store"})
