import asyncio
import json
import os
from urllib.request import urlopen

from pydantic_ai import Agent, FunctionToolset, ModelRetry, WrapperToolset

ran = []


def reserve(seat: str) -> dict:
    """Hold a seat."""
    ran.append(seat)
    return {"seat": seat, "status": "held"}


async def confirm(seat: str, notify: bool = True) -> str:
    """Confirm a seat."""
    await asyncio.sleep(0.01)
    ran.append(seat)
    return f"Confirmed {seat}."


def price(seat: str) -> str:
    """Look up a price."""
    ran.append(seat)
    return urlopen(f"{os.environ['SHOP_URL']}/prices/{seat}").read().decode()


class Retrying(WrapperToolset):
    async def call_tool(self, *args):
        try:
            return await super().call_tool(*args)
        except (OSError, RuntimeError) as error:
            raise ModelRetry(str(error)) from error


tools = Retrying(FunctionToolset([reserve, confirm, price], max_retries=10))
Agent("openai-chat:gpt-5-mini", toolsets=[tools]).run_sync("Book.")
print(json.dumps(ran))
