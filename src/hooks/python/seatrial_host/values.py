"""What the user's function is given, and what it gives back."""

from __future__ import annotations

import dataclasses
import datetime
import enum
import math
import re
from collections.abc import Callable, Mapping
from typing import Any

from .modules import MistakeError

# Fields of a message or a step that JSON leaves out when they are empty. Any other unknown name is a mistake.
OPTIONAL = {
    *("toolCalls", "toolCallId", "name", "stop"),
    *("readOnly", "commits", "operations", "result", "userCalls", "protocol", "received"),
    *("toolCall", "prompt", "completion", "told", "flaws", "poll", "answeredIn", "usage", "unread"),
    *("respelt", "losable", "agentWas", "overtaken", "planted", "blocked", "replayed", "shared", "pace", "exposure"),
}
# The fields under which all is the user's data.
USERS_DATA = {"arguments", "body", "vars", "options", "env", "query", "params", "parameters", "before", "after"}
LARGEST_EXACT = 2**53 - 1


def camel_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])_([a-z])", lambda found: found[1].upper(), name)


def snake_case(name: str) -> str:
    return re.sub(r"[A-Z]", lambda found: "_" + found[0].lower(), name)


class Record(dict[str, Any]):
    """A JSON object, whose keys are attributes too."""

    def get(self, key: str, default: Any = None) -> Any:
        try:
            return self[key]
        except KeyError:
            return default

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f'there is no "{name}" here, only: {", ".join(self) or "nothing"}') from None


class Fields(Record):
    """An object of Seatrial's own, in which `tool_calls` finds `toolCalls`.

    The user's data is never read so, or a check for `order_id` would pass an agent that sent `orderId`.
    """

    def __missing__(self, key: str) -> Any:
        if isinstance(key, str) and camel_case(key) in self:
            return self[camel_case(key)]
        raise KeyError(key)

    def __getattr__(self, name: str) -> Any:
        return self.get(name) if camel_case(name) in OPTIONAL else super().__getattr__(name)


def from_json(value: Any, is_ours: bool = True) -> Any:
    if isinstance(value, dict):
        items = {key: from_json(item, is_ours and key not in USERS_DATA) for key, item in value.items()}
        return Fields(items) if is_ours else Record(items)
    return [from_json(item, is_ours) for item in value] if isinstance(value, list) else value


class Context:
    """The one argument of a user's function. A field in `lazy` is fetched when it is first read."""

    def __init__(self, fields: Mapping[str, object], lazy: Mapping[str, Callable[[], object]]) -> None:
        self._lazy = dict(lazy)
        vars(self).update({snake_case(name): value for name, value in fields.items()})

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        name = snake_case(name)
        if name not in vars(self):
            if name not in self._lazy:
                raise AttributeError(f'there is no "{name}" here, only: {", ".join(dir(self))}')
            vars(self)[name] = self._lazy[name]()
        return vars(self)[name]

    def __dir__(self) -> list[str]:
        return [name for name in {*vars(self), *self._lazy} if not name.startswith("_")]

    def __repr__(self) -> str:
        return f"<object with {', '.join(dir(self))}>"


def to_json(value: Any) -> Any:
    """An integer that JavaScript would round becomes the text of its digits, as it does throughout Seatrial."""
    if isinstance(value, enum.Enum):
        return to_json(value.value)
    if value is None or isinstance(value, (str, bool)):
        return value
    if isinstance(value, int):
        return value if abs(value) <= LARGEST_EXACT else str(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {str(key): to_json(item) for key, item in value.items()}
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return to_json(value._asdict())
    if isinstance(value, (list, tuple, set, frozenset)):
        return [to_json(item) for item in value]
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if dataclasses.is_dataclass(value):
        return {field.name: to_json(getattr(value, field.name)) for field in dataclasses.fields(value)}
    # Pydantic's models, and NumPy's numbers and arrays.
    for method in ("model_dump", "tolist"):
        if hasattr(value, method):
            return to_json(getattr(value, method)())
    if type(value).__name__ in ("Decimal", "UUID", "PosixPath"):
        return str(value)
    raise MistakeError(f"it gave a value of type {type(value).__name__}, which cannot be written as JSON")


def to_reply(value: object) -> Any:
    """As `to_json`, for an object whose keys are Seatrial's. A key whose value is None counts as left out."""
    reply = to_json(value)
    if not isinstance(reply, dict):
        return reply
    return {camel_case(key): item for key, item in reply.items() if item is not None or key == "answer"}
