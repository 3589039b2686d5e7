"""Puts requests to an ASGI or WSGI app. Seatrial itself speaks HTTP, in env/services/http/python-server.ts."""

from __future__ import annotations

import asyncio
import functools
import inspect
import io
import logging
import sys
import threading
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextvars import ContextVar, copy_context
from typing import Any, NamedTuple
from urllib.parse import unquote, unquote_to_bytes

from . import errors
from .channel import Message
from .modules import Function, MistakeError
from .values import Context, Record, to_json

ASGI = {"version": "3.0", "spec_version": "2.3"}

# The exceptions that were logged for the request at hand. Flask and Django answer one themselves, and only log it.
logged: ContextVar[list[BaseException]] = ContextVar("logged")


def required_parameters(function: Function) -> int:
    parameters = inspect.signature(function).parameters.values()
    positional = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
    return sum(each.kind in positional and each.default is each.empty for each in parameters)


def app_in(value: Any) -> Function | None:
    """The value itself if it is an app, or the app of an MCP server. A function that makes an app takes less."""
    for method in ("streamable_http_app", "http_app"):
        if not callable(value) and hasattr(value, method):
            value = getattr(value, method)()
    return value if callable(value) and required_parameters(value) in (2, 3) else None


async def start(value: object, file: str, folder: str) -> tuple[Function, Function]:
    """Gives a function that answers a request, with the tracebacks of what it logged, and one that stops the app."""
    app = app_in(value)
    if app is None:
        raise MistakeError(f"{file} must give an ASGI or WSGI app, or a function that returns one.")
    server = WsgiServer(app) if required_parameters(app) == 2 else AsgiServer(app)
    watch_log()
    await server.start()

    async def answer(request: Context) -> list[str]:
        logged.set([])
        await server.answer(request)
        return [errors.explained(error, folder) for error in logged.get()]

    return answer, server.stop


@functools.cache
def watch_log() -> None:
    make_record = logging.getLogRecordFactory()

    def make_and_note(*args: object, **kwargs: object) -> logging.LogRecord:
        record = make_record(*args, **kwargs)
        if record.exc_info and record.exc_info[1] and record.levelno >= logging.ERROR:
            logged.get([]).append(record.exc_info[1])
        return record

    logging.setLogRecordFactory(make_and_note)


def text_of(body: bytes) -> str:
    return b64encode(body).decode()


class AsgiServer:
    def __init__(self, app: Function) -> None:
        self._app = app
        self._state: Message = {}
        self._to_app: asyncio.Queue[Message] = asyncio.Queue()
        self._from_app: asyncio.Queue[Message] = asyncio.Queue()
        self._error: Exception | None = None
        self._lifespan = asyncio.ensure_future(self._live())

    async def start(self) -> None:
        self._to_app.put_nowait({"type": "lifespan.startup"})
        said = await self._from_app.get()
        if said["type"] == "lifespan.startup.failed":
            raise self._error or MistakeError(f"its start-up failed: {said.get('message', '')}")

    async def stop(self, _context: Context) -> None:
        if not self._lifespan.done():
            self._to_app.put_nowait({"type": "lifespan.shutdown"})
            await self._from_app.get()

    async def _live(self) -> None:
        """By ASGI's rules, an app that raises without a word has no use for these events."""
        try:
            await self._app(
                {"type": "lifespan", "asgi": ASGI, "state": self._state}, self._to_app.get, self._from_app.put
            )
        except Exception as error:
            self._error = error
        self._from_app.put_nowait({"type": "ended"})

    async def answer(self, request: Context) -> None:
        path, _, query = request.url.partition("?")
        unread = [{"type": "http.request", "body": b64decode(request.body), "more_body": False}]

        async def receive() -> Message:
            if unread:
                return unread.pop()
            await request.closed()
            return {"type": "http.disconnect"}

        async def send(event: Message) -> None:
            if event["type"] == "http.response.start":
                headers = [[part.decode("latin-1") for part in pair] for pair in event.get("headers", [])]
                await request.start(int(event["status"]), headers)
            elif event["type"] == "http.response.body":
                await request.write(text_of(event.get("body", b"")), not event.get("more_body"))

        scope = {
            "type": "http",
            "asgi": ASGI,
            "http_version": "1.1",
            "method": request.method,
            "scheme": "http",
            "path": unquote(path),
            "raw_path": path.encode("latin-1"),
            "query_string": query.encode("latin-1"),
            "root_path": "",
            "headers": [(name.lower().encode("latin-1"), value.encode("latin-1")) for name, value in request.headers],
            "client": ("127.0.0.1", 0),
            "server": ("127.0.0.1", request.port),
            "state": dict(self._state),
        }
        await self._app(scope, receive, send)


class WsgiServer:
    """Each request has a thread, as with the servers of Flask and Django."""

    def __init__(self, app: Function) -> None:
        self._app = app

    async def start(self) -> None:
        pass

    async def stop(self, _context: Context) -> None:
        pass

    async def answer(self, request: Context) -> None:
        done: Future[None] = Future()

        def work() -> None:
            try:
                self._call(request)
                done.set_result(None)
            except BaseException as error:
                done.set_exception(error)

        threading.Thread(target=copy_context().run, args=[work], daemon=True).start()
        await asyncio.wrap_future(done)

    def _call(self, request: Context) -> None:
        head: list[object] = []

        def write(body: bytes, is_last: bool = False) -> bool:
            """False once the client has gone. Until the first bytes, the app may still change its status."""
            if head:
                request.start(*head)
                head.clear()
            return bool(request.write(text_of(body), is_last))

        def start_response(status: str, headers: list[tuple[str, str]], exc_info: object = None) -> Function:
            head[:] = [int(status.split()[0]), headers]
            return write

        chunks: Iterable[bytes] = self._app(environ_of(request), start_response)
        try:
            if all(write(chunk) for chunk in chunks if chunk):
                write(b"", True)
        finally:
            getattr(chunks, "close", lambda: None)()


def environ_of(request: Context) -> Message:
    path, _, query = request.url.partition("?")
    body = b64decode(request.body)
    headers: dict[str, str] = {}
    for name, value in request.headers:
        key = "CONTENT_TYPE" if name.lower() == "content-type" else "HTTP_" + name.upper().replace("-", "_")
        headers[key] = f"{headers[key]},{value}" if key in headers else value
    # The body has been read whole.
    for key in ("HTTP_CONTENT_LENGTH", "HTTP_TRANSFER_ENCODING"):
        headers.pop(key, None)
    return {
        **headers,
        "REQUEST_METHOD": request.method,
        "SCRIPT_NAME": "",
        "PATH_INFO": unquote_to_bytes(path).decode("latin-1"),
        "QUERY_STRING": query,
        "CONTENT_LENGTH": str(len(body)),
        "SERVER_NAME": "127.0.0.1",
        "SERVER_PORT": str(request.port),
        "SERVER_PROTOCOL": "HTTP/1.1",
        "REMOTE_ADDR": "127.0.0.1",
        "wsgi.version": (1, 0),
        "wsgi.url_scheme": "http",
        "wsgi.input": io.BytesIO(body),
        "wsgi.errors": sys.stderr,
        "wsgi.multithread": True,
        "wsgi.multiprocess": False,
        "wsgi.run_once": False,
    }


class Headers(Record):
    """Names are in lower case, and may be asked for in any."""

    def __missing__(self, key: str) -> Any:
        if key == key.lower():
            raise KeyError(key)
        return self[key.lower()]

    def __contains__(self, key: object) -> bool:
        return super().__contains__(str(key).lower())


class Reply(NamedTuple):
    """What a handler of an OpenAPI operation may return in place of bare JSON, as any tuple in this order."""

    body: Any
    status: int
    headers: dict[str, str] | None = None


def usual_reply(ask: Callable[[], Record]) -> Reply:
    return Reply(**ask())


def operation_reply(value: Any) -> object:
    is_reply = isinstance(value, tuple) and len(value) in (2, 3) and isinstance(value[1], int)
    return to_json(Reply(*value) if is_reply else {"body": value})
