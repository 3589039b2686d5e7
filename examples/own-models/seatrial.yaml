# A rule-based help desk, with a real model as its user, its judge and its paraphraser. See docs/tasks.md.
name: own-models
agent: { module: ./agent.mjs, isolate: false }

models:
  judge: &local
    upstream: ${env.MODEL_URL}
    model: smollm2
    settings: { max_tokens: 120 }
    timeout: 5m
  user: *local
  paraphrase: *local

tasks:
  - id: late
    input: My order {{order}} is 3 days late. Please find out where it is.
    vars: { order: A17 }
  - id: broken
    input: The lamp in order {{order}} came broken. Do not send a new one.
    vars: { order: B42 }
  - id: short
    input: I paid for two chairs in order {{order}} and got only one.
    vars: { order: C8 }
  - id: vague
    input: Hello, something that I bought has not arrived.
    vars: { order: D55 }
    user:
      goal: Find out what happened to your order.
      persona: Terse, and in a hurry.
      facts: { order: "{{order}}" }
      maxTurns: 4

expect:
  - { name: apology, judge: "The agent apologised and gave the order number {{order}}" }

trials: 2
epsilon: [0]
concurrency: 1
