// What a hook adds to one call of a tool, as the agent measures it. Exits 1 if a median is 2 ms or more.
//
//   npm run build && node bench/hooks.mjs
import { folderWith, seatrial, specOf, timed } from './speed/bench.mjs';

const calls = 2000;
const targetMs = 2;

const inNode = (prefix) => `
const look = globalThis.seatrialTool(${prefix} function look({ order }) { return { order, paid: 40 }; });
const times = [];
for (let call = 0; call < ${calls}; call++) {
  const began = performance.now();
  await look({ order: 'A' + call });
  times.push(performance.now() - began);
}
console.log(JSON.stringify(times));`;

const inPython = (isAsync) => `
import asyncio, time
from seatrial_tools import tool

@tool
${isAsync ? 'async ' : ''}def look(order):
    return {"order": order, "paid": 40}

async def main():
    times = []
    for call in range(${calls}):
        began = time.perf_counter()
        ${isAsync ? 'await ' : ''}look(f"A{call}")
        times.append(1000 * (time.perf_counter() - began))
    print(times)

asyncio.run(main())`;

const agents = [
  ['Python, plain', 'python3', 'agent.py', inPython(false)],
  ['Python, async', 'python3', 'agent.py', inPython(true)],
  ['Node, plain', 'node', 'agent.mjs', inNode('')],
  ['Node, async', 'node', 'agent.mjs', inNode('async')],
];

console.log('| Tool | Median | 95th percentile |\n|---|---|---|');
for (const [label, program, file, source] of agents) {
  const spec = specOf({ command: [program, file], timeout: '5m' }, 1, { expect: [{ answer: true }] });
  const cwd = folderWith({ [file]: source, 'seatrial.json': spec });
  await timed([...seatrial, 'run'], { cwd });
  const [trial] = JSON.parse((await timed([...seatrial, 'trials', '--format', 'json'], { cwd })).stdout);
  if (trial.resources.steps !== calls)
    throw new Error(`${label}: ${trial.resources.steps} calls were recorded`);
  const times = JSON.parse(trial.answer).sort((a, b) => a - b);
  const [median, high] = [0.5, 0.95].map((share) => times[share * calls]);
  console.log(`| ${label} | ${median.toFixed(2)} ms | ${high.toFixed(2)} ms |`);
  if (median >= targetMs) process.exitCode = 1;
}
