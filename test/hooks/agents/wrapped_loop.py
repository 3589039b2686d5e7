import asyncio
import json
import os
import sys
from urllib.request import urlopen

tool = getattr(sys.modules.get("seatrial_tools"), "tool", lambda function, name=None: function)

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


def ask(messages):
    body = json.dumps({"model": "gpt-5-mini", "messages": messages}).encode()
    with urlopen(f"{os.environ['OPENAI_BASE_URL']}/chat/completions", body) as reply:
        return json.load(reply)["choices"][0]["message"]


async def result_of(call):
    function, given = globals()[call["function"]["name"]], json.loads(call["function"]["arguments"])
    try:
        result = await (confirm(**given) if function is confirm else asyncio.to_thread(function, given["seat"]))
    except (OSError, RuntimeError) as error:
        result = f"Failed: {error}"
    return {"role": "tool", "tool_call_id": call["id"], "content": json.dumps(result)}


async def main():
    messages = [{"role": "user", "content": "Book."}]
    while calls := (reply := ask(messages)).get("tool_calls"):
        messages += [reply, *await asyncio.gather(*map(result_of, calls))]


asyncio.run(main())
print(json.dumps(ran))
