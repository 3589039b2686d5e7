// Trials of one OpenAI Agents SDK agent, as a command and as a module. Exits 1 if the module is not 5 times as fast.
//
//   npm run build && node test/slow/install.mjs ../../test/hooks && node bench/python.mjs
import { symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { procFile, treeOf } from '../build/core/processes.js';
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

/** Of all our descendants, and of those that they have waited for. proc(5): fields 14 to 17, in hundredths. */
function cpuSecondsSoFar() {
  const fields = treeOf(process.pid)
    .slice(1)
    .flatMap((pid) => procFile(pid, 'stat').replace(/.*\) /s, '').split(' ').slice(11, 15));
  return fields.reduce((sum, field) => sum + Number(field), 0) / 100;
}

async function measure(agent) {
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
  let cpuSeconds = 0;
  const sampler = setInterval(() => (cpuSeconds = Math.max(cpuSeconds, cpuSecondsSoFar())), 100);
  const { seconds } = await timedSeatrial(['run'], cwd, trials).finally(() => clearInterval(sampler));
  console.log(`| \`${Object.keys(agent)[0]}\` | ${seconds.toFixed(1)} s | ${cpuSeconds.toFixed(1)} s |`);
  return { seconds, cpuSeconds };
}

console.log(`| Agent | Time for ${trials} trials | CPU time |\n|---|---|---|`);
const asModule = await measure({ module: './agent.py#run' });
const asCommand = await measure({ command: ['.venv/bin/python', 'agent.py'] });
const [faster, cheaper] = ['seconds', 'cpuSeconds'].map((key) => asCommand[key] / asModule[key]);
console.log(
  `\nThe module is ${faster.toFixed(1)} times as fast, and the command takes ${cheaper.toFixed(1)} times its CPU time.`,
);
if (faster < target) process.exitCode = 1;
