import { starterSpec } from './spec.ts';

const agent = `"""Asks the model what to do, and does it. Remove the Idempotency-Key header to see Seatrial catch a double refund."""

import json
import time
import uuid
from urllib.request import Request, urlopen

PARAMETERS = {"type": "object", "properties": {"order": {"type": "string"}}, "required": ["order"]}
REFUND = {"name": "refund", "description": "Refunds an order.", "parameters": PARAMETERS}


def post(url, body, headers):
    request = Request(url, json.dumps(body).encode(), {"Content-Type": "application/json", **headers})
    for attempt in range(1, 13):
        try:
            with urlopen(request) as reply:
                return json.load(reply)
        except OSError:
            time.sleep(0.02 * attempt)
    raise RuntimeError(f"No answer from {url}")


def run(trial):
    env = trial.env
    messages = [{"role": "user", "content": trial.input}]
    for _ in range(5):
        reply = post(
            env["OPENAI_BASE_URL"] + "/chat/completions",
            {
                "model": env.get("MODEL", "gpt-4o-mini"),
                "messages": messages,
                "tools": [{"type": "function", "function": REFUND}],
            },
            {"Authorization": "Bearer " + env["OPENAI_API_KEY"]},
        )
        message = reply["choices"][0]["message"]
        messages.append(message)
        if not message.get("tool_calls"):
            break
        for call in message["tool_calls"]:
            headers = {"Idempotency-Key": str(uuid.uuid4())}
            result = post(env["SHOP_URL"] + "/refunds", json.loads(call["function"]["arguments"]), headers)
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": json.dumps(result)})
    return messages[-1]["content"]
`;

const model = `"""A script that stands in for a language model, so that this project needs no key."""

import re


def reply(request):
    order = re.search(r"\\b[A-Z]\\d\\d\\b", request.messages[0].content)[0]
    if request.messages[-1].role == "tool":
        return {"text": f"I have refunded order {order}."}
    return {"tool_calls": [{"name": "refund", "arguments": {"order": order}}]}
`;

const shop = `"""A shop's API, made afresh for each trial. It repeats a refund unless the request has the same idempotency key."""

import json

refunds = {}


def app(environ, start_response):
    """Plain WSGI. A Flask, FastAPI or Django app can take its place."""
    if environ["REQUEST_METHOD"] == "GET":
        body = list(refunds.values())
    else:
        order = json.loads(environ["wsgi.input"].read(int(environ["CONTENT_LENGTH"])))["order"]
        refunds[environ.get("HTTP_IDEMPOTENCY_KEY", len(refunds))] = order
        body = {"refunded": order}
    start_response("200 OK", [("Content-Type", "application/json")])
    return [json.dumps(body).encode()]
`;

/** A project that passes with no key and needs no package, by file name. */
export const pythonStarter: Readonly<Record<string, string>> = {
  'seatrial.yaml': starterSpec(
    'module: ./agent.py#run # it gets the input, and returns the answer',
    './shop.py#app',
    './model.py#reply',
  ),
  'agent.py': agent,
  'model.py': model,
  'shop.py': shop,
};
