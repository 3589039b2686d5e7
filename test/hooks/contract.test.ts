import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project, root, small } from '../project.fixture.ts';
import { meetsContract } from './contract.fixture.ts';

// The frameworks that must be installed first are in test/slow/hooks-stacks.slow.ts.
test.for([
  ['the wrapper in Python', { file: 'wrapped_loop.py' }],
  ['the wrapper in JavaScript', { file: 'wrapped-loop.mjs' }],
  [
    "Vercel's AI SDK 6, in a module agent",
    { file: 'vercel-ai.mjs', packages: join(root, 'node_modules'), as: 'module' },
  ],
])('%s meets the contract', ([, agent]) => meetsContract(agent));

test('a hook is not seen by a guard against blocking calls, such as that of langgraph dev', async () => {
  const agent = `import asyncio, socket, sys
tool = sys.modules["seatrial_tools"].tool

def refuse(*_): raise RuntimeError("a blocking call")

@tool
def plain(): return "one"

@tool
async def awaited(): return "two"

async def main():
    socket.socket.connect = socket.socket.sendall = refuse
    print(plain(), await awaited())

asyncio.run(main())`;
  const { trials } = await project({
    'agent.py': agent,
    'seatrial.yaml': {
      ...small,
      agent: { command: ['python3', 'agent.py'], tools: { hook: true } },
      tasks: [{ input: 'Go.', expect: [{ answer: true, equals: 'one two' }] }],
      trials: 1,
    },
  }).run();
  expect(trials).toMatchObject([{ outcome: 'passed', actions: ['plain', 'awaited', 'respond'] }]);
});
