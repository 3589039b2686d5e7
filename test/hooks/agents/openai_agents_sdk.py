import asyncio
import json
import os
from urllib.request import urlopen

from agents import Agent, Runner, function_tool

ran = []


@function_tool(failure_error_function=lambda _context, error: f"Failed: {error}")
def reserve(seat: str) -> dict:
    """Hold a seat."""
    ran.append(seat)
    return {"seat": seat, "status": "held"}


@function_tool(failure_error_function=lambda _context, error: f"Failed: {error}")
async def confirm(seat: str, notify: bool = True) -> str:
    """Confirm a seat."""
    await asyncio.sleep(0.01)
    ran.append(seat)
    return f"Confirmed {seat}."


@function_tool(failure_error_function=lambda _context, error: f"Failed: {error}")
def price(seat: str) -> str:
    """Look up a price."""
    ran.append(seat)
    return urlopen(f"{os.environ['SHOP_URL']}/prices/{seat}").read().decode()


agent = Agent(name="Clerk", model="gpt-5-mini", tools=[reserve, confirm, price])


def run(_trial=None):
    Runner.run_sync(agent, "Book.", max_turns=30)
    return json.dumps(ran)


if __name__ == "__main__":
    print(run())
