"""A function of each kind that a spec can name. Each raises if what it gets is not of its declared type."""

import json
from collections.abc import Callable
from urllib.request import Request, urlopen

import seatrial
from declared_types import mismatches


def hold(given: object, declared: type) -> None:
    found = mismatches(given, declared)
    assert not found, found
    bases = [base for base in declared.__mro__ if base.__module__ == declared.__module__]
    names = {name for base in bases for name in [*vars(base), *getattr(base, "__annotations__", ())] if name[0] != "_"}
    assert set(dir(given)) == names, names ^ set(dir(given))


def agent(trial: seatrial.AgentContext) -> str:
    hold(trial, seatrial.AgentContext)
    assert not trial.signal.wait(0)
    tools = [{"type": "function", "function": {"name": "look"}}]
    body = json.dumps({"messages": [{"role": "user", "content": trial.input}], "tools": tools}).encode()
    urlopen(Request(trial.env["OPENAI_BASE_URL"] + "/chat/completions", body, {"Content-Type": "application/json"}))
    return str(urlopen(trial.env["SHOP_URL"]).read().decode())


def script(request: seatrial.ScriptRequest) -> object:
    hold(request, seatrial.ScriptRequest)
    return {"tool_calls": [{"name": request.tools[0].name}]}


def service(trial: seatrial.ServiceContext) -> object:
    hold(trial, seatrial.ServiceContext)

    def app(_environ: object, start_response: Callable[[str, list[tuple[str, str]]], object]) -> list[bytes]:
        start_response("200 OK", [])
        return [b"hello"]

    return app


def monitor(message: seatrial.MonitoredMessage) -> None:
    hold(message, seatrial.MonitoredMessage)


def check(trial: seatrial.CheckContext) -> bool:
    hold(trial, seatrial.CheckContext)
    return len(trial.steps) == 2 and trial.get("/", service="shop").body == trial.answer


async def async_check(trial: seatrial.AsyncCheckContext) -> bool:
    hold(trial, seatrial.AsyncCheckContext)
    return await trial.sql("select 1") == [[1]]
