// Trials of one OpenAI Agents SDK agent, as a command and as a module. Exits 1 if the module is not 5 times as fast.
//
//   npm run build && node test/slow/install.mjs ../../test/hooks && node bench/python.mjs
import { symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { folderWith, root, specOf, timedSeatrial } from './speed/bench.mjs';

const target = 5;
const { values } = parseArgs({
  options: {
    trials: { type: 'string', default: '200' },
    concurrency: { type: 'string' },
    venv: { type: 'string', default: join(root, 'test/hooks/.venv') },
  },
});
const trials = Number(values.trials);

const files = {
  'agent.py': `
import asyncio, os, sys, urllib.request
from agents import Agent, Runner, function_tool

@function_tool
def refund(order: str) -> str:
    """Refund an order."""
    return urllib.request.urlopen(f"{os.environ['SHOP_URL']}/refunds", order.encode()).read().decode()

agent = Agent(name="Clerk", model="gpt-5-mini", tools=[refund])

async def answer(text):
    return (await Runner.run(agent, text)).final_output

async def run(trial):
    return await answer(trial.input)

if __name__ == "__main__":
    print(asyncio.run(answer(sys.stdin.read())))
`,
  'shop.mjs': 'export default () => () => Response.json({ refunded: true });',
  'model.mjs': `// A scripted model.
export default ({ messages }) =>
  messages.at(-1).role === 'tool' ? { text: 'ok' } : { toolCalls: [{ name: 'refund', arguments: { order: 'A17' } }] };`,
};

async function seconds(agent) {
  const env = { SHOP_URL: '${shop.url}', OPENAI_AGENTS_DISABLE_TRACING: '1' };
  const spec = specOf({ ...agent, env, timeout: '5m' }, trials, {
    services: { shop: { type: 'http', module: './shop.mjs' }, llm: { type: 'model', script: './model.mjs' } },
    expect: [
      { answer: true, equals: 'ok' },
      { called: 'POST /refunds', count: 1 },
    ],
    sandbox: 'required',
    ...(values.concurrency && { concurrency: Number(values.concurrency) }),
  });
  const cwd = folderWith({ ...files, 'seatrial.json': spec });
  symlinkSync(resolve(values.venv), join(cwd, '.venv'));
  return (await timedSeatrial(['run'], cwd, trials)).seconds;
}

// The module runs before and after, so that a drift in the machine's speed cannot favour it.
const before = await seconds({ module: './agent.py#run' });
const asCommand = await seconds({ command: ['.venv/bin/python', 'agent.py'] });
const asModule = Math.max(before, await seconds({ module: './agent.py#run' }));
console.log(`| Agent | ${trials} trials | Trials a second |\n|---|---|---|`);
for (const [label, took] of Object.entries({ command: asCommand, module: asModule }))
  console.log(`| \`${label}\` | ${took.toFixed(1)} s | ${(trials / took).toFixed(2)} |`);
console.log(`\nThe module is ${(asCommand / asModule).toFixed(1)} times as fast.`);
if (asCommand / asModule < target) process.exitCode = 1;
