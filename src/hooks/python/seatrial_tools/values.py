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
    from collections.abc import Sequence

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
    """The arguments that the function runs with, by name, defaults too. One that has no name goes by its position."""
    parameters = parameters_of(function)
    names = [each.name for each in parameters if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)]
    named = {names[at] if at < len(names) else str(at): value for at, value in enumerate(args)}
    named.pop("self", None)
    defaults = {each.name: {"default": each.default} for each in parameters if each.default is not each.empty}
    return with_defaults({**named, **kwargs}, defaults)


def parameters_of(function: object) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(function).parameters.values()) if callable(function) else []
    except (TypeError, ValueError):
        return []


def with_defaults(arguments: Mapping[str, object], properties: Mapping[str, object]) -> dict[str, object]:
    """Adds the defaults of a JSON Schema's `properties`, since a tool acts on them too. None means "not given"."""
    defaults = {name: each.get("default") for name, each in properties.items() if isinstance(each, Mapping)}
    return {
        **arguments,
        **{name: value for name, value in defaults.items() if name not in arguments and value is not None},
    }
