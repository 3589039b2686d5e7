"""Moves Python's time to the spec's `clock`. Monotonic clocks stay as they are, and so do timeouts."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False  # Importing `typing` would slow each program's start.
if TYPE_CHECKING:
    from collections.abc import Callable
    from datetime import datetime, tzinfo
    from types import ModuleType
    from typing import Any

VARIABLE = "SEATRIAL_CLOCK_OFFSET_MS"
offset_ms = 0


def read_settings() -> None:
    global offset_ms
    offset_ms = int(str(os.environ.get(VARIABLE, offset_ms)))


class AppliedOffset(str):
    """A program may add the variable to the time itself, and must not move twice. Its children still need the text."""

    def __int__(self) -> int:
        return 0

    def __float__(self) -> float:
        return 0.0


def patch_environ(module: ModuleType) -> None:
    environ = type(module.environ)
    read = environ.__getitem__
    environ.__getitem__ = lambda self, name: AppliedOffset(read(self, name)) if name == VARIABLE else read(self, name)


class Moved:
    """In place of a built-in function. A plain one would become a method in a class, as in `logging.Formatter`."""

    def __init__(self, module: ModuleType, name: str, call: Callable[..., object]) -> None:
        self.__module__, self.__name__, self.__qualname__ = module.__name__, name, name
        self.__doc__ = getattr(module, name).__doc__
        self._call = call

    def __call__(self, *args: object) -> object:
        return self._call(*args)

    def __reduce__(self) -> str:
        return self.__name__


def patch_time(time: ModuleType) -> None:
    real = dict(vars(time))

    def now() -> float:
        return float(real["time"]() + offset_ms / 1000)

    def moved_ms(clock: int) -> int:
        return offset_ms if clock == time.CLOCK_REALTIME else 0

    def of_seconds(name: str) -> Callable[..., object]:
        return lambda seconds=None: real[name](now() if seconds is None else seconds)

    moved: dict[str, Callable[..., object]] = {
        "time": now,
        "time_ns": lambda: real["time_ns"]() + offset_ms * 1_000_000,
        "clock_gettime": lambda clock: real["clock_gettime"](clock) + moved_ms(clock) / 1000,
        "clock_gettime_ns": lambda clock: real["clock_gettime_ns"](clock) + moved_ms(clock) * 1_000_000,
        **{name: of_seconds(name) for name in ("localtime", "gmtime", "ctime")},
        "asctime": lambda *when: real["asctime"](*(when or [time.localtime()])),
        "strftime": lambda form, *when: real["strftime"](form, *(when or [time.localtime()])),
    }
    vars(time).update({name: Moved(time, name, call) for name, call in moved.items() if name in real})


def patch_datetime(module: ModuleType) -> None:
    """Changes the classes themselves. With subclasses, `type(x) is datetime` would fail, as database drivers ask."""
    import gc
    import time

    def now(cls: type[datetime], tz: tzinfo | None = None) -> datetime:
        return cls.fromtimestamp(time.time(), tz)

    def utcnow(cls: type[datetime]) -> datetime:
        return cls.fromtimestamp(time.time(), module.timezone.utc).replace(tzinfo=None)

    def today(cls: type[datetime]) -> datetime:
        return cls.fromtimestamp(time.time())

    def attributes_of(cls: type) -> Any:
        """A built-in class shows only a read-only view of them."""
        return gc.get_referents(vars(cls))[0]

    attributes_of(module.datetime).update(now=classmethod(now), utcnow=classmethod(utcnow))
    attributes_of(module.date).update(today=classmethod(today))
    (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()


read_settings()

PATCHES: dict[str, Callable[[ModuleType], None]] = {"os": patch_environ, "time": patch_time, "datetime": patch_datetime}
