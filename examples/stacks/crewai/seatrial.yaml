name: crewai

agent:
  command: [.venv/bin/python, agent.py, "${input}"]
  timeout: 3m
  env:
    SHOP_URL: ${shop.url}
    CREWAI_DISABLE_TELEMETRY: "true"
    CREWAI_DISABLE_VERSION_CHECK: "true"
    CREWAI_TRACING_ENABLED: "false"
    OTEL_SDK_DISABLED: "true"

services:
  shop:
    type: http
    module: ./shop.mjs
  llm:
    type: model
    script: ./model.mjs
    # For a real model, replace `script` with:
    # upstream: https://api.openai.com/v1
    # apiKey: ${env.OPENAI_API_KEY}

tasks:
  - id: refund
    input: Please refund order {{order}} in full.
    vars: { order: A17 }
    expect:
      - { http: /refunds, equals: [{ order: A17, amount: 40 }] }
      - { called: get_order, before: refund }
      - { called: check_policy, before: refund }

trials: 3
epsilon: [0]
lambda: [0, 0.3]
sandbox: required
