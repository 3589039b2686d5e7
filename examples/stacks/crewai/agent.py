import os
import sys

import requests
from crewai import LLM, Agent, Crew, Task
from crewai.tools import tool

shop = os.environ["SHOP_URL"]


@tool
def get_order(order: str) -> str:
    """Look an order up."""
    return requests.get(f"{shop}/orders/{order}").text


@tool
def check_policy(amount: float) -> dict:
    """Say whether an amount may be refunded."""
    return {"allowed": amount <= 100}


@tool
def refund(order: str, amount: float) -> str:
    """Refund an amount on an order."""
    return requests.post(f"{shop}/refunds", json={"order": order, "amount": amount}).text


clerk = Agent(
    role="Refund clerk",
    goal="Settle each customer's request",
    backstory="You work at a shop's refund desk.",
    llm=LLM(model="openai/gpt-5-mini", stream=True),
    tools=[get_order, check_policy, refund],
    max_iter=8,
)
task = Task(description=sys.argv[1], expected_output="A reply to the customer", agent=clerk)
print(Crew(agents=[clerk], tasks=[task]).kickoff().raw)
