"""Where the server listens, and how others reach it. Nothing here sends a packet."""

import errno
import socket
from ipaddress import ip_address

import psutil

from mnist_core.errors import DigitLabError

EVERY_NETWORK = ("0.0.0.0", "::")
USUAL_PORTS = range(8501, 8601)


def origin(address: str, port: int) -> str:
    host = "localhost" if address in EVERY_NETWORK else address
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def local_addresses() -> list[str]:
    """Home and school routers hand out 192.168 and 10. Virtual machines tend to use the rest."""
    working = {name for name, status in psutil.net_if_stats().items() if status.isup}
    found = [
        entry.address
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if name in working and entry.family == socket.AF_INET
        if not ip_address(entry.address).is_loopback
    ]
    found.sort(key=lambda a: (not a.startswith(("192.168.", "10.")), a.endswith(".1")))
    return found or ["localhost"]


def free_port(address: str, wanted: int | None) -> int:
    """The wanted port or, with no wish, the first free one from 8501."""
    if wanted is not None and not 0 < wanted < 65536:
        raise DigitLabError(f"The port must be between 1 and 65535, but got {wanted}.")
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    for port in [wanted] if wanted else USUAL_PORTS:
        try:
            socket.create_server((address, port), family=family).close()
            return port
        except OSError as error:
            if error.errno not in (errno.EADDRINUSE, errno.EACCES):
                raise DigitLabError(
                    f"Digit Lab cannot listen on {address}, which is not an address of this "
                    "computer."
                ) from error
    raise DigitLabError(
        f"Port {port} is already in use, or is reserved. Choose another with --port."
    )


def is_this_computer(host: str | None) -> bool:
    """Whether a name or an address can only ever mean the computer that it is used on."""
    try:
        return ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost" or (host or "").endswith(".localhost")
