"""A tool's arguments and result as JSON."""

from __future__ import annotations

import dataclasses
import datetime
import decimal
import enum
import inspect
import json
import math
import pathlib
import uuid
from collections.abc import Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

# A framework's own objects steer it, as a hand-off does, or hold its context. They are not the tool's data.
FRAMEWORK_PACKAGES = {"agents", "crewai", "langchain", "langchain_core", "langgraph", "pydantic_ai", "smolagents"}


def as_data(value: object) -> object:
    """Raises if the value is not data throughout."""
    if isinstance(value, enum.Enum):
        return as_data(value.value)
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if value is None or isinstance(value, (str, int, float)):
        return value
    if isinstance(value, Mapping):
        return {str(key): as_data(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [as_data(item) for item in value]
    if isinstance(value, (set, frozenset)):
        return sorted((as_data(item) for item in value), key=str)
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, (datetime.timedelta, decimal.Decimal, pathlib.PurePath, uuid.UUID)):
        return str(value)
    if type(value).__module__.partition(".")[0] not in FRAMEWORK_PACKAGES:
        if hasattr(value, "model_dump"):
            return value.model_dump(mode="json", by_alias=True)
        if dataclasses.is_dataclass(value):
            return {field.name: as_data(getattr(value, field.name)) for field in dataclasses.fields(value)}
    raise TypeError(type(value).__name__)


def encode_arguments(arguments: object) -> object:
    """Leaves out those that are not data, such as a framework's context."""
    if not isinstance(arguments, Mapping):
        return encode_arguments({"input": arguments})
    encoded = {}
    for name, value in arguments.items():
        try:
            encoded[str(name)] = as_data(value)
        except Exception:  # The user's own classes take part, and may raise anything.
            continue
    return encoded


def encode_result(value: object) -> dict[str, object]:
    if isinstance(value, str):
        return {"format": "text", "content": value}
    try:
        return {"format": "json", "content": json.dumps(as_data(value), ensure_ascii=False, separators=(",", ":"))}
    except Exception:  # The user's own classes take part, and may raise anything.
        return {"format": "opaque", "content": f"<{type(value).__name__}>"}


def named_arguments(function: object, args: Sequence[object], kwargs: Mapping[str, object]) -> dict[str, object]:
    """The arguments by their parameters' names. One that has no name goes by its position."""
    names = positional_names(function) if args and callable(function) else []
    named = {names[at] if at < len(names) else str(at): value for at, value in enumerate(args)}
    named.pop("self", None)
    return {**named, **kwargs}


def positional_names(function: Callable[..., object]) -> list[str]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    return [each.name for each in parameters if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)]
