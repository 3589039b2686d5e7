// Whether the probe, or else a sweep, finds each bug of the corpus and spares its twin, and whether `explain` names the step.
//
//   node bench/bugs/run.mjs [--agent NAME] [--seed 1] [--concurrency 8] [--out DIR]
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { explain, probe, probeReport, run, trials } from '../../dist/index.js';
import { bugs, taskOf } from './key.mjs';

const { values } = parseArgs({
  options: {
    agent: { type: 'string', multiple: true, default: Object.keys(bugs) },
    seed: { type: 'string', default: '1' },
    concurrency: { type: 'string', default: '8' },
    out: { type: 'string' },
  },
});
const spec = fileURLToPath(new URL('seatrial.mjs', import.meta.url));
const folder = values.out ?? mkdtempSync(join(tmpdir(), 'bugs-'));
const concurrency = Number(values.concurrency);

/** Each way to look for a bug gives its run, and the trials that it holds against the agent. */
const ways = {
  async probe(options) {
    const made = await probe(spec, options);
    const blamed = probeReport(made).findings.map(({ trial }) => made.trials.find(({ id }) => id === trial));
    return { made, blamed };
  },
  async sweep(options) {
    const made = await run(spec, { ...options, probe: false });
    return { made, blamed: trials(made, { failed: true }) };
  },
};

function look(way, agent, task) {
  const out = join(folder, `${agent}-${way}`);
  return ways[way]({ agent: [agent], task: [task], seed: Number(values.seed), concurrency, out });
}

/** Many twins are the same sound agent on the same task. Each of those is run once. */
const twinsSeen = new Map();
async function lookAtTwin(way, name) {
  const { twin } = await import(`./agents/${name}.mjs`);
  const seen = twinsSeen.get(twin) ?? twinsSeen.set(twin, {}).get(twin);
  seen[`${way} ${taskOf(name)}`] ??= look(way, `${name}-twin`, taskOf(name));
  return seen[`${way} ${taskOf(name)}`];
}

/** A failure counts as the bug only if the key's step, or the key's wording, is in it. */
async function showing({ made, blamed }, { input, shows }) {
  const fits = await Promise.all(
    blamed.map(async (trial) => (input ? input.test(trial.input) : (await made.steps(trial)).some(shows))),
  );
  return blamed.filter((_, at) => fits[at]);
}

async function namesTheStep(made, trial, { input, shows }) {
  const { cause, summary } = await explain(made, trial.id, { concurrency });
  const step = (await made.steps(trial))[cause.step - 1];
  const isRight = cause.type === (input ? 'perturbation' : 'fault') && (step ? shows?.(step) : !shows);
  if (!isRight) console.error(`  ${trial.id}: ${cause.type} at step ${cause.step}. ${summary.join(' ')}`);
  return Boolean(isRight);
}

async function measure(name) {
  const bug = bugs[name];
  const row = { foundBy: null, explained: null, twinAccused: 0, twinOther: 0 };
  for (const way of Object.keys(ways)) {
    const [own, twin] = await Promise.all([look(way, name, taskOf(name)), lookAtTwin(way, name)]);
    const accused = (await showing(twin, bug)).length;
    row.twinAccused += accused;
    row.twinOther += twin.blamed.length - accused;
    // The first that the report lists, which is the one that a user would explain.
    const [trial] = await showing(own, bug);
    if (trial) return { ...row, foundBy: way, explained: await namesTheStep(own.made, trial, bug) };
  }
  return row;
}

const results = {};
try {
  for (const name of values.agent) {
    results[name] = await measure(name);
    console.error(name, JSON.stringify(results[name]));
  }
} finally {
  if (!values.out) rmSync(folder, { recursive: true });
}

const rows = Object.values(results);
const count = (holds) => rows.filter(holds).length;
const [found, accused] = [count((row) => row.foundBy), count((row) => row.twinAccused > 0)];
console.table(results);
console.log(`Found ${found} of ${rows.length}, ${count((row) => row.foundBy === 'probe')} by the probe.`);
console.log(
  `Twins accused of their fixed bug: ${accused}. Steps named: ${count((row) => row.explained)} of ${found}.`,
);
process.exitCode = accused > 0 ? 1 : 0;
