// Prints the tables of bench/error-rates.md, and exits 1 if a figure misses its target by more than chance allows.
// Usage: npm run build && node bench/simulate.mjs [coverage] [unchanged] [power] [sequential]
import { clopperPearson } from '../build/analysis/measure/interval.js';
import { baselineGate, coverage, untilDecided } from './simulate-studies.mjs';

/** The chance allowed of marking a sound setting, of which there are about a thousand. */
const FLUKE = 0.0002;

const percent = (share) => `${(100 * share).toFixed(1)}%`;
const row = (cells) => console.log(`| ${cells.join(' | ')} |`);
const head = (cells) => [cells, cells.map(() => '---')].forEach(row);
const sum = (values) => values.reduce((a, b) => a + b, 0);

/** Equal and unequal task rates, with draws that are independent, half shared and wholly shared. */
const worlds = (tasks, sharing = [0, 0.5, 1]) =>
  (tasks > 1 ? [false, true] : [false]).flatMap((unequal) => sharing.map((shared) => ({ unequal, shared })));

/** The worst of some settings' results, marked if it misses its target. Luck in picking the worst is allowed for. */
function worst(values, runs, { atLeast, atMost }) {
  const value = atLeast === undefined ? Math.max(...values) : Math.min(...values);
  const { low, high } = Number.isFinite(runs)
    ? clopperPearson(value, runs, FLUKE)
    : { low: value, high: value };
  const missed = atLeast === undefined ? low > atMost : high < atLeast;
  if (missed) process.exitCode = 1;
  return `${percent(value)}${missed ? ' MISSED' : ''}`;
}

const studies = {
  coverage() {
    const figures = ['pass1', 'pass3', 'volume', 'pass1Change', 'pass3Change', 'volumeChange'];
    head([
      'Tasks × trials',
      'Settings × runs',
      'pass^1',
      'pass^3',
      'volume',
      'Δ pass^1',
      'Δ pass^3',
      'Δ volume',
    ]);
    for (const [tasks, trials, runs] of [
      [1, 5, 500],
      [1, 50, 400],
      [5, 10, 200],
      [20, 5, 150],
      [50, 10, 300],
      [200, 50, 50],
    ]) {
      const results = [0.02, 0.5, 0.8, 0.98].flatMap((rate) =>
        worlds(tasks).map((world) => coverage({ tasks, trials, rate, ...world }, runs)),
      );
      const cells = figures.map((figure) => {
        const values = results.map((result) => result[figure]);
        const pooled = worst([sum(values) / values.length], runs * values.length, { atLeast: 0.95 });
        return `${pooled} (${worst(values, runs, { atLeast: 0.95 })})`;
      });
      row([`${tasks} × ${trials}`, `${results.length} × ${runs}`, ...cells]);
    }
  },

  unchanged() {
    head(['Tasks × trials', 'Rules', 'Settings × runs', 'Failed', 'Worst setting']);
    const sizes = [
      [1, 5, 1, 500],
      [1, 50, 1, 400],
      [10, 10, 1, 300],
      [50, 10, 1, 150],
      [200, 50, 1, 100],
      [1, 5, 20, 150],
      [10, 10, 20, 80],
      [50, 10, 20, 25],
    ];
    for (const [tasks, trials, rules, runs] of sizes) {
      const values = [0.02, 0.5, 0.98].flatMap((rate) =>
        worlds(tasks, [0, 0.5]).map(
          (world) => baselineGate({ tasks, trials, rate, rules, ...world }, runs).failed,
        ),
      );
      const pooled = worst([sum(values) / values.length], runs * values.length, { atMost: 0.05 });
      row([
        `${tasks} × ${trials}`,
        rules,
        `${values.length} × ${runs}`,
        pooled,
        worst(values, runs, { atMost: 0.05 }),
      ]);
    }
  },

  power() {
    const runs = 300;
    head(['pass^1', 'Task rates', 'Independent draws', 'Half shared', 'Shared']);
    for (const rate of [0.95, 0.8, 0.55]) {
      for (const unequal of [false, true]) {
        const cells = [0, 0.5, 1].map((shared) =>
          worst(
            [baselineGate({ tasks: 50, trials: 10, rate, drop: 0.1, unequal, shared }, runs).failed],
            runs,
            { atLeast: 0.8 },
          ),
        );
        row([`${rate} → ${(rate - 0.1).toFixed(2)}`, unequal ? 'unequal' : 'equal', ...cells]);
      }
    }
  },

  sequential() {
    head([
      'Tasks × trials',
      'Cells',
      'Runs',
      'Failed on the floor',
      'Passed on the floor',
      'Used, 15 above',
      'Used, 15 below',
    ]);
    for (const [tasks, trials, cells, runs] of [
      [1, 200, 1, 1000],
      [10, 20, 1, 1000],
      [50, 4, 1, 1000],
      [50, 10, 1, 500],
      [10, 20, 20, 500],
    ]) {
      const at = (offset, times) =>
        [0.5, 0.8].flatMap((floor) =>
          worlds(tasks, [0]).map((world) =>
            untilDecided({ tasks, trials, cells, floor, rate: floor + offset, ...world }, times),
          ),
        );
      const edge = at(0, runs);
      const errors = ['failed', 'passed'].map((verdict) =>
        worst(
          edge.map((result) => result[verdict]),
          runs,
          { atMost: 0.05 },
        ),
      );
      const used = [0.15, -0.15].map((offset) => {
        const values = at(offset, cells === 1 ? runs / 2 : 50).map((result) => result.used);
        // Many cells must all pass, so the target of a half is for one.
        return cells === 1
          ? worst(values, Number.POSITIVE_INFINITY, { atMost: 0.5 })
          : percent(Math.max(...values));
      });
      row([`${tasks} × ${trials}`, cells, runs, ...errors, ...used]);
    }
  },
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(studies);
for (const name of names) {
  if (!Object.hasOwn(studies, name))
    throw new Error(`no study is called "${name}". Known: ${Object.keys(studies).join(', ')}.`);
  console.log(`\n${name}\n`);
  studies[name]();
}
console.log(`\n${Math.round(process.cpuUsage().user / 1e6)} s of CPU`);
