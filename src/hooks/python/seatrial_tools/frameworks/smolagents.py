"""smolagents: both kinds of agent call a tool as a function."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

from ..calls import hooked
from ..values import named_arguments

if TYPE_CHECKING:
    from collections.abc import Mapping
    from types import ModuleType


class Tool(Protocol):
    name: str
    inputs: Mapping[str, object]
    forward: object


def install(smolagents: ModuleType) -> None:
    smolagents.Tool.__call__ = hooked(vars(smolagents.Tool)["__call__"], describe)


def describe(tool: Tool, /, *args: object, **kwargs: object) -> tuple[str, object] | None:
    # This one is how the agent answers.
    if tool.name == "final_answer":
        return None
    kwargs.pop("sanitize_inputs_outputs", None)
    if len(args) == 1 and not kwargs and isinstance(args[0], dict) and args[0].keys() <= tool.inputs.keys():
        return tool.name, named_arguments(tool.forward, (), args[0])
    return tool.name, named_arguments(tool.forward, (), {**dict(zip(tool.inputs, args)), **kwargs})
