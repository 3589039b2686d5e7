// What a hook adds to one call of a tool, in the agent's own time and in CPU time. Exits 1 if a median is 2 ms or more.
//
//   npm run build && node bench/hooks.mjs
import { folderWith, median, seatrial, specOf, timed } from './speed/bench.mjs';

const calls = 2000;
const targetMs = 2;

const inNode = (prefix) => `
const look = globalThis.seatrialTool(${prefix} function look({ order }) { return { order, paid: 40 }; });
const times = [];
const before = process.cpuUsage();
for (let call = 0; call < process.env.CALLS; call++) {
  const began = performance.now();
  await look({ order: 'A' + call });
  times.push(performance.now() - began);
}
const { user, system } = process.cpuUsage(before);
console.log(JSON.stringify([times, (user + system) / 1e6]));`;

const inPython = (isAsync) => `
import asyncio, os, time
from seatrial_tools import tool

@tool
${isAsync ? 'async ' : ''}def look(order):
    return {"order": order, "paid": 40}

async def main():
    times, before = [], time.process_time()
    for call in range(int(os.environ["CALLS"])):
        began = time.perf_counter()
        ${isAsync ? 'await ' : ''}look(f"A{call}")
        times.append(1000 * (time.perf_counter() - began))
    print([times, time.process_time() - before])

asyncio.run(main())`;

const agents = [
  ['Python, plain', 'python3', 'agent.py', inPython(false)],
  ['Python, async', 'python3', 'agent.py', inPython(true)],
  ['Node, plain', 'node', 'agent.mjs', inNode('')],
  ['Node, async', 'node', 'agent.mjs', inNode('async')],
];

async function measure(program, file, source, count) {
  const agent = { command: [program, file], env: { CALLS: String(count) }, timeout: '5m' };
  const cwd = folderWith({
    [file]: source,
    'seatrial.json': specOf(agent, 1, { expect: [{ answer: true }] }),
  });
  const { cpuSeconds } = await timed([...seatrial, 'run'], { cwd });
  const [trial] = JSON.parse((await timed([...seatrial, 'trials', '--format', 'json'], { cwd })).stdout);
  if (trial.resources.steps !== count)
    throw new Error(`${trial.resources.steps} of ${count} calls were recorded`);
  const [times, agentSeconds] = JSON.parse(trial.answer);
  return { medianMs: median(times), agentSeconds, cpuSeconds };
}

const idle = await measure(...agents[0].slice(1), 1);
console.log('| Tool | Median time | CPU in the agent | CPU in Seatrial |\n|---|---|---|---|');
for (const [label, ...agent] of agents) {
  const { medianMs, agentSeconds, cpuSeconds } = await measure(...agent, calls);
  const cpuMs = [agentSeconds, cpuSeconds - idle.cpuSeconds].map((seconds) => (1000 * seconds) / calls);
  console.log(`| ${[label, ...[medianMs, ...cpuMs].map((ms) => `${ms.toFixed(2)} ms`)].join(' | ')} |`);
  if (medianMs >= targetMs) process.exitCode = 1;
}
