import asyncio
import json
import os
import sys
from urllib.request import urlopen

from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

ran = []


@tool
def reserve(seat: str) -> dict:
    """Hold a seat."""
    ran.append(seat)
    return {"seat": seat, "status": "held"}


@tool
async def confirm(seat: str, notify: bool = True) -> str:
    """Confirm a seat."""
    await asyncio.sleep(0.01)
    ran.append(seat)
    return f"Confirmed {seat}."


@tool
def price(seat: str) -> str:
    """Look up a price."""
    ran.append(seat)
    return urlopen(f"{os.environ['SHOP_URL']}/prices/{seat}").read().decode()


is_sync = sys.argv[1:] == ["sync"]
if is_sync:
    confirm.func = lambda seat, notify=True: asyncio.run(confirm.coroutine(seat))
tools = [reserve, confirm, price]
model = ChatOpenAI(model="gpt-5-mini").bind_tools(tools)
graph = StateGraph(MessagesState)
graph.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
graph.add_node("tools", ToolNode(tools, handle_tool_errors=True))
graph.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge("tools", "model")
start = ({"messages": [("user", "Book.")]}, {"recursion_limit": 60})


def run(_trial=None):
    if is_sync:
        graph.compile().invoke(*start)
    else:
        asyncio.run(graph.compile().ainvoke(*start))
    return json.dumps(ran)


if __name__ == "__main__":
    print(run())
