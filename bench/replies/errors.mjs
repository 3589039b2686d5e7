// Whether shared replies bias a rate, or spoil an interval or a verdict. Real trials run through the engine, on a scripted
// model that chooses at random, so that the true rates are known. Tasks share nothing, so each slice of them is an
// experiment of its own. Exits 1 if a figure misses its target by more than chance allows.
//
//   npm run build && node bench/replies/errors.mjs [--tasks 400] [--seed 1] [--alone]
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { clopperPearson } from '../../build/analysis/measure/interval.js';
import { report, run } from '../../dist/index.js';
import { model, passRate } from './gambler.mjs';
import { serveScript } from './model-server.mjs';

const { values } = parseArgs({
  options: {
    tasks: { type: 'string', default: '400' },
    seed: { type: 'string', default: '1' },
    alone: { type: 'boolean', default: false },
  },
});
const lambdas = [0, 0.2, 0.4];
const ks = [1, 3];
/** The chance allowed of marking a sound figure. */
const FLUKE = 0.001;

const row = (...cells) => console.log(`| ${cells.join(' | ')} |`);
const head = (...cells) => [cells, cells.map(() => '---')].map((each) => row(...each));
const mean = (numbers) => numbers.reduce((a, b) => a + b, 0) / numbers.length;

/** The share of true answers, marked if its target lies beyond chance. */
function share(answers, { atLeast = 0, atMost = 1 }) {
  const value = mean(answers.map(Number));
  const { low, high } = clopperPearson(value, answers.length, FLUKE);
  const missed = high < atLeast || low > atMost;
  if (missed) process.exitCode = 1;
  return `${(100 * value).toFixed(1)}%${missed ? ' MISSED' : ''}`;
}

/** The run as if it had had only some of its tasks, under names that are the same in every slice. */
function slice(whole, from, size, design = {}) {
  const names = new Map(whole.header.design.tasks.slice(from, from + size).map(({ id }, i) => [id, `t${i}`]));
  const tasks = [...names.values()].map((id) => ({ id, tags: [], trials: 10 }));
  const trials = whole.trials.flatMap((trial) =>
    names.has(trial.task) ? { ...trial, task: names.get(trial.task) } : [],
  );
  const header = {
    ...whole.header,
    id: `slice ${from}`,
    design: { ...whole.header.design, tasks, ...design },
  };
  return { ...whole, header, trials };
}

function study(whole, size) {
  const starts = Array.from({ length: Math.floor(Number(values.tasks) / size) }, (_, i) => i * size);
  const agents = starts.map((from) => report(slice(whole, from, size)).agents[0]);
  // Where no fault arrived in a cell, the report gives no volume and no drop.
  const holds = (bounds, truth) => bounds && bounds.low <= truth && truth <= bounds.high;
  const covered = (answers) =>
    share(
      answers.filter((answer) => answer !== null),
      { atLeast: 0.95 },
    );
  const passHat = (k) =>
    agents.flatMap(({ cells }) => cells.map((cell) => holds(cell.passHat[k], passRate(cell.lambda) ** k)));
  const along = (k) => mean([0, 0.2, 0.2, 0.4].map((lambda) => passRate(lambda) ** k));

  const floors = lambdas.map((lambda) => ({ metric: 'pass^1', atLeast: passRate(lambda), lambda }));
  const gates = starts.map((from) => report(slice(whole, from, size, { gate: floors })).gate);
  // Slices meet different faults, so they are not paired, as with two seeds.
  const unchanged = starts
    .filter((_, i) => i % 2 === 1)
    .map((from) => {
      const baseline = slice(whole, from - size, size, { seed: -1 });
      const gate = [{ metric: 'pass^1', baseline: true }];
      return report(slice(whole, from, size, { gate }), { baseline }).gate.verdict === 'fail';
    });
  const rare = (answers) => share(answers, { atMost: 0.05 });
  row(
    `${size} × 10`,
    starts.length,
    ...ks.map((k) => covered(passHat(k))),
    covered(agents.map(({ volumeInterval }) => holds(volumeInterval, mean(ks.map(along))))),
    covered(agents.map(({ drops }) => holds(drops.fault, passRate(0) - passRate(0.4)))),
    rare(gates.map(({ verdict }) => verdict === 'fail')),
    rare(gates.flatMap(({ rules }) => rules.map(({ verdict }) => verdict === 'pass'))),
    rare(unchanged),
  );
}

const scratch = mkdtempSync(join(tmpdir(), 'replies-'));
const server = await serveScript(model, Number(values.seed));
try {
  const whole = await run(
    {
      agent: { module: './gambler.mjs#agent', isolate: false, env: { SHOP_URL: '${shop.url}' } },
      services: {
        shop: { type: 'http', module: './gambler.mjs#shop' },
        llm: { type: 'model', upstream: server.url },
      },
      tasks: Array.from({ length: Number(values.tasks) }, (_, i) => ({ id: `task-${i}`, input: 'Go.' })),
      expect: [{ answer: true, equals: 'won' }],
      faults: { use: [{ kind: 'server-error', service: 'shop' }], burstiness: 0 },
      epsilon: [0],
      lambda: lambdas,
      k: ks,
      seed: Number(values.seed),
      shareReplies: !values.alone,
      probe: false,
    },
    { dir: fileURLToPath(new URL('.', import.meta.url)), out: join(scratch, 'run'), yes: true },
  );
  const { trials, bill } = report(whole);
  console.log(`${trials.planned} trials, ${trials.errored} errored`);
  console.log(`${server.calls} live model calls, of ${bill.unshared.modelCalls} that the agent made\n`);
  head('λ', 'True pass rate', 'Measured');
  for (const lambda of lambdas) {
    const passes = whole.trials
      .filter((trial) => trial.lambda === lambda)
      .map(({ outcome }) => outcome === 'passed');
    const truth = passRate(lambda);
    row(lambda, `${(100 * truth).toFixed(1)}%`, share(passes, { atLeast: truth, atMost: truth }));
  }
  console.log();
  const verdicts = ['Failed on the floor', 'Passed on the floor', 'Failed a baseline'];
  head('Tasks × trials', 'Experiments', 'pass^1', 'pass^3', 'volume', 'Drop', ...verdicts);
  for (const size of [1, 2, 5]) study(whole, size);
} finally {
  server.close();
  rmSync(scratch, { recursive: true });
}
