"""Calls checks, monitors, scripts and services. env/python/process.ts defines the messages."""

from __future__ import annotations

import asyncio
import inspect
import itertools
import os
import random
import signal
from collections.abc import Callable, Generator, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, NoReturn

from . import apps, errors, modules
from .channel import Message
from .modules import Function, MistakeError
from .values import Context, Record, from_json, to_json, to_reply
from .worker import Worker

BUSY_LIMIT_SECONDS = 10
# The parameters of Seatrial's own functions, in their order in each.
PARAMETERS = ["query", "path", "fields", "service"]


class SeatrialError(Exception):
    """Seatrial could not do what the user's code asked of it. Left uncaught, it becomes the original error again."""

    answer_id = 0


class BusyError(BaseException):
    pass


class Pending:
    """An answer that must be awaited. A bare future is true, so a check that forgot to would hold."""

    def __init__(self, name: str, future: Future[Any]) -> None:
        self._name = name
        self._future = future

    def __await__(self) -> Generator[Any, None, Any]:
        return asyncio.wrap_future(self._future).__await__()

    def _refuse(self, *_: object) -> NoReturn:
        raise TypeError(f'in an async function, write "await" before {self._name}()')

    __bool__ = __len__ = __iter__ = __getitem__ = __eq__ = __ne__ = _refuse
    __hash__ = object.__hash__
    status = body = property(_refuse)


class Seeded(random.Random):
    """`random()` gives the next number, as in TypeScript, and the methods of `random.Random` work too."""

    def __call__(self) -> float:
        return self.random()


class Functions:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._asked: dict[int, Future[Any]] = {}
        self._ids = itertools.count(1)
        # What services have made: apps and handlers. Seatrial calls them by number.
        self._made: dict[int, Function] = {}
        self._trials: dict[str, Record] = {}
        self._checks = ThreadPoolExecutor(1)
        self._checks_loop = asyncio.new_event_loop()
        worker.handlers.update(call=self._call, variables=lambda message: os.environ.update(message["env"]))
        worker.urgent.update(answer=self._answer)

    def _call(self, call: Message) -> None:
        try:
            target = self._target_of(call)
        except BaseException as error:
            lead = "" if isinstance(error, MistakeError) else f"{call['file']} did not load: "
            self._fail(call, error, lead)
            return
        try:
            with busy_limit():
                value = self._begin(call, target, self._context_of(call))
        except BaseException as error:
            self._fail(call, error)
        else:
            self._worker.start(self._finish(call, value))

    def _target_of(self, call: Message) -> Any:
        if "made" in call:
            return self._made[call["made"]]
        module = modules.load(call["file"], self._worker.folder)
        target = modules.export_of(module, call["file"], call.get("name"), call["role"])
        if not (callable(target) or (call["role"] == "app" and apps.app_in(target))):
            raise MistakeError(f'"{call.get("name", call["role"])}" in {call["file"]} must be a function.')
        return target

    def _begin(self, call: Message, target: Any, context: Context) -> Any:
        if call.get("loadOnly"):
            return None
        if call["role"] == "check" and self._made:
            # A check may wait for a service in this very process, which must be free to answer.
            return self._worker.loop.run_in_executor(self._checks, self._run_check, target, context)
        if call["role"] == "app":
            return apps.app_in(target) or (target(context) if apps.required_parameters(target) else target())
        return target(context)

    def _run_check(self, check: Function, context: Context) -> object:
        value = check(context)
        return self._checks_loop.run_until_complete(value) if inspect.isawaitable(value) else value

    async def _finish(self, call: Message, value: Any) -> None:
        try:
            while inspect.isawaitable(value):
                value = await value
            self._worker.send(type="result", id=call["id"], value=await self._result_of(call, value))
        except BaseException as error:
            self._fail(call, error)

    async def _result_of(self, call: Message, value: Any) -> object:
        role = None if call.get("loadOnly") else call["role"]
        if role == "app":
            answer, stop = await apps.start(value, call["file"], self._worker.folder)
            return {"request": self._keep(answer), "stop": self._keep(stop)}
        if role == "operations":
            is_table = isinstance(value, Mapping)
            return (
                {key: self._keep(each) if callable(each) else None for key, each in value.items()} if is_table else None
            )
        if role == "operation":
            return apps.operation_reply(value)
        return to_reply(value)

    def _keep(self, function: Function) -> int:
        number = next(self._ids)
        self._made[number] = function
        return number

    def _fail(self, call: Message, error: BaseException, lead: str = "") -> None:
        self._worker.send(
            type="result",
            id=call["id"],
            error=lead + errors.explained(error, self._worker.folder),
            answerId=error.answer_id if isinstance(error, SeatrialError) else None,
            busy=isinstance(error, BusyError),
        )

    def _context_of(self, call: Message) -> Context:
        fields = dict(from_json(call["fields"]))
        lazy: dict[str, Callable[[], object]] = {}
        groups: dict[str, dict[str, object]] = {}
        for path, kind in call["callbacks"].items():
            group, _, name = path.rpartition(".")
            if kind == "lazy":
                lazy[name] = partial(self._use, call["id"], path, "sync")
            else:
                (groups.setdefault(group, {}) if group else fields)[name] = partial(self._use, call["id"], path, kind)
        fields.update({group: Context(members, {}) for group, members in groups.items()})
        if call["role"] == "script" and "random" in fields:
            fields["random"] = Seeded(fields["random"])
        if call["role"] == "monitor" and "trial" in fields:
            fields = {"prompt": None, "toolCalls": None, **fields}
            fields["trial"] = self._trials.setdefault(fields["trial"]["id"], fields["trial"])
        if call["role"] == "operation":
            fields["headers"] = apps.Headers(fields["headers"])
            fields["next"] = partial(apps.usual_reply, fields["next"])
        return Context(fields, lazy)

    def _use(self, call: int, path: str, kind: str, /, *args: object, **named: object) -> Any:
        """Calls a function of Seatrial's. One that is `async` there is awaited in an event loop, and else waits."""
        if unknown := named.keys() - PARAMETERS:
            raise TypeError(f'{path}() has no parameter "{unknown.pop()}"')
        given = to_json([*args, *(named[name] for name in PARAMETERS if name in named)])
        number = next(self._ids)
        future = self._asked[number] = Future()
        self._worker.send(type="ask", id=number, call=call, path=path, args=given)
        return Pending(path, future) if kind == "async" and asyncio._get_running_loop() else future.result()

    def _answer(self, answer: Message) -> None:
        future = self._asked.pop(answer["id"])
        if not future.set_running_or_notify_cancel():
            return
        if "error" in answer:
            error = SeatrialError(answer["error"])
            error.answer_id = answer["id"]
            future.set_exception(error)
        else:
            future.set_result(from_json(answer.get("value"), is_ours=answer["path"] == "steps"))


@contextmanager
def busy_limit() -> Iterator[None]:
    """Counts only the processor's time, so a function may wait for as long as it needs to."""

    def stop(*_: object) -> None:
        raise BusyError(f"it ran for {BUSY_LIMIT_SECONDS}s without a pause")

    signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, BUSY_LIMIT_SECONDS)
    try:
        yield
    finally:
        with suppress(BusyError):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
