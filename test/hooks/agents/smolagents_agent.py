import json
import os
from urllib.request import urlopen

from smolagents import OpenAIModel, ToolCallingAgent, tool

ran = []


@tool
def reserve(seat: str) -> dict:
    """Hold a seat.

    Args:
        seat: Its number.
    """
    ran.append(seat)
    return {"seat": seat, "status": "held"}


@tool
def confirm(seat: str, notify: bool = True) -> str:
    """Confirm a seat.

    Args:
        seat: Its number.
        notify: Whether to tell the guest.
    """
    ran.append(seat)
    return f"Confirmed {seat}."


@tool
def price(seat: str) -> str:
    """Look up a price.

    Args:
        seat: Its number.
    """
    ran.append(seat)
    return urlopen(f"{os.environ['SHOP_URL']}/prices/{seat}").read().decode()


tools = [reserve, confirm, price]
ToolCallingAgent(tools, OpenAIModel("gpt-5-mini"), max_steps=30, verbosity_level=-1).run("Book.")
print(json.dumps(ran))
