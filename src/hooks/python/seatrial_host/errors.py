"""Describes an exception by the user's own lines."""

from __future__ import annotations

import os
import sys
from traceback import StackSummary, TracebackException

from .modules import HOOKS, MistakeError, is_own

LONGEST_HEADLINE = 1000


def headline(error: BaseException, folder: str) -> str:
    """`KeyError: 'id' (agent.py:12)`"""
    if isinstance(error, MistakeError):
        return str(error)
    described = TracebackException.from_exception(error)
    text = f"{type(error).__name__}: {error}".removesuffix(": ")[:LONGEST_HEADLINE]
    own = [frame for frame in described.stack if is_own(frame.filename)]
    if own and not isinstance(error, SyntaxError):
        text += f" ({os.path.relpath(own[-1].filename, folder)}:{own[-1].lineno})"
    if isinstance(error, ModuleNotFoundError):
        text += f". The interpreter is {sys.executable}"
    return text


def traceback_of(error: BaseException, folder: str) -> str:
    """With paths from the spec's folder, since a trial's copy of it is soon gone."""
    if isinstance(error, MistakeError):
        return ""
    described = TracebackException.from_exception(error)
    shorten(described)
    return "".join(described.format()).replace(f'File "{folder}{os.sep}', 'File "').rstrip()


def shorten(described: TracebackException) -> None:
    """Only the end of a log is kept, and a framework's frames would push the user's out of it."""
    frames = [frame for frame in described.stack if not frame.filename.startswith((HOOKS, "<frozen importlib"))]
    described.stack = StackSummary.from_list(
        [frame for frame in frames if is_own(frame.filename) or frame is frames[-1]]
    )
    for other in [described.__cause__, described.__context__, *(getattr(described, "exceptions", None) or [])]:
        if other is not None:
            shorten(other)


def explained(error: BaseException, folder: str) -> str:
    return f"{headline(error, folder)}\n{traceback_of(error, folder)}".rstrip()
