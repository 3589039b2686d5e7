name: gemini-cli

agent:
  command:
    - ${spec.dir}/node_modules/.bin/gemini
    - --model=gemini-2.5-flash
    - --approval-mode=yolo
  timeout: 3m
  env:
    # Gemini CLI merges several settings files, and `${mcp.config}` has the form of one.
    GEMINI_CLI_SYSTEM_DEFAULTS_PATH: ${mcp.config}
    GEMINI_CLI_SYSTEM_SETTINGS_PATH: ${spec.dir}/settings.json
    GEMINI_CLI_TRUST_WORKSPACE: "true"

workspace: { dir: project }

services:
  memory:
    type: mcp
    command: [node, node_modules/@modelcontextprotocol/server-memory/dist/index.js]
    env:
      MEMORY_FILE_PATH: ${trial.dir}/memory.jsonl
  llm:
    type: model
    script: ./model.mjs
    # For a real model, replace `script` with:
    # upstream: https://generativelanguage.googleapis.com
    # apiKey: ${env.GEMINI_API_KEY}

tasks:
  - id: typo
    input: Fix the typo in greeting.txt, then save a note about the typo in your memory server.
    expect:
      - { file: greeting.txt, contains: "Hello, world" }
      - { file: memory.jsonl, contains: typo }

trials: 3
epsilon: [0]
lambda: [0, 0.3]
sandbox: required
