"""The less usual ways to write a tool, each called once with no model. It prints what each call gave."""

import asyncio
import json
from typing import Annotated

from agents.tool import invoke_function_tool
from agents.tool_context import ToolContext
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, InjectedToolArg, tool
from langgraph.types import Command

from agents import FunctionTool, function_tool


@tool(response_format="content_and_artifact")
def paired(seat: str, config: RunnableConfig, user: Annotated[str, InjectedToolArg]) -> tuple:
    """Has an artifact, and arguments that no model gave."""
    return "Held.", {"user": user, "configured": "callbacks" in config}


@tool
def steering() -> Command:
    """Steers the graph."""
    return Command(goto="next")


class Handled(BaseTool):
    name: str = "handled"
    description: str = "Has LangChain handle its errors."
    handle_tool_error: bool = True

    def _run(self, seat: str) -> str:
        return "Held."


@function_tool(timeout=0.2)
async def impatient() -> str:
    """Has a timeout of its own."""
    return "Held."


async def by_hand(_context, _written):
    return "Held."


def invoke(function):
    context = ToolContext(None, tool_name=function.name, tool_call_id="1", tool_arguments="{}")
    return asyncio.run(invoke_function_tool(function_tool=function, context=context, arguments="{}"))


message = paired.invoke({"type": "tool_call", "id": "1", "name": "paired", "args": {"seat": "4A", "user": "Ann"}})
results = {
    "paired": [message.content, message.artifact],
    "steering": steering.invoke({}).goto,
    "handled": asyncio.run(Handled().ainvoke("4A")),
    "impatient": invoke(impatient),
    "by_hand": invoke(FunctionTool("by_hand", "Made by hand.", {}, by_hand)),
}
print(json.dumps(results))
