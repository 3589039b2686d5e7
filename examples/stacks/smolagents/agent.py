import os
import sys

import requests
from rich.console import Console
from smolagents import AgentLogger, OpenAIModel, ToolCallingAgent, tool

shop = os.environ["SHOP_URL"]


@tool
def get_order(order: str) -> str:
    """Look an order up.

    Args:
        order: The order's number.
    """
    return requests.get(f"{shop}/orders/{order}").text


@tool
def check_policy(amount: float) -> dict:
    """Say whether an amount may be refunded.

    Args:
        amount: How much would be paid back.
    """
    return {"allowed": amount <= 100}


@tool
def refund(order: str, amount: float) -> str:
    """Refund an amount on an order.

    Args:
        order: The order's number.
        amount: How much to pay back.
    """
    return requests.post(f"{shop}/refunds", json={"order": order, "amount": amount}).text


agent = ToolCallingAgent(
    model=OpenAIModel("gpt-5-mini"),
    tools=[get_order, check_policy, refund],
    max_steps=8,
    stream_outputs=True,
    # Its progress would otherwise go to standard output, with the answer.
    logger=AgentLogger(console=Console(stderr=True)),
)
print(agent.run(sys.argv[1]))
