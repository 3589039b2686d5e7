import json
from types import UnionType
from typing import Literal, Protocol, Union, get_args, get_origin, get_type_hints

import pytest


class WriteSpec(Protocol):
    def __call__(self, name: str = ..., /, **keys: object) -> None: ...


@pytest.fixture
def spec(pytester: pytest.Pytester) -> WriteSpec:
    """Writes a spec in the working folder. Its agent repeats the input, and passes if that has "hello"."""

    def write(name: str = "seatrial.yaml", /, **keys: object) -> None:
        whole = {
            "agent": {"command": ["cat"]},
            "tasks": [task("greet", "hello")],
            "never": [{"name": "rude", "answer": True, "contains": "damn"}],
            "gate": [{"metric": "pass^1", "atLeast": 0.1}],
            "trials": 2,
            "epsilon": [0],
            "lambda": [0],
            "sandbox": "off",
            **keys,
        }
        (pytester.path / name).write_text(json.dumps({key: value for key, value in whole.items() if value is not None}))

    return write


def task(name: str, said: str) -> dict[str, object]:
    return {"id": name, "input": said, "expect": [{"answer": True, "contains": "hello"}]}


def mismatches(value: object, hint: object, place: str = "") -> list[str]:
    """Each place at which a value from the engine is not of the type that the package declares."""
    origin, inner = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return min((mismatches(value, each, place) for each in inner), key=len)
    if origin is list and isinstance(value, list):
        return [found for item in value for found in mismatches(item, inner[0], f"{place}[]")]
    if origin is dict and isinstance(value, dict):
        return [found for key, item in value.items() for found in mismatches(item, inner[1], f"{place}[{key}]")]
    if origin is Literal:
        fits = value in inner
    else:
        fits = isinstance(hint, type) and isinstance(value, (int, float) if hint is float else hint)
    if not fits:
        return [f"{place} is {value!r}"]
    declared = get_type_hints(hint).items() if isinstance(hint, type) else ()
    return [found for name, each in declared for found in mismatches(getattr(value, name), each, f"{place}.{name}")]
