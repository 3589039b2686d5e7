"""Holds the package's types, which are only declarations, to the values that the engine really gives."""

from collections.abc import Mapping, Sequence
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints


def mismatches(value: object, hint: object, place: str = "") -> list[str]:
    origin, inner = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return min((mismatches(value, each, place) for each in inner), key=len)
    if origin in (list, Sequence) and isinstance(value, list):
        return [found for item in value for found in mismatches(item, inner[0], f"{place}[]")]
    if origin in (dict, Mapping) and isinstance(value, dict):
        return [found for key, item in value.items() for found in mismatches(item, inner[1], f"{place}[{key}]")]
    if (hint is Any and value is not ...) or (origin is Literal and value in inner):
        return []
    if not isinstance(hint, type) or value is ... or not is_instance(value, hint):
        return [f"{place} is {'missing' if value is ... else repr(value)}"]
    fields = get_type_hints(hint).items()
    return [found for name, each in fields for found in mismatches(getattr(value, name, ...), each, f"{place}.{name}")]


def is_instance(value: object, hint: type) -> bool:
    if hint.__module__ == "seatrial.contexts":
        return value is not None
    return isinstance(value, (int, float) if hint is float else hint)
