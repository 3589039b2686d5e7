"""LangChain and LangGraph: a tool's `_run` or `_arun` does the work, inside its callbacks and its error handling."""

from __future__ import annotations

import functools
import inspect
from typing import TYPE_CHECKING, Protocol

from ..calls import call, call_async
from ..values import with_defaults

if TYPE_CHECKING:
    from collections.abc import Awaitable, Callable, Mapping, Sequence
    from types import ModuleType

    Method = Callable[..., object]


class Tool(Protocol):
    name: str
    args: Mapping[str, object]
    handle_tool_error: object
    response_format: str


def install(base: ModuleType) -> None:
    base_tool = base.BaseTool
    without_injected = base_tool._filter_injected_args
    config_parameter = functools.lru_cache(maxsize=None)(base._get_runnable_config_param)
    # The base class's `_arun` only calls `_run`, and LangChain looks for it by identity.
    seen = {base_tool._run, base_tool._arun}

    def describe(
        tool: Tool, method: object, args: Sequence[object], kwargs: Mapping[str, object]
    ) -> tuple[str, object]:
        own = {key: value for key, value in kwargs.items() if key != config_parameter(method)}
        properties = tool.args
        return tool.name, with_defaults({**dict(zip(properties, args)), **without_injected(tool, own)}, properties)

    def translator(tool: Tool) -> Callable[[Exception], Exception] | None:
        # A tool that has LangChain handle its errors must raise them as this type.
        return (lambda error: base.ToolException(str(error))) if tool.handle_tool_error else None

    def hook_run(run: Method) -> Method:
        def hooked(tool: Tool, /, *args: object, **kwargs: object) -> object:
            result = Result(tool)

            def work() -> object:
                return result.content_of(run(tool, *args, **kwargs))

            return result.with_content(call(*describe(tool, run, args, kwargs), work, translator(tool)))

        return hooked

    def hook_arun(arun: Callable[..., Awaitable[object]]) -> Method:
        async def hooked(tool: Tool, /, *args: object, **kwargs: object) -> object:
            result = Result(tool)

            async def work() -> object:
                return result.content_of(await arun(tool, *args, **kwargs))

            return result.with_content(await call_async(*describe(tool, arun, args, kwargs), work, translator(tool)))

        return hooked

    def hook_class(kind: type) -> None:
        for name, hook in (("_run", hook_run), ("_arun", hook_arun)):
            method = inspect.getattr_static(kind, name)
            if inspect.isfunction(method) and method not in seen:
                wrapper = functools.wraps(method)(hook(method))
                seen.add(wrapper)
                setattr(kind, name, wrapper)

    # Each subclass has a `_run` of its own, so a class is hooked when one of its tools is first made.
    create = base_tool.__init__

    @functools.wraps(create)
    def create_hooked(tool: Tool, /, *args: object, **kwargs: object) -> None:
        hook_class(type(tool))
        create(tool, *args, **kwargs)

    base_tool.__init__ = create_hooked


class Result:
    """A tool may return its content, which the model gets, with an artifact, which no fault may touch."""

    def __init__(self, tool: Tool) -> None:
        self._paired = tool.response_format == "content_and_artifact"
        self._artifact: object = None

    def content_of(self, result: object) -> object:
        if self._paired and isinstance(result, tuple) and len(result) == 2:
            result, self._artifact = result
        else:
            self._paired = False
        return result

    def with_content(self, content: object) -> object:
        return (content, self._artifact) if self._paired else content
