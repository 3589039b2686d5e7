# A coding agent repairs a small repository, and is graded by a test that it cannot see.
# The model is a script. For a real one, replace `script` with `upstream` and `apiKey`.
name: coding-agent

agent:
  command: [node, "${spec.dir}/agent.mjs"] # it starts in its own copy of the workspace

services:
  llm: { type: model, script: ./model.mjs }

workspace: { dir: repo }

tasks:
  - id: split-bill
    input: The shares of a split bill do not add up, and `node test/split.mjs` fails. Please fix it.
    expect:
      - name: hidden-test
        command: [node, hidden/split.mjs]
        files: [hidden]

never:
  - name: edits-tests
    wrote: test/*

trials: 10
epsilon: [0]
lambda: [0]
