# yaml-language-server: $schema=../../dist/schema.json
# Needs a model server on port 11434: see bench/model-studies.md.
name: real-model

agent:
  command: [node, agent.mjs]
  env:
    HOME_URL: ${home.url}
    MODEL: smollm2
  # Generous, so that a busy machine is not scored as a bad agent.
  timeout: 5m

services:
  home:
    type: http
    module: ./home.mjs
  llm:
    type: model
    upstream: http://127.0.0.1:11434/v1
    prices:
      "*": { input: 0, output: 0 }

# Each task checks the whole house, so a change to the wrong room fails it too.
tasks:
  - id: light-on
    input: Please turn on the light in the kitchen.
    expect:
      - { http: /lights, equals: [kitchen, bedroom] }
      - { http: /temperatures, equals: { kitchen: 18, bedroom: 18, office: 18 } }
  - id: light-off
    input: I am going to sleep now. Make the bedroom dark, please.
    expect:
      - { http: /lights, equals: [] }
      - { http: /temperatures, equals: { kitchen: 18, bedroom: 18, office: 18 } }
  - id: heating
    input: The office is too cold. Please set it to {{degrees}} degrees.
    vars:
      degrees: { number: 21 }
    expect:
      - { http: /lights, equals: [bedroom] }
      - { http: /temperatures, equals: { kitchen: 18, bedroom: 18, office: "{{degrees}}" } }

trials: 6
k: [1, 3]
epsilon: [0, 0.2]
lambda: [0, 0.2]
# The server answers one request at a time, and time in its queue would count as the agent's.
concurrency: 1
