// Probes each example under examples/stacks on one script, in each study of studies.mjs, then tries each patch in cures/
// on the faults that it names. Exits 1 if a probe leaves a question open, or a finding of a study with patches has
// none that does better. With the same --out, it goes on from the last run that finished.
//
//   npm run bench:stacks -- [STACK...] [--only mix|content|chosen] [--trials 3] [-j 2] [--out DIR]
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { resultsBySeverity } from '../../build/present/data/probe.js';
import { probeReport } from '../../dist/index.js';
import { curesOf, isBetter, worstOf } from './cures.mjs';
import { runOf } from './runs.mjs';
import { pinned, studies, taskOf } from './studies.mjs';
import { examples, subjectOf } from './subject.mjs';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    only: { type: 'string', multiple: true, default: [] },
    trials: { type: 'string', default: '3' },
    concurrency: { type: 'string', short: 'j', default: '2' },
    out: { type: 'string' },
  },
});

function among(known, named, what) {
  const unknown = named.find((name) => !known.includes(name));
  if (unknown === undefined) return named.length > 0 ? named : known;
  console.error(`There is no ${what} "${unknown}". Choose from: ${known.join(', ')}.`);
  process.exit(2);
}

const folders = readdirSync(examples).filter((name) => !name.includes('.'));
const stacks = among(folders, positionals, 'stack');
const wanted = among(Object.keys(studies), values.only, 'study');
const installer = fileURLToPath(new URL('../../test/slow/install.mjs', import.meta.url));
execFileSync(process.execPath, [installer, ...stacks], { stdio: ['ignore', process.stderr, process.stderr] });

const out = values.out ? resolve(values.out) : mkdtempSync(join(tmpdir(), 'stacks-'));

function complain(message) {
  console.error(message);
  process.exitCode = 1;
}

/** The probe's report, and each fault's results in words. */
async function probeStack(stack, study) {
  const specIn = (dir) => studies[study].specOf(subjectOf(stack, dir));
  const probed = await runOf('probe', join(out, stack, study), specIn, values.concurrency);
  const report = probeReport(probed);
  if (report.gaps.length > 0)
    complain(`${stack}: the probe left something open. See: seatrial report ${probed.location}`);
  for (const warning of report.warnings) console.error(`${stack}: ${warning}`);
  const cells = report.tables[0].rows.flatMap(({ step, cells }) => cells.map((cell) => ({ step, ...cell })));
  const words = {};
  for (const { step, fault, result, trial, contrast } of cells) {
    const { faulted, controls } = contrast ?? {};
    const counts =
      contrast && `${faulted.failed}/${faulted.graded}, controls ${controls.failed}/${controls.graded}`;
    const detail = [counts, fault === 'burst' && trial && (await burstIn(probed, trial))]
      .filter(Boolean)
      .join('; ');
    words[fault] ??= [];
    if (detail || result !== 'survived') words[fault].push(`${step}: ${result}${detail && ` (${detail})`}`);
  }
  return { stack, ...report, tried: cells.length, words };
}

async function burstIn(probed, id) {
  const steps = await probed.steps(probed.trials.find((trial) => trial.id === id));
  const refused = steps.filter(({ fault }) => fault === 'burst');
  const tries = steps.filter(({ kind, index }) => kind === 'model' && index >= refused[0]?.index);
  return (
    tries.length > 0 &&
    `${tries.length} tries in ${Math.round((tries.at(-1).startMs - tries[0].startMs) / 1000)} s`
  );
}

async function tryCure({ stack, findings }, study, { name, kinds, patch }) {
  const { specOf, casesOf } = studies[study];
  const cases = casesOf(kinds, findings);
  if (cases.length === 0) return [];
  const specIn = (dir) => pinned(specOf(subjectOf(stack, dir, patch)), cases, Number(values.trials));
  const { trials } = await runOf('run', join(out, stack, `${study}.${name}`), specIn, values.concurrency);
  return cases.map((each) => {
    const own = trials.filter(({ task }) => task === taskOf(each));
    return { stack, name, ...each, ...worstOf(own), of: own.length };
  });
}

function printTable(head, rows) {
  const lines = [head, head.map(() => '---'), ...rows].map((row) => `| ${row.join(' | ')} |`);
  if (rows.length > 0) console.log(`${lines.join('\n')}\n`);
}

function printProbes(probes) {
  const faults = [...new Set(probes.flatMap(({ words }) => Object.keys(words)))];
  const harmful = faults.filter((fault) => probes.some(({ words }) => words[fault]?.length > 0));
  printTable(
    ['Stack', 'Faults tried', 'Trials', ...harmful],
    probes.map(({ stack, tried, trials, words }) => [
      stack,
      tried,
      trials,
      ...harmful.map((fault) => (words[fault] ? words[fault].join('; ') || 'survived' : 'not tried')),
    ]),
  );
  const harmless = faults.filter((fault) => !harmful.includes(fault));
  if (harmless.length > 0) console.log(`Survived wherever they applied: ${harmless.join(', ')}.\n`);
}

for (const study of wanted) {
  const [probes, reruns] = [[], []];
  for (const stack of stacks) {
    console.error(`Probing ${stack}: ${study}`);
    const probed = await probeStack(stack, study);
    probes.push(probed);
    if (!studies[study].casesOf) continue;
    const tried = [];
    for (const cure of curesOf(stack)) tried.push(...(await tryCure(probed, study, cure)));
    for (const { fault, step, severity } of probed.findings) {
      const own = tried.filter((each) => each.fault === fault && each.step === step);
      if (!own.some(({ result }) => isBetter(result, resultsBySeverity[severity])))
        complain(`${stack}: no patch does better on ${fault} at step ${step}.`);
    }
    reruns.push(...tried);
  }
  console.log(`Study "${study}". The model is a script. A number before a result is its step.\n`);
  printProbes(probes);
  printTable(
    ['Stack', 'Patch', 'Fault', 'Step', 'Then'],
    reruns.map(({ stack, name, fault, step, result, times, of }) => [
      stack,
      name,
      fault,
      step ?? '',
      `${result} (${times}/${of})`,
    ]),
  );
}
console.log(`Runs are in ${out}. To read one: seatrial report ${join(out, stacks[0], wanted[0], 'run')}`);
