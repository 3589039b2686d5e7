// How often `explain` names the planted step. It sweeps each agent of bench/planted at ε 0.2 and λ 0.4, takes its
// failures in the order of their ids, which are hashes, and explains an equal share from each.
//
//   node bench/explain/run.mjs [--failures 100] [--seed 1] [--agent NAME]
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { explain, run, trials } from '../../dist/index.js';
import { plants } from '../planted/plants.mjs';

const { values } = parseArgs({
  options: {
    failures: { type: 'string', default: '100' },
    seed: { type: 'string', default: '1' },
    agent: { type: 'string', multiple: true, default: Object.keys(plants) },
  },
});
const spec = fileURLToPath(new URL('../planted/seatrial.mjs', import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), 'explain-'));
const median = (numbers) => numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length / 2)] ?? null;

/** Sweeps with one seed after another until the agent has failed often enough. */
async function* failuresOf(agent, wanted) {
  for (let round = 0, found = 0; found < wanted && round < 40; round++) {
    const seed = Number(values.seed) * 1000 + round;
    const swept = await run(spec, {
      agent: [agent],
      seed,
      epsilon: [0.2],
      lambda: [0.4],
      trials: 20,
      probe: false,
      concurrency: 4,
      out: join(scratch, `${agent}-${seed}`),
    });
    const failed = trials(swept, { failed: true }).sort((a, b) => a.id.localeCompare(b.id));
    for (const trial of failed.slice(0, wanted - found)) yield { swept, trial, number: ++found };
  }
}

const results = [];
for (const [place, agent] of values.agent.entries()) {
  const share = Math.ceil((Number(values.failures) - place) / values.agent.length);
  for await (const { swept, trial } of failuresOf(agent, share)) {
    const { cause, minimal, reruns, summary } = await explain(swept, trial.id, { concurrency: 2 });
    const step = (await swept.steps(trial))[cause.step - 1];
    const right = cause.type === plants[agent].type && step !== undefined && plants[agent].shows(step);
    results.push({ agent, right, type: cause.type, reruns, faults: minimal.faults.length });
    console.error(`${agent} ${trial.id}: ${right ? 'right' : `wrong. ${summary.join(' ')}`}`);
  }
}
rmSync(scratch, { recursive: true });

const row = (some) => ({
  failures: some.length,
  right: some.filter(({ right }) => right).length,
  unknown: some.filter(({ type }) => type === 'unknown').length,
  'median reruns': median(some.map(({ reruns }) => reruns)),
  'median faults kept': median(some.filter(({ type }) => type === 'fault').map(({ faults }) => faults)),
});
console.table({
  ...Object.fromEntries(
    values.agent.map((name) => [name, row(results.filter(({ agent }) => agent === name))]),
  ),
  all: row(results),
});
