"""Reports an agent's tool calls to Seatrial, and lets them meet its faults.

Every Python program of a trial loads this, so it imports the rest only when that is needed.
"""

from __future__ import annotations

import sys

TYPE_CHECKING = False  # Importing `typing` would slow each program's start.
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import ParamSpec, TypeVar

    P = ParamSpec("P")
    R = TypeVar("R")


def tool(function: Callable[P, R], name: str | None = None) -> Callable[P, R]:
    """The wrapper for a tool that no framework's hook reaches. This line gets it, and does nothing outside Seatrial:

    tool = getattr(sys.modules.get("seatrial_tools"), "tool", lambda function, name=None: function)
    """
    from .calls import hooked
    from .values import named_arguments

    return hooked(
        function, lambda *args, **kwargs: (name or function.__name__, named_arguments(function, args, kwargs))
    )


def read_settings() -> None:
    """Has the hooks read their variables again, in a process that was started for an earlier trial."""
    for name in ("clock", "connection", "proxy"):
        if module := sys.modules.get(f"{__name__}.{name}"):
            module.read_settings()
