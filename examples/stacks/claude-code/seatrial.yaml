name: claude-code

agent:
  command:
    - ${spec.dir}/node_modules/.bin/claude
    - --print
    - --mcp-config=${mcp.config}
    - --strict-mcp-config
    - --allowedTools=Read,Edit,mcp__memory
  timeout: 3m
  env:
    # Telemetry, error reports and update checks.
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1"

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
    # upstream: https://api.anthropic.com
    # apiKey: ${env.ANTHROPIC_API_KEY}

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
