name: langgraph-checkpointed

agents:
  checkpointed:
    command: [.venv/bin/python, agent.py, "${input}"]
    restart: true
    timeout: 3m
    env: { SHOP_URL: "${shop.url}" }
  keyed:
    command: [.venv/bin/python, agent.py, "${input}"]
    restart: true
    timeout: 3m
    env: { SHOP_URL: "${shop.url}", IDEMPOTENCY_KEYS: "1" }

services:
  shop: { type: http, module: ./shop.mjs }
  llm: { type: model, script: ./model.mjs }

tasks:
  - id: refund
    input: Please refund order A17 in full.
    expect:
      - { http: /refunds, equals: [{ order: A17, amount: 40 }] }

faults:
  use: [crash, crash-after-write, redelivered]
sandbox: required
