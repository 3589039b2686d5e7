// Live model calls with shared replies and the probe, against the same run with neither. Exits 1 if a target is missed.
//
//   npm run build && node bench/replies/calls.mjs [demo] [suite] [planted] [--trials N] [--bug NAME] [--short]
//
// With --short, each planted bug gets one run, whose bill says what its sweep takes with no sharing, and no twin is run.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { parse } from 'yaml';
import { report, run, show, trials, writeSuite } from '../../dist/index.js';
import demoScript from '../../examples/refund-desk/model.mjs';
import suiteScript from '../../suite/reference/model.mjs';
import plantedScript from '../planted/model.mjs';
import { plants } from '../planted/plants.mjs';
import plantedSpec from '../planted/seatrial.mjs';
import { serveScript } from './model-server.mjs';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    trials: { type: 'string' },
    bug: { type: 'string', multiple: true, default: Object.keys(plants) },
    short: { type: 'boolean', default: false },
  },
});
const scratch = mkdtempSync(join(tmpdir(), 'replies-'));
const folder = (path) => fileURLToPath(new URL(path, import.meta.url));
const row = (...cells) => console.log(`| ${cells.join(' | ')} |`);
const head = (...cells) => [cells, cells.map(() => '---')].map((each) => row(...each));
const neither = { shareReplies: false, probe: false };
let runs = 0;

function ratio(calls, before, most) {
  if (calls / before > most) process.exitCode = 1;
  return `${(calls / before).toFixed(2)}${calls / before > most ? ' MISSED' : ''}`;
}

/** Runs the spec with its model behind a server. The calls are the server's count, to which the bill is held. */
async function counted(spec, script, options) {
  const server = await serveScript(script);
  try {
    const services = { ...spec.services, llm: { type: 'model', upstream: server.url } };
    const out = join(scratch, `run-${++runs}`);
    const finished = await run({ ...spec, services }, { ...options, out, yes: true });
    const made = report(finished);
    const billed = made.bill.sweep.modelCalls + (made.bill.probe?.modelCalls ?? 0);
    if (billed !== server.calls)
      throw new Error(`the bill has ${billed} calls, and the server ${server.calls}`);
    return { calls: server.calls, run: finished, report: made };
  } finally {
    server.close();
  }
}

async function surface(name, spec, script, options) {
  const sized = { ...options, trials: values.trials && Number(values.trials) };
  const alone = await counted(spec, script, { ...sized, ...neither });
  const shared = await counted(spec, script, { ...sized, probe: false });
  const outcomes = new Map(alone.run.trials.map(({ id, outcome }) => [id, outcome]));
  const same = shared.run.trials.filter(({ id, outcome }) => outcomes.get(id) === outcome).length;
  // Whatever is shared, the clean trial of each task, ε and repeat pays for all of its calls.
  const least = alone.run.trials
    .filter(({ lambda, condition }) => lambda === 0 && condition === 'plain')
    .reduce((sum, { resources }) => sum + resources.modelCalls, 0);
  row(
    name,
    outcomes.size,
    same,
    alone.calls,
    shared.calls,
    ratio(shared.calls, alone.calls, 0.5),
    (least / alone.calls).toFixed(2),
  );
}

const surfaceHead = [
  'Spec',
  'Trials',
  'Same outcome',
  'Calls alone',
  'Calls shared',
  'Ratio',
  'Least possible',
];

/** Whether one of these trials has the planted step in it. */
async function shows(finished, ids, plant) {
  for (const id of ids) if ((await show(finished, id)).steps.some(plant.shows)) return true;
  return false;
}

async function finder({ run: finished, report: { probe } }, plant) {
  const failed = trials(finished, { failed: true }).map(({ id }) => id);
  if (await shows(finished, failed, plant)) return 'sweep';
  const blamed = probe?.findings.map(({ trial }) => trial) ?? [];
  return (await shows(finished.probe?.run, blamed, plant)) ? 'probe' : 'no';
}

const studies = {
  demo() {
    const dir = folder('../../examples/refund-desk');
    const spec = parse(readFileSync(join(dir, 'seatrial.yaml'), 'utf8'));
    head(...surfaceHead);
    return surface('The demo', spec, demoScript, { dir });
  },

  // The script cannot hold a conversation, so the suite has its grid and no condition.
  async suite() {
    const file = await writeSuite({
      dir: scratch,
      model: 'script',
      upstream: 'http://127.0.0.1/v1',
      conditions: [],
    });
    const spec = parse(readFileSync(file, 'utf8'));
    head(...surfaceHead);
    await surface('The suite, at its own λ of 0 and 0.2', spec, suiteScript, { dir: scratch });
    await surface('The suite, at λ 0, 0.1 and 0.2', spec, suiteScript, {
      dir: scratch,
      lambda: [0, 0.1, 0.2],
    });
  },

  async planted() {
    head('Bug', 'Found before', 'Found now', 'Calls before', 'Calls now', 'Ratio', 'Twin accused');
    const total = { before: 0, now: 0, foundBefore: 0, foundNow: 0, accused: 0 };
    for (const name of values.bug) {
      const of = (agent, options) =>
        counted(plantedSpec, plantedScript, { dir: folder('../planted'), agent: [agent], ...options });
      const now = await of(name);
      const before = values.short
        ? { calls: now.report.bill.unshared.modelCalls, run: now.run, report: {} }
        : await of(name, neither);
      const twin = values.short ? undefined : (await of(`${name}-twin`)).report;
      const found = [await finder(before, plants[name]), await finder(now, plants[name])];
      const accused = twin ? twin.trials.failed + twin.probe.findings.length : 0;
      row(name, ...found, before.calls, now.calls, ratio(now.calls, before.calls, 1), twin ? accused : '');
      total.before += before.calls;
      total.now += now.calls;
      total.foundBefore += Number(found[0] !== 'no');
      total.foundNow += Number(found[1] !== 'no');
      total.accused += accused;
    }
    const { before, now, foundBefore, foundNow, accused } = total;
    row('All', foundBefore, foundNow, before, now, ratio(now, before, 1), values.short ? '' : accused);
    if (foundNow < values.bug.length || accused > 0) process.exitCode = 1;
  },
};

try {
  for (const name of positionals.length > 0 ? positionals : Object.keys(studies)) {
    if (!Object.hasOwn(studies, name))
      throw new Error(`no study is called "${name}". Known: ${Object.keys(studies).join(', ')}.`);
    console.log(`\n${name}\n`);
    await studies[name]();
  }
} finally {
  rmSync(scratch, { recursive: true });
}
