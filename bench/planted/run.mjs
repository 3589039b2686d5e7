// Whether the probe or a default sweep finds each planted fault and spares each twin, and what each way costs.
//
//   node bench/planted/run.mjs [--repeats 300] [--seed 1] [--agent NAME]
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { clopperPearson } from '../../build/analysis/measure/interval.js';
import { probe, probeReport, run, show, trials } from '../../dist/index.js';
import { plants } from './plants.mjs';

const { values } = parseArgs({
  options: {
    repeats: { type: 'string', default: '300' },
    seed: { type: 'string', default: '1' },
    agent: { type: 'string', multiple: true, default: Object.keys(plants) },
  },
});
const spec = fileURLToPath(new URL('seatrial.mjs', import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), 'planted-'));
const options = (agent, name) => ({
  agent: [agent],
  seed: Number(values.seed),
  concurrency: 2,
  out: join(scratch, `${agent}-${name}`),
});
const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);

/** A failure counts as finding the fault only if the planted step is in it. */
async function failuresShowing(swept, { shows }) {
  const failed = await Promise.all(trials(swept, { failed: true }).map(({ id }) => show(swept, id)));
  return failed.filter(({ steps }) => steps.some(shows));
}

async function measure(name, plant) {
  const [probed, twinProbed] = [
    await probe(spec, options(name, 'probe')),
    await probe(spec, options(`${name}-twin`, 'probe')),
  ];
  const [swept, twinSwept] = [
    await run(spec, { ...options(name, 'sweep'), probe: false }),
    await run(spec, { ...options(`${name}-twin`, 'sweep'), probe: false }),
  ];
  const [found, twin] = [probeReport(probed), probeReport(twinProbed)];
  const onTarget = await Promise.all(
    found.findings.map(
      async ({ trial }) => plant.type === 'fault' && (await show(probed, trial)).steps.some(plant.shows),
    ),
  );
  return {
    probeFinds: onTarget.filter(Boolean).length,
    probeMisblames: onTarget.filter((right) => !right).length,
    sweepFinds: (await failuresShowing(swept, plant)).length,
    twinAccused: twin.findings.length + trials(twinSwept, { failed: true }).length,
    unanswered: found.gaps.length + twin.gaps.length,
    probeCalls: found.liveModelCalls,
    callsPerRepeat:
      sum(swept.trials.map(({ resources }) => resources.modelCalls)) / swept.header.design.tasks[0].trials,
  };
}

/**
 * The share of a default sweep's repeats that show a fault in recovery. Every ε meets the same faults, and these
 * agents do not read the wording, so the cells at ε = 0 and λ > 0 stand for all nine.
 */
async function chancePerRepeat(name, plant) {
  const repeats = Math.ceil(Number(values.repeats) / (plant.single ? 1 : 3));
  const swept = await run(spec, {
    ...options(name, 'long'),
    trials: repeats,
    probe: false,
    epsilon: [0],
    lambda: [0.1, 0.2],
  });
  const hits = new Set((await failuresShowing(swept, plant)).map(({ repeat }) => repeat)).size;
  return { hits, repeats, chance: hits / repeats, atMost: clopperPearson(hits / repeats, repeats).high };
}

/** The sweep that finds all of these 95 times in 100, against their probes. `key` picks the estimate or its bound. */
function versus(rows, key) {
  if (rows.some((row) => row[key] === 0)) return { repeats: null, sweepCalls: null, ratio: null };
  const findsAll = (repeats) => rows.reduce((all, row) => all * (1 - (1 - row[key]) ** repeats), 1);
  let repeats = 1;
  while (findsAll(repeats) < 0.95) repeats++;
  const sweepCalls = Math.round(repeats * sum(rows.map(({ callsPerRepeat }) => callsPerRepeat)));
  return {
    repeats,
    sweepCalls,
    ratio: Number((sweepCalls / sum(rows.map(({ probeCalls }) => probeCalls))).toFixed(1)),
  };
}

const results = {};
try {
  for (const name of values.agent) {
    const plant = plants[name];
    results[name] = {
      ...(await measure(name, plant)),
      ...(plant.type === 'fault' && (await chancePerRepeat(name, plant))),
    };
    console.error(name, JSON.stringify(results[name]));
  }
} finally {
  rmSync(scratch, { recursive: true });
}

console.table(results, [
  'probeFinds',
  'probeMisblames',
  'sweepFinds',
  'twinAccused',
  'unanswered',
  'probeCalls',
  'hits',
  'repeats',
]);
const recovery = values.agent.filter((name) => plants[name].type === 'fault');
const groups = {
  'one kind at one call': recovery.filter((name) => plants[name].single),
  'the others': recovery.filter((name) => !plants[name].single),
  ...Object.fromEntries(recovery.map((name) => [name, [name]])),
};
console.table(
  Object.fromEntries(
    Object.entries(groups)
      .filter(([, names]) => names.length > 0)
      .map(([label, names]) => {
        const rows = names.map((name) => results[name]);
        const probeCalls = sum(rows.map((row) => row.probeCalls));
        return [label, { probeCalls, ...versus(rows, 'chance'), ratioAtLeast: versus(rows, 'atMost').ratio }];
      }),
  ),
);
const wrong = Object.values(results).some(
  (row) => row.probeFinds + row.sweepFinds === 0 || row.twinAccused > 0,
);
process.exitCode = wrong ? 1 : 0;
