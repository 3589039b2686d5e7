"""Runs a tool's call past the gateway, which records it and may give it a fault."""

from __future__ import annotations

import errno
import functools
import inspect
import json
import os
from contextlib import closing, contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, cast

from .connection import Connection
from .values import encode_arguments, encode_result

if TYPE_CHECKING:
    from collections.abc import Awaitable, Callable, Iterator
    from typing import ParamSpec, TypeVar

    from .connection import Message

    P = ParamSpec("P")
    R = TypeVar("R")
    Translate = Callable[[Exception], Exception]

# The call that is running, in this thread or task.
running: ContextVar[ToolCall | None] = ContextVar("seatrial_tool_call", default=None)


class ServiceError(RuntimeError):
    """What a client library raises for a 429 or a 5xx. `retry_after` is in seconds."""

    def __init__(self, message: str, status_code: int = 500, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.status_code = status_code
        self.retry_after = retry_after


def call(name: str, arguments: object, work: Callable[[], R], translate: Translate | None = None) -> R:
    """Calls `work` as the tool of this name. `translate` turns a fault's exception into the framework's own."""
    if is_running(name):
        return work()
    tool_call = ToolCall(name, translate)
    with closing(Connection()) as gateway:
        verdict = gateway.ask(tool_call.announcement(arguments))
        if verdict is None or verdict["type"] == "run":
            with tool_call.running():
                tool_call.result = work()
            verdict = verdict and gateway.ask(tool_call.outcome())
    return cast("R", tool_call.end(verdict))


async def call_async(
    name: str, arguments: object, work: Callable[[], Awaitable[R]], translate: Translate | None = None
) -> R:
    if is_running(name):
        return await work()
    tool_call = ToolCall(name, translate)
    with closing(Connection()) as gateway:
        verdict = await gateway.ask_async(tool_call.announcement(arguments))
        if verdict is None or verdict["type"] == "run":
            with tool_call.running():
                tool_call.result = await work()
            verdict = verdict and await gateway.ask_async(tool_call.outcome())
    return cast("R", tool_call.end(verdict))


def hooked(function: Callable[P, R], describe: Callable[..., tuple[str, object] | None]) -> Callable[P, R]:
    """Wraps a plain or async function. From its arguments, `describe` gives the tool's name and arguments, if any."""

    @functools.wraps(function)
    def plain(*args: P.args, **kwargs: P.kwargs) -> R:
        work = functools.partial(function, *args, **kwargs)
        tool = describe(*args, **kwargs)
        return call(*tool, work) if tool else work()

    @functools.wraps(function)
    async def awaited(*args: P.args, **kwargs: P.kwargs) -> object:
        work = cast("Callable[[], Awaitable[object]]", functools.partial(function, *args, **kwargs))
        tool = describe(*args, **kwargs)
        return await (call_async(*tool, work) if tool else work())

    return cast("Callable[P, R]", awaited) if inspect.iscoroutinefunction(function) else plain


def report_unfit(framework: str, reason: str) -> None:
    with closing(Connection()) as gateway:
        gateway.ask({"type": "unfit", "framework": framework, "reason": reason[:500]})


def is_running(name: str) -> bool:
    """A framework may pass one call through several hooked methods, and its function may be wrapped as well."""
    current = running.get()
    return current is not None and current.name == name and not current.over


class ToolCall:
    def __init__(self, name: str, translate: Translate | None) -> None:
        self.name = name
        self.id = os.urandom(8).hex()
        self.result: object = None
        self.over = False
        self._error: Exception | None = None
        self._translate = translate

    def announcement(self, arguments: object) -> Message:
        parent = running.get()
        return {
            "type": "call",
            "id": self.id,
            "parent": parent.id if parent else None,
            "name": self.name,
            "arguments": encode_arguments(arguments),
        }

    @contextmanager
    def running(self) -> Iterator[None]:
        """Holds back what the tool raises, until `end`."""
        token = running.set(self)
        try:
            yield
        except Exception as error:
            self._error = error
        finally:
            self.over = True
            running.reset(token)

    def outcome(self) -> Message:
        if self._error is not None:
            return {"type": "raised", "error": f"{type(self._error).__name__}: {self._error}"}
        return {"type": "returned", **encode_result(self.result)}

    def end(self, verdict: Message | None) -> object:
        if verdict and verdict["type"] == "raise":
            fault = exception_for(verdict)
            raise self._translate(fault) if self._translate else fault
        if verdict and verdict["type"] == "replace":
            return json.loads(str(verdict["content"])) if verdict["format"] == "json" else verdict["content"]
        if self._error is not None:
            raise self._error
        return self.result


def exception_for(verdict: Message) -> Exception:
    message = str(verdict["message"])
    if verdict["error"] == "timeout":
        return TimeoutError(message)
    if verdict["error"] == "reset":
        return ConnectionResetError(errno.ECONNRESET, message)
    wait_ms = cast("float | None", verdict["retryAfterMs"])
    return ServiceError(message, cast("int", verdict["status"]), wait_ms and wait_ms / 1000)
