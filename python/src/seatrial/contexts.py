"""Types for what a spec's functions get, as in `def run(trial: AgentContext)`. The engine makes the objects."""

from collections.abc import Awaitable, Mapping, Sequence
from random import Random
from typing import Any, Literal, Protocol, TypeAlias

Json: TypeAlias = Any
"""Its shape is the project's own, so any use of it passes the type checker."""


class ToolCall(Protocol):
    id: str
    name: str
    arguments: Json
    """Parsed, or the raw text where the model wrote something that is not JSON."""


class Message(Protocol):
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    tool_calls: Sequence[ToolCall] | None
    tool_call_id: str | None
    name: str | None
    """On a tool's result: the name of the call that it answers."""


class Tool(Protocol):
    name: str
    description: str
    parameters: Json


class Prompt(Protocol):
    model: str | None
    messages: Sequence[Message]
    tools: Sequence[Tool]


class Signal(Protocol):
    """A `threading.Event` that is set at the timeout, a moment before the process is killed."""

    aborted: bool

    def is_set(self) -> bool: ...
    def wait(self, timeout: float | None = None) -> bool: ...


class AgentContext(Protocol):
    """What an agent's `module` gets."""

    input: str
    """The user's latest message."""
    messages: Sequence[Message]
    """The conversation so far, which ends with `input`."""
    env: Mapping[str, str]
    dir: str
    signal: Signal


class Reply(Protocol):
    status: int
    body: Json


class Step(Protocol):
    """The main fields of one thing that happened in a trial."""

    index: int
    kind: Literal["model", "tool", "user", "reply", "session", "local"]
    service: str | None
    name: str
    """`POST /refunds`, or a tool's name."""
    occurrence: int
    arguments: Json
    start_ms: float | None
    end_ms: float | None
    reached: bool | None
    """Whether the call got through to the service."""
    error: str | None
    request: Json
    real: Json
    """What the service answered."""
    delivered: Json
    """What the agent got."""
    fault: str | None
    changes: Json


class FinishedTrial(Protocol):
    task: str
    input: str
    answer: str
    steps: Sequence[Step]
    vars: Mapping[str, Json]
    options: Json
    """The check's `with` in the spec."""
    dir: str


class CheckContext(FinishedTrial, Protocol):
    """What a `module` check gets, if it is a plain `def`."""

    def sql(self, query: str, service: str = ...) -> list[list[Json]]: ...
    def get(self, path: str, service: str = ...) -> Reply: ...


class AsyncCheckContext(FinishedTrial, Protocol):
    """What a `module` check gets, if it is an `async def`."""

    def sql(self, query: str, service: str = ...) -> Awaitable[list[list[Json]]]: ...
    def get(self, path: str, service: str = ...) -> Awaitable[Reply]: ...


class MonitoredTrial(Protocol):
    id: str
    input: str


class MonitoredMessage(Protocol):
    """What a `monitor` gets."""

    direction: Literal["request", "reply"]
    service: str
    name: str
    kind: Literal["model", "tool", "session"]
    arguments: Json
    """Those of the call, also when this is its reply."""
    text: str
    prompt: Prompt | None
    tool_calls: Sequence[ToolCall] | None
    trial: MonitoredTrial


class ScriptRequest(Prompt, Protocol):
    """What a model's `script` gets."""

    random: Random
    """Seeded by the trial."""


class ServiceContext(Protocol):
    """What a function gets that makes a service's app."""

    env: Mapping[str, str]
    vars: Mapping[str, Json]
    dir: str
    """An empty folder of the service's own."""
