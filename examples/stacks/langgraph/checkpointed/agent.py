"""A LangGraph agent that saves each step in SQLite, and resumes from there when it is started again."""

import json
import os
import sys
from pathlib import Path
from typing import Annotated
from urllib.request import Request, urlopen

from langchain_core.messages import BaseMessage, HumanMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import InjectedToolCallId, tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

SHOP = os.environ["SHOP_URL"]
SENDS_KEYS = os.environ.get("IDEMPOTENCY_KEYS") == "1"


def shop(request: Request) -> str:
    with urlopen(request) as reply:
        return str(reply.read().decode())


@tool
def get_order(order: str) -> str:
    """Look an order up."""
    return shop(Request(f"{SHOP}/orders/{order}"))


@tool
def refund(order: str, amount: int, call_id: Annotated[str, InjectedToolCallId]) -> str:
    """Refund an amount on an order."""
    # The call's id is in the checkpoint, so it outlives the process.
    headers = {"Idempotency-Key": call_id} if SENDS_KEYS else {}
    return shop(Request(f"{SHOP}/refunds", json.dumps({"order": order, "amount": amount}).encode(), headers))


tools = [get_order, refund]
model = ChatOpenAI(model="gpt-5-mini").bind_tools(tools)


def think(state: MessagesState) -> dict[str, list[BaseMessage]]:
    return {"messages": [model.invoke(state["messages"])]}


builder = StateGraph(MessagesState)
builder.add_node("model", think)
builder.add_node("tools", ToolNode(tools))
builder.add_edge(START, "model")
builder.add_conditional_edges("model", tools_condition)
builder.add_edge("tools", "model")

with SqliteSaver.from_conn_string(str(Path.home() / "checkpoints.db")) as saver:
    graph = builder.compile(checkpointer=saver)
    thread: RunnableConfig = {"configurable": {"thread_id": "request"}}
    # With no input, a graph goes on from its last checkpoint.
    begun = saver.get(thread) is not None
    given: MessagesState | None = None if begun else {"messages": [HumanMessage(sys.argv[1])]}
    # By default a checkpoint is written while the next step runs, and so may be lost with the process.
    state = graph.invoke(given, thread, durability="sync" if SENDS_KEYS else None)
    print(state["messages"][-1].content)
