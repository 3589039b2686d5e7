"""One connection to the gateway, with a line of JSON for each message. core/in-process.ts defines the messages."""

from __future__ import annotations

import json
import os
import socket
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Mapping

    Message = Mapping[str, object]

# Read now, since an agent may clear its environment.
PORT = int(os.environ.get("SEATRIAL_TOOLS_PORT", "0"))
CHUNK_BYTES = 1 << 16


class Connection:
    """Asking gives None where the gateway cannot be reached, as once the trial is over."""

    def __init__(self) -> None:
        self._socket: socket.socket | None = None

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
        return message_in(received)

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
        return message_in(received)

    def close(self) -> None:
        if self._socket:
            self._socket.close()

    def _open(self) -> socket.socket:
        if self._socket is None:
            self._socket = socket.socket()
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._socket.connect(("127.0.0.1", PORT))
        return self._socket


def line_of(message: Message) -> bytes:
    return json.dumps(message).encode() + b"\n"


def message_in(line: bytearray) -> Message | None:
    return json.loads(line) if line.endswith(b"\n") else None
