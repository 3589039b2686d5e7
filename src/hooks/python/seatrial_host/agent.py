"""Runs an agent's function. agents/module-messages.ts defines the messages."""

from __future__ import annotations

import asyncio
import inspect
import json
import os
import sys
import threading
from collections.abc import AsyncIterable, Iterator, Mapping
from typing import Any

import seatrial_tools

from . import errors, modules
from .channel import Message
from .modules import Function, MistakeError
from .values import Context, Record, from_json, to_reply
from .worker import Worker


class Signal(threading.Event):
    """Set at the timeout, a moment before the process is killed."""

    @property
    def aborted(self) -> bool:
        return self.is_set()


class OversizedError(Exception):
    pass


class Agent:
    _function: Function

    def __init__(self, worker: Worker, file: str, name: str | None) -> None:
        self._worker = worker
        self._file = file
        self._name = name
        self._signal = Signal()
        self._task: asyncio.Task[None] | None = None
        self._env: dict[str, str] | None = None
        self._read_input = False
        self._kept_threads: set[threading.Thread] = set()
        worker.handlers.update(load=self._load, run=self._run, look=self._look)
        worker.urgent.update(abort=self._abort)

    def _load(self, _message: Message) -> None:
        folder = self._worker.folder
        try:
            self._function = modules.export_of(modules.load(self._file, folder), self._file, self._name, "run")
            if not callable(self._function):
                raise MistakeError(f'"{self._name or "run"}" in {self._file} must be a function.')
        except BaseException as error:
            print(errors.traceback_of(error, folder), file=sys.stderr)
            lead = "" if isinstance(error, MistakeError) else f"{self._file} did not load: "
            self._worker.send(type="unloadable", message=lead + errors.headline(error, folder))
        else:
            self._kept_threads = set(threading.enumerate())
            self._worker.send(type="loaded", transpiled={})

    def _run(self, turn: Message) -> None:
        self._follow(turn["env"])
        self._signal = Signal()
        self._read_input = False

        def read(name: str) -> object:
            self._read_input = True
            return from_json(turn[name])

        context = Context(
            {"env": Record(os.environ), "dir": turn["dir"], "signal": self._signal},
            {"input": lambda: read("input"), "messages": lambda: read("messages")},
        )
        try:
            value = self._function(context)
            # Here, since a plain generator may start an event loop of its own.
            value = with_answer(value, joined(answer_in(value), turn["mostBytes"]))
        except BaseException as error:
            self._fail(error)
        else:
            self._task = self._worker.start(self._finish(value, turn["mostBytes"]))

    async def _finish(self, value: Any, most_bytes: int) -> None:
        try:
            if inspect.isawaitable(value):
                value = await value
            reply = to_reply(with_answer(value, await joined_async(answer_in(value), most_bytes)))
            if len(json.dumps(reply, ensure_ascii=False).encode(errors="replace")) > most_bytes:
                raise OversizedError
        except BaseException as error:
            self._fail(error)
        else:
            self._worker.send(type="returned", value=reply, readInput=self._read_input, activity=self._activity(0))

    def _fail(self, error: BaseException) -> None:
        if isinstance(error, OversizedError):
            self._worker.send(type="oversized", activity=self._activity(0))
            return
        print(errors.traceback_of(error, self._worker.folder), file=sys.stderr)
        self._worker.send(type="threw", message=errors.headline(error, self._worker.folder), activity=self._activity(0))

    def _follow(self, env: dict[str, str]) -> None:
        """Takes over what has changed since the last turn, and leaves alone what the agent has set itself."""
        changed = {name: value for name, value in env.items() if self._env and self._env.get(name) != value}
        self._env = env
        os.environ.update(changed)
        self._worker.given.update(changed)
        seatrial_tools.read_settings()

    def _abort(self, _message: Message) -> None:
        self._signal.set()
        if self._task:
            self._worker.loop.call_soon_threadsafe(self._task.cancel)

    def _look(self, message: Message) -> None:
        self._worker.send(type="looked", activity=self._activity(message["withinMs"] / 1000))

    def _activity(self, within_seconds: float) -> str:
        loop = self._worker.loop
        # asyncio has no public list of its timers, and uvloop has none at all.
        due = [timer.when() for timer in getattr(loop, "_scheduled", []) if not timer.cancelled()]
        threads = [each for each in threading.enumerate() if each not in self._kept_threads and not is_idle(each)]
        if any(when <= loop.time() + within_seconds for when in due) or any(map(is_finite, threads)):
            return "working"
        return "waiting" if due or threads or asyncio.all_tasks(loop) - {self._task} else "none"


def is_idle(thread: threading.Thread) -> bool:
    """Whether it is a pool's, and waits for work."""
    frame = sys._current_frames().get(thread.ident or 0)
    while frame and frame.f_globals.get("__name__") == "threading":
        frame = frame.f_back
    return frame is not None and frame.f_globals.get("__name__") in ("queue", "concurrent.futures.thread")


def is_finite(thread: threading.Thread) -> bool:
    """Whether Python would wait for it to end. AnyIO's daemons count, since they do the work of a task."""
    return not thread.daemon or thread.name.startswith("AnyIO")


def answer_in(value: Any) -> Any:
    return value["answer"] if isinstance(value, Mapping) and "answer" in value else value


def with_answer(value: Any, answer: object) -> Any:
    return {**value, "answer": answer} if isinstance(value, Mapping) and "answer" in value else answer


class Text:
    """The pieces of a streamed answer."""

    def __init__(self, most_bytes: int) -> None:
        self.pieces: list[str] = []
        self._room = most_bytes

    def add(self, piece: object) -> None:
        if piece is None:  # As in the last chunk of a chat completion.
            return
        if not isinstance(piece, str):
            raise MistakeError(f"its stream has a value of type {type(piece).__name__}. Yield only the answer's text.")
        self.pieces.append(piece)
        self._room -= len(piece)
        if self._room < 0:
            raise OversizedError


def joined(answer: object, most_bytes: int) -> object:
    if not isinstance(answer, Iterator):
        return answer
    text = Text(most_bytes)
    for piece in answer:
        text.add(piece)
    return "".join(text.pieces)


async def joined_async(answer: object, most_bytes: int) -> object:
    if not isinstance(answer, AsyncIterable):
        return joined(answer, most_bytes)
    text = Text(most_bytes)
    async for piece in answer:
        text.add(piece)
    return "".join(text.pieces)
