import json
from typing import Protocol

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
