"""PydanticAI: a function toolset calls `call_func`, inside the tool's timeout."""

from __future__ import annotations

import copy
import functools
from importlib import import_module
from typing import TYPE_CHECKING, Protocol

from ..calls import call_async
from ..values import with_defaults

if TYPE_CHECKING:
    from collections.abc import Awaitable, Callable, Mapping, Sequence
    from types import ModuleType


class Part(Protocol):
    part_kind: str
    tool_call_id: str
    tool_name: str

    def args_as_dict(self) -> Mapping[str, object]: ...


class Message(Protocol):
    parts: Sequence[Part]


class Context(Protocol):
    messages: Sequence[Message]
    tool_call_id: str | None


class Definition(Protocol):
    parameters_json_schema: Mapping[str, Mapping[str, object]]


class Tool(Protocol):
    tool_def: Definition
    call_func: Callable[[object, Context], Awaitable[object]]


def install(_pydantic_ai: ModuleType) -> None:
    module = import_module("pydantic_ai.toolsets.function")
    call_tool = module.FunctionToolset.call_tool
    if not any("call_func" in getattr(each, "__dataclass_fields__", ()) for each in vars(module).values()):
        raise AttributeError("no tool of a function toolset has call_func")

    @functools.wraps(call_tool)
    async def hooked_call_tool(self: object, name: str, tool_args: object, ctx: Context, tool: Tool) -> object:
        stand_in = copy.copy(tool)
        stand_in.call_func = lambda args, context: call_async(
            *as_asked(ctx, tool, (name, args)), lambda: tool.call_func(args, context)
        )
        return await call_tool(self, name, tool_args, ctx, stand_in)

    module.FunctionToolset.call_tool = hooked_call_tool


def as_asked(ctx: Context, tool: Tool, otherwise: tuple[str, object]) -> tuple[str, object]:
    """The name and arguments as the model wrote them. A toolset may have renamed the one, and nested the other."""
    for message in reversed(ctx.messages):
        for part in message.parts:
            if part.part_kind == "tool-call" and part.tool_call_id == ctx.tool_call_id:
                properties = tool.tool_def.parameters_json_schema.get("properties", {})
                return part.tool_name, with_defaults(part.args_as_dict(), properties)
    return otherwise
