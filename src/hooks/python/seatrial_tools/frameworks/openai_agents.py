"""The OpenAI Agents SDK: `@function_tool` puts the work inside an invoker, which handles its errors."""

from __future__ import annotations

import functools
import inspect
import json
from typing import TYPE_CHECKING, Protocol

from ..calls import hooked
from ..values import with_defaults

if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from types import CellType, ModuleType


class Tool(Protocol):
    name: str
    params_json_schema: Mapping[str, Mapping[str, object]]
    on_invoke_tool: Callable[..., object]


def install(agents: ModuleType) -> None:
    # Many projects have a package of their own by this name.
    if not hasattr(agents, "function_tool"):
        return
    invoker_class = getattr(agents.tool, "_FailureHandlingFunctionToolInvoker", None)
    if invoker_class is None:
        if work_cell(agents.function_tool(lambda: None, name_override="sample").on_invoke_tool) is None:
            raise AttributeError("a tool has neither an invoker nor _on_invoke_tool_impl")
    elif not hasattr(invoker_class(print, print), "_invoke_tool_impl"):
        raise AttributeError("a tool's invoker has no _invoke_tool_impl")
    finish = agents.FunctionTool.__post_init__

    @functools.wraps(finish)
    def finish_and_hook(tool: Tool) -> None:
        finish(tool)
        invoker = tool.on_invoke_tool
        describe = functools.partial(describe_call, tool)
        if invoker_class and isinstance(invoker, invoker_class):
            invoker._invoke_tool_impl = hooked(invoker._invoke_tool_impl, describe)
        elif cell := work_cell(invoker):
            cell.cell_contents = hooked(cell.cell_contents, describe)
        # A tool that is made by hand has no such handler. A bound method must stay one, since copies rebind it.
        elif inspect.isfunction(invoker) and inspect.iscoroutinefunction(invoker):
            tool.on_invoke_tool = hooked(invoker, describe)

    agents.FunctionTool.__post_init__ = finish_and_hook


def work_cell(invoker: object) -> CellType | None:
    """In older releases the invoker is a closure, and this holds the work."""
    if not inspect.isfunction(invoker):
        return None
    cells = dict(zip(invoker.__code__.co_freevars, invoker.__closure__ or ()))
    return cells.get("_on_invoke_tool_impl")


def describe_call(tool: Tool, context: object, written: str) -> tuple[str, object] | None:
    try:
        given = json.loads(written or "{}")
    except ValueError:  # The SDK refuses such a call before the function runs.
        return None
    if isinstance(given, dict):
        given = with_defaults(given, tool.params_json_schema.get("properties", {}))
    return getattr(context, "tool_name", tool.name), given
