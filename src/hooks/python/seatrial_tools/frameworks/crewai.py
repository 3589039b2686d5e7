"""CrewAI: native tool calls go through a tool's `run`, and those written as text through its structured form."""

from __future__ import annotations

import json
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, Protocol

from ..calls import hooked
from ..values import named_arguments, with_defaults

if TYPE_CHECKING:
    from types import ModuleType


class Tool(Protocol):
    name: str

    def _run(self) -> object: ...


def install(_crewai: ModuleType) -> None:
    tools = import_module("crewai.tools.base_tool")
    structured = import_module("crewai.tools.structured_tool").CrewStructuredTool
    # The model knows "Get Order" as get_order.
    name_for_model = import_module("crewai.utilities.string_utils").sanitize_tool_name

    def describe_run(tool: Tool, /, *args: object, **kwargs: object) -> tuple[str, object]:
        return name_for_model(tool.name), named_arguments(getattr(tool, "func", tool._run), args, kwargs)

    def describe_invoke(tool: Tool, /, input: object, *_args: object, **_kwargs: object) -> tuple[str, object]:
        with suppress(ValueError):
            input = json.loads(input) if isinstance(input, str) else input
        if isinstance(input, dict):
            input = with_defaults(input, getattr(tool, "args", {}))
        return name_for_model(tool.name), input

    for owner in (tools.BaseTool, tools.Tool):
        owner.run, owner.arun = hooked(owner.run, describe_run), hooked(owner.arun, describe_run)
    structured.invoke = hooked(structured.invoke, describe_invoke)
    structured.ainvoke = hooked(structured.ainvoke, describe_invoke)
