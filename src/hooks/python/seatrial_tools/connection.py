"""One call's connection to the gateway, with a line of JSON for each message. core/in-process.ts defines them."""

from __future__ import annotations

import _socket
import atexit
import json
import os
import socket
import sys
from typing import TYPE_CHECKING, cast

if TYPE_CHECKING:
    from collections.abc import Mapping

    Message = Mapping[str, object]

CHUNK_BYTES = 1 << 16
port = 0


def read_settings() -> None:
    global port
    port = int(os.environ.get("SEATRIAL_TOOLS_PORT", port))


# Now, since an agent may clear its environment.
read_settings()

# Sockets whose last call is over. Opening one would be a large part of a call's cost.
idle: list[socket.socket] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=idle.clear)


@atexit.register
def close_idle() -> None:
    for peer in idle:
        peer.close()


class Connection:
    """Asking gives None where the gateway cannot be reached, as once the trial is over."""

    def __init__(self) -> None:
        self._socket: socket.socket | None = None
        self._is_over = False

    def ask(self, message: Message) -> Message | None:
        received = bytearray()
        try:
            peer = self._open()
            # A fault may hold the answer back for longer than the program's default timeout.
            peer.settimeout(None)
            peer.sendall(line_of(message))
            while not received.endswith(b"\n") and (chunk := peer.recv(CHUNK_BYTES)):
                received += chunk
        except OSError:
            return None
        return self._read(received)

    async def ask_async(self, message: Message) -> Message | None:
        """Lets other tasks run meanwhile, and the framework's own timeout cancel it."""
        try:
            loop = sys.modules["asyncio"].get_running_loop()
        except (KeyError, RuntimeError):  # Another kind of event loop, such as Trio's.
            return self.ask(message)
        received = bytearray()
        try:
            peer = self._open()
            peer.setblocking(False)
            await loop.sock_sendall(peer, line_of(message))
            while not received.endswith(b"\n") and (chunk := await loop.sock_recv(peer, CHUNK_BYTES)):
                received += chunk
        except OSError:
            return None
        return self._read(received)

    def close(self) -> None:
        """Before the call is over, this tells the gateway that the agent has stopped waiting."""
        if self._socket and self._is_over:
            idle.append(self._socket)
        elif self._socket:
            self._socket.close()

    def _read(self, line: bytearray) -> Message | None:
        answer: Message | None = json.loads(line) if line.endswith(b"\n") else None
        self._is_over = answer is not None and answer["type"] != "run"
        return answer

    def _open(self) -> socket.socket:
        self._socket = self._socket or take_idle()
        if self._socket is None:
            self._socket = unwatched_socket()
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._socket.connect(("127.0.0.1", port))
        return self._socket


def unwatched_socket() -> socket.socket:
    """Of the C class, which nothing can patch: `langgraph dev` has Python's raise if it blocks in an event loop.

    gevent puts a class of its own there, which lets other greenlets run, and that one is kept.
    """
    return cast("socket.socket", _socket.socket()) if issubclass(socket.socket, _socket.socket) else socket.socket()


def line_of(message: Message) -> bytes:
    return json.dumps(message).encode() + b"\n"


def take_idle() -> socket.socket | None:
    """The gateway closes them at the end of a trial, so each is looked at first."""
    while True:
        try:
            peer = idle.pop()
        except IndexError:
            return None
        try:
            peer.setblocking(False)
            peer.recv(1)
        except BlockingIOError:
            return peer
        except OSError:
            pass
        peer.close()
