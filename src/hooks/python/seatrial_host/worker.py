"""The process in which the user's code runs.

It runs in the main thread, as it would in a program of its own. A plain function is called with no event loop
running, so it may start one. Coroutines share one loop, which runs whenever no plain function does.
"""

from __future__ import annotations

import asyncio
import atexit
import gc
import io
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, NoReturn

from . import modules
from .channel import Channel, Message


class Worker:
    def __init__(self, channel: Channel, folder: str, known: set[str], given: dict[str, str]) -> None:
        """`known` are the modules that Seatrial need not be told of, and `given` the variables that it set."""
        self.folder = folder
        self.given = given
        self.loop = asyncio.new_event_loop()
        # By type of message. Those in `urgent` are handled in the reading thread, whatever the main one is doing.
        self.handlers: dict[str, Callable[[Message], None]] = {"exit": self._exit}
        self.urgent: dict[str, Callable[[Message], None]] = {}
        self._channel = channel
        self._known = known
        self._module_count = 0
        self._queue: deque[Message] = deque()
        self._arrived = self.loop.create_future()
        self._tasks: set[asyncio.Task[None]] = set()

    def serve(self) -> NoReturn:
        threading.Thread(target=self._read, name="seatrial", daemon=True).start()
        while True:
            self.loop.run_until_complete(self._arrived)
            self._arrived = self.loop.create_future()
            while self._queue:
                message = self._queue.popleft()
                self.handlers[message["type"]](message)

    def send(self, **message: object) -> None:
        if len(sys.modules) != self._module_count:
            self._report_imports()
        self._channel.send(**message)

    def start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = self.loop.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def _read(self) -> None:
        while (message := self._channel.receive()) is not None:
            if message.get("type") in self.urgent:
                self.urgent[message["type"]](message)
            elif "type" in message:
                self._queue.append(message)
                self.loop.call_soon_threadsafe(self._wake)
        # Seatrial has gone, so nothing else would end what this process has started.
        os.killpg(0, signal.SIGKILL)

    def _wake(self) -> None:
        if not self._arrived.done():
            self._arrived.set_result(None)

    def _report_imports(self) -> None:
        """So that later trials find these packages imported, unless one reads a variable that this process has set."""
        names = list(sys.modules)
        self._module_count = len(names)
        packages = [name for name in names if name not in self._known and modules.is_package(name)]
        self._known.update(names)
        now = os.environ.copy()
        changed = {name: now.get(name) for name in {*now, *self.given} if now.get(name) != self.given.get(name)}
        if packages or changed:
            self._channel.send(template="imported", packages=packages, changed=changed)

    def _exit(self, _message: Message) -> None:
        """Does what Python does at its exit, but for freeing each object, which takes longer than most trials."""
        self._report_imports()
        threading._shutdown()  # type: ignore[attr-defined]
        atexit._run_exitfuncs()
        for each in gc.get_objects():
            if issubclass(type(each), (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom)):
                with suppress(Exception):
                    each.flush()
        os._exit(0)
