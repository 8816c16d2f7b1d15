"""Every request passes here first, and leaves with the name of the person who made it."""

from fnmatch import fnmatch
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit import get_option

from mnist_core.lab.lab import OWNER
from mnist_core.ui.server.addresses import is_this_computer
from mnist_core.ui.server.admission import Admission, is_forwarded, refusal
from mnist_core.ui.site import Site

PERSON_HEADER = "x-digit-lab-person"
HEALTH_CHECKS = ("/_stcore/health", "/_stcore/host-config")


class Gate:
    def __init__(self, app: ASGIApp, site: Site) -> None:
        self.app, self.site, self.admission = app, site, Admission(site)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        self.drop_public_prefix(scope)
        request = HTTPConnection(scope)
        person = self.person_or_answer(request)
        if isinstance(person, Response):
            if scope["type"] == "websocket":
                return await send({"type": "websocket.close", "code": 1008})
            return await person(scope, receive, send)
        headers = MutableHeaders(scope=scope)
        headers[PERSON_HEADER] = person
        # Given another origin, Streamlit would ask an outside service for this computer's address.
        del headers["origin"]
        if scope["type"] == "websocket" and person != OWNER:
            return await self.attend(person, request, receive, send)
        await self.app(scope, receive, send)

    def drop_public_prefix(self, scope: Scope) -> None:
        """A proxy may pass the prefix on, or take it off."""
        prefix = self.site.public_path if self.site.public_url else ""
        if prefix and scope["path"].startswith(f"{prefix}/"):
            scope["path"] = scope["path"].removeprefix(prefix)

    def person_or_answer(self, request: HTTPConnection) -> str | Response:
        path = request.scope["path"]
        if not self.is_our_host(request):
            return refusal(
                "Digit Lab does not answer to that name. To publish it, see the teacher's guide.",
                403,
            )
        if not self.is_our_origin(request):
            return refusal("Digit Lab does not answer other sites.", 403)
        if "/_stcore/upload_file" in path or "/_stcore/agent" in path:  # We use neither.
            return refusal("There is nothing here.", 404)
        if self.site.is_private and not is_forwarded(request):
            return OWNER
        if not self.site.is_class and path.endswith(HEALTH_CHECKS):
            return ""
        return self.admission.person_or_answer(request)

    def is_our_host(self, request: HTTPConnection) -> bool:
        """Any site can point its own name at this computer, so the owner's must be a local one."""
        host = host_name(f"//{request.headers.get('host', '')}")
        if self.site.is_private and not is_forwarded(request):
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
        """Count an open tab, and hang up on it once the class has been cleared."""

        async def receive_while_welcome() -> Message:
            message = await receive()
            is_welcome = self.admission.holder(request)
            return message if is_welcome else {"type": "websocket.disconnect", "code": 1008}

        tab, tabs = (person, self.admission.address_of(request)), self.site.tabs
        tabs[tab] += 1
        try:
            await self.app(request.scope, receive_while_welcome, send)
        finally:
            tabs[tab] -= 1
            if not tabs[tab]:
                del tabs[tab]


def host_name(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""
