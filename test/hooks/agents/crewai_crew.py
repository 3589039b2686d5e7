import asyncio
import json
import os
from urllib.request import urlopen

from crewai import LLM, Agent, Crew, Task
from crewai.tools import tool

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


tools = [reserve, confirm, price]
clerk = Agent(role="Clerk", goal="Book", backstory="A clerk.", llm=LLM("openai/gpt-5-mini"), tools=tools, max_iter=40)
Crew(agents=[clerk], tasks=[Task(description="Book.", expected_output="A reply", agent=clerk)]).kickoff()
print(json.dumps(ran))
