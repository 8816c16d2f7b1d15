"""Every request passes here first, and leaves with the name of the person who made it."""

import secrets
from fnmatch import fnmatch
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit import get_option

from mnist_core.classroom.addresses import is_this_computer
from mnist_core.classroom.register import same
from mnist_core.lab.lab import OWNER
from mnist_core.ui.server.admission import Admission
from mnist_core.ui.server.doors import door
from mnist_core.ui.shell.internals import HEALTH_CHECKS, UNUSED_ROUTES
from mnist_core.ui.site import PERSON_HEADER, Site

FORWARDING_HEADERS = ("forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-real-ip")
NOT_AT_THE_PAGE = "Open Digit Lab on the computer that it runs on, and use the button there."


class Gate:
    def __init__(self, app: ASGIApp, site: Site) -> None:
        self.app, self.site, self.admission = app, site, Admission(site)
        self.owners_key = secrets.token_hex()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        self.drop_public_prefix(scope)
        request = HTTPConnection(scope)
        person = await self.person_or_answer(request)
        if isinstance(person, Response):
            if scope["type"] == "websocket":
                return await send({"type": "websocket.close", "code": 1008})
            return await person(scope, receive, send)
        headers = MutableHeaders(scope=scope)
        headers[PERSON_HEADER] = person
        # Given another origin, Streamlit would ask an outside service for this computer's address.
        del headers["origin"]
        if scope["type"] != "websocket":
            await self.app(scope, receive, send)
        elif person != OWNER:
            await self.attend(person, request, receive, send)
        else:
            await self.app(scope, receive, self.with_key(send) if self.is_local(request) else send)

    def drop_public_prefix(self, scope: Scope) -> None:
        """A proxy may pass the prefix on, or take it off."""
        prefix = self.site.public_path if self.site.public_url else ""
        if prefix and scope["path"].startswith(f"{prefix}/"):
            scope["path"] = scope["path"].removeprefix(prefix)

    async def person_or_answer(self, request: HTTPConnection) -> str | Response:
        path = request.scope["path"].removeprefix(self.site.base_path)
        if not self.is_our_host(request):
            return door(
                "Digit Lab does not answer to that name. See its hosting guide.", status=403
            )
        if not self.is_our_origin(request):
            return door("Digit Lab does not answer other sites.", status=403)
        if path.startswith(UNUSED_ROUTES):
            return door("There is nothing here.", status=404)
        if request.scope["path"] == self.site.public_path:  # Our links are relative to its slash.
            return RedirectResponse(f"{self.site.public_path}/?{request.url.query}".rstrip("?"))
        has_files = path.startswith(("/files/", "/upload/"))
        if self.is_local(request):
            has_key = same(request.cookies.get(f"{self.site.cookie}_key", ""), self.owners_key)
            return door(NOT_AT_THE_PAGE, status=403) if has_files and not has_key else OWNER
        if not self.site.is_class and path in HEALTH_CHECKS:
            return ""
        if path == "/leave" and request.scope.get("method") == "POST":
            return self.admission.leave(request)
        needs_desk = has_files or request.scope["type"] == "websocket"
        return await self.admission.person_or_answer(request, needs_desk)

    def is_local(self, request: HTTPConnection) -> bool:
        """No browser speaks HTTP/1.0, but nginx does to the server behind it unless told not to."""
        is_forwarded = any(name in request.headers for name in FORWARDING_HEADERS)
        is_old = request.scope.get("http_version") == "1.0"
        return self.site.is_private and not (is_forwarded or is_old)

    def with_key(self, send: Send) -> Send:
        """A bare proxy looks just like this computer, but passes on no WebSocket. So the key to
        the owner's files is a cookie that only a WebSocket is given.
        """
        cookie = f"{self.site.cookie}_key={self.owners_key}; Path=/; HttpOnly; SameSite=Strict"

        async def send_with_key(message: Message) -> None:
            if message["type"] == "websocket.accept":
                message["headers"] = [*message.get("headers", []), (b"set-cookie", cookie.encode())]
            await send(message)

        return send_with_key

    def is_our_host(self, request: HTTPConnection) -> bool:
        """Any site can point its own name at this computer, so the owner's must be a local one."""
        host = host_name(f"//{request.headers.get('host', '')}")
        if self.is_local(request):
            return is_this_computer(host)
        allowed = get_option("server.allowedHosts")
        return not allowed or any(fnmatch(host, pattern) for pattern in allowed)

    def is_our_origin(self, request: HTTPConnection) -> bool:
        if not (origin := request.headers.get("origin")):
            return True
        own = [request.headers.get("host"), urlsplit(self.site.public_url).netloc]
        if origin.partition("://")[2] in filter(None, own):
            return True
        if self.site.is_private:
            return False
        names = [host_name(each) for each in get_option("server.corsAllowedOrigins")]
        names.append(host_name(f"//{get_option('browser.serverAddress').rpartition('//')[2]}"))
        is_named = host_name(origin) in names and not is_this_computer(host_name(origin))
        is_listed = origin in get_option("server.corsAllowedOrigins")
        return is_named or is_listed or not get_option("server.enableCORS")

    async def attend(
        self, person: str, request: HTTPConnection, receive: Receive, send: Send
    ) -> None:
        """Count an open connection, and hang up on it once its desk has been removed."""

        async def receive_while_welcome() -> Message:
            message = await receive()
            is_welcome = self.site.is_welcome(person)
            return message if is_welcome else {"type": "websocket.disconnect", "code": 1008}

        connections = self.site.connections
        connections[person] += 1
        self.site.lab.on_change(person)
        try:
            await self.app(request.scope, receive_while_welcome, send)
        finally:
            connections[person] -= 1
            if not connections[person]:
                del connections[person]
                self.site.lab.on_change(person)


def host_name(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""
