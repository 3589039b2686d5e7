"""Lines of JSON over a socket, which is what Node's message channel carries."""

from __future__ import annotations

import json
import os
import threading
from typing import Any

Message = dict[str, Any]

CHUNK_BYTES = 1 << 16


class Channel:
    def __init__(self, descriptor: int) -> None:
        os.set_blocking(descriptor, True)
        os.set_inheritable(descriptor, False)
        self._descriptor = descriptor
        self._lines: list[bytes] = []
        self._partial = bytearray()
        self._writing = threading.Lock()

    def fileno(self) -> int:
        return self._descriptor

    def fill(self) -> bool:
        """Waits for more to come. False once the other end has closed."""
        try:
            chunk = os.read(self._descriptor, CHUNK_BYTES)
        except OSError:
            return False
        self._partial += chunk
        if b"\n" in chunk:
            *whole, self._partial = self._partial.split(b"\n")
            self._lines += map(bytes, whole)
        return bool(chunk)

    def take_lines(self) -> list[bytes]:
        lines, self._lines = self._lines, []
        return lines

    def receive(self) -> Message | None:
        while not self._lines:
            if not self.fill():
                return None
        message: Message = json.loads(self._lines.pop(0))
        return message

    def send(self, **message: object) -> None:
        self.send_line(json.dumps(message, allow_nan=False).encode())

    def send_line(self, line: bytes) -> None:
        """A closed channel is no error here. Its reader finds that out."""
        rest = memoryview(line + b"\n")
        with self._writing:
            try:
                while rest:
                    rest = rest[os.write(self._descriptor, rest) :]
            except OSError:
                pass
