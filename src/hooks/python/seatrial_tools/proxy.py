"""Leads a client that ignores HTTPS_PROXY, as aiohttp does, to the proxy all the same.

Clients look a name up and then connect to its address. So the name behind each address is noted, and a socket that
connects there goes to the proxy and names its target before the client sends anything.
"""

from __future__ import annotations

import os
from functools import partial, wraps

TYPE_CHECKING = False  # Importing `typing` would slow each program's start.
if TYPE_CHECKING:
    from asyncio import AbstractEventLoop
    from collections.abc import Callable
    from socket import socket
    from types import ModuleType

    Found = list[tuple[int, int, int, str, tuple[str, int]]]

# THROUGH is a regular expression over `host:port`.
settings = {"PORT": "0", "THROUGH": "", "AUTHORIZATION": ""}


def read_settings() -> None:
    settings.update({name: os.environ.get(f"SEATRIAL_PROXY_{name}", value) for name, value in settings.items()})


# Now, since an agent may clear its environment.
read_settings()

names_by_address: dict[str, set[str]] = {}
made_up_addresses: dict[str, str] = {}


def name_in(host: object) -> str | None:
    """The name of another machine. None for an address, and for this machine."""
    text = host.decode("idna") if isinstance(host, bytes) else host
    if not isinstance(text, str) or ":" in text:
        return None
    name = text.lower().removesuffix(".")
    return name if name.strip("0123456789.") and name != "localhost" else None


def is_proxied(name: str, port: object) -> bool:
    import re

    return bool(port) and re.search(settings["THROUGH"], f"{name}:{port}") is not None


def target_of(address: object) -> str | None:
    """The `host:port` to ask the proxy for, if a connection to this address goes there."""
    if not isinstance(address, tuple):
        return None
    host, port = address[:2]
    names = names_by_address.get(host) or {name_in(host) or ""}
    # Where two names share an address, a guess could send one host's keys to the other.
    name = next(iter(names)) if len(names) == 1 else ""
    return f"{name}:{port}" if name and is_proxied(name, port) else None


def patch_lookup(module: ModuleType) -> None:
    look_up = module.getaddrinfo

    @wraps(look_up)
    def look_up_and_note(host: object, port: object, *args: object, **kwargs: object) -> Found:
        name = name_in(host)
        try:
            found: Found = look_up(host, port, *args, **kwargs)
        except module.gaierror:
            if name is None or not is_proxied(name, port):
                raise
            # A sandbox has no DNS. 240.0.0.0/4 is reserved, so these addresses are no machine's.
            unused = ".".join(map(str, [240, *os.urandom(3)]))
            found = look_up(made_up_addresses.setdefault(name, unused), port, *args, **kwargs)
        if name:
            for *_, address in found:
                names_by_address.setdefault(address[0], set()).add(name)
        return found

    vars(module)["getaddrinfo"] = look_up_and_note


def patch_connect(module: ModuleType) -> None:
    connect = module.socket.connect
    # Past any later patch, such as LangGraph's, which refuses a blocking call in an event loop.
    send = module.socket.sendall
    proxies = {module.AF_INET: "127.0.0.1", module.AF_INET6: "::ffff:127.0.0.1"}

    @wraps(connect)
    def connect_by_proxy(self: socket, address: object) -> None:
        target = target_of(address) if self.family in proxies and self.type == module.SOCK_STREAM else None
        if target is None:
            connect(self, address)
            return
        login = f"Proxy-Authorization: {settings['AUTHORIZATION']}\r\n" if settings["AUTHORIZATION"] else ""
        timeout = self.gettimeout()
        self.settimeout(None)  # On loopback neither call waits.
        try:
            connect(self, (proxies[self.family], int(settings["PORT"])))
            send(self, f"CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n{login}Seatrial-Reply: none\r\n\r\n".encode())
        finally:
            self.settimeout(timeout)

    module.socket.connect = connect_by_proxy


def patch_socket(module: ModuleType) -> None:
    patch_lookup(module)
    patch_connect(module)


def patch_uvloop(module: ModuleType) -> None:
    """It looks names up in C."""

    async def look_up(loop: AbstractEventLoop, host: str | None, port: str | int | None, **options: int) -> object:
        import socket

        return await loop.run_in_executor(None, partial(socket.getaddrinfo, host, port, **options))

    module.Loop.getaddrinfo = look_up


def patch_aiohttp(resolver: ModuleType) -> None:
    """So does aiodns, which aiohttp uses where it is installed."""
    vars(resolver)["DefaultResolver"] = resolver.ThreadedResolver


PATCHES: dict[str, Callable[[ModuleType], None]] = {
    "socket": patch_socket,
    "uvloop": patch_uvloop,
    "aiohttp.resolver": patch_aiohttp,
}
