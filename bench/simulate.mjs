// Prints the tables of bench/error-rates.md, and exits 1 if a figure misses its target by more than chance allows.
// Usage: npm run build && node bench/simulate.mjs [coverage] [unchanged] [power] [sequential] [savings] [baselines] [budget]
import { clopperPearson } from '../build/analysis/measure/interval.js';
import {
  baselineGate,
  coverage,
  fittedToBudget,
  untilDecided,
  untilDecidedOnBaseline,
} from './simulate-studies.mjs';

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

/** An error's rate over all of some settings, then in the worst one. */
function errorRate(results, name, runs) {
  const values = results.map((result) => result[name]);
  const pooled = worst([sum(values) / values.length], runs * values.length, { atMost: 0.05 });
  return `${pooled} (${worst(values, runs, { atMost: 0.05 })})`;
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
    head(['Tasks × trials', 'Rule', 'Cells on the floor', 'Settings × runs', 'Failed', 'Passed']);
    // One cell on the floor among sound ones is the likeliest false pass, and all of them the likeliest false failure.
    for (const [tasks, trials, k, cells, onFloor, runs] of [
      [1, 200, 1, 1, 1, 300],
      [10, 20, 1, 1, 1, 1000],
      [50, 4, 1, 1, 1, 1000],
      [20, 10, 3, 1, 1, 1000],
      [5, 60, 5, 1, 1, 300],
      [20, 10, 1, 9, 1, 200],
      [20, 10, 1, 9, 9, 100],
      [20, 10, 3, 9, 1, 100],
    ]) {
      const results = [0.5, 0.8].flatMap((floor) =>
        worlds(tasks, [cells > 1 ? 0.5 : 0]).map((world) => {
          const others = onFloor < cells ? 0.99 : floor;
          return untilDecided({ tasks, trials, k, cells, floor, rate: floor, others, ...world }, runs);
        }),
      );
      const errors = ['failed', 'passed'].map((verdict) => errorRate(results, verdict, runs));
      row([
        `${tasks} × ${trials}`,
        `pass^${k}`,
        `${onFloor} of ${cells}`,
        `${results.length} × ${runs}`,
        ...errors,
      ]);
    }
  },

  savings() {
    head(['Tasks × trials', 'Rule', 'Floor', 'Used, 15 above', 'Used, 15 below', 'Used, one cell below']);
    for (const [tasks, trials, k, floor] of [
      [20, 10, 1, 0.8],
      [20, 10, 1, 0.7],
      [20, 10, 1, 0.5],
      [20, 15, 1, 0.5],
      [20, 30, 3, 0.8],
    ]) {
      const used = [
        [0.15, 0.15],
        [-0.15, -0.15],
        [-0.15, 0.15],
      ].map(([last, rest]) => {
        const setting = { tasks, trials, k, floor, cells: 9, shared: 0.5 };
        return percent(untilDecided({ ...setting, rate: floor + last, others: floor + rest }, 100).used);
      });
      row([`${tasks} × ${trials}`, `pass^${k}`, floor, ...used]);
    }
  },

  baselines() {
    head([
      'Tasks × trials',
      'Rule',
      'Cells',
      'Settings × runs',
      'Unchanged, failed',
      'Dropped, wrongly passed',
      'Used, unchanged',
    ]);
    for (const [name, runs, setting] of [
      ['pass^1, baseline', 300, { tasks: 20, trials: 10, drop: 0.1 }],
      ['pass^1, baseline', 75, { tasks: 5, trials: 40, drop: 0.1 }],
      ['pass^3, baseline', 75, { tasks: 10, trials: 30, k: 3, drop: 0.15 }],
      ['pass^1, baseline', 40, { tasks: 20, trials: 10, cells: 9, atOnce: 60, drop: 0.15 }],
      ['pass^1, baseline that stopped early', 100, { tasks: 20, trials: 10, drop: 0.15, margin: 0.1 }],
      ['pass^1, maxDrop 0.15', 100, { tasks: 20, trials: 10, drop: 0.15, maxDrop: 0.15 }],
    ]) {
      const { tasks, trials, cells = 1, drop, maxDrop, margin } = setting;
      const [same, dropped] = [0, drop].map((fall) =>
        [
          [0.6, 0],
          [0.9, 0],
          [0.9, 0.5],
          [0.6, 1],
        ].map(([rate, shared]) =>
          untilDecidedOnBaseline(
            { ...setting, rate, shared, drop: fall, baselineFloor: margin && rate - margin },
            runs,
          ),
        ),
      );
      row([
        `${tasks} × ${trials}`,
        name,
        cells,
        `${same.length} × ${runs}`,
        errorRate(same, 'failed', runs),
        errorRate(dropped, maxDrop ? 'passed' : 'missed', runs),
        percent(sum(same.map(({ used }) => used)) / same.length),
      ]);
    }
  },

  budget() {
    const runs = 1000;
    head(['Tasks × trials', 'A failure costs', 'Settings × runs', 'Failed', 'Passed']);
    for (const [tasks, trials] of [
      [2, 60],
      [20, 10],
    ]) {
      for (const failureCost of [0.1, 10]) {
        const results = [0.5, 0.8].map((floor) =>
          fittedToBudget({ tasks, trials, floor, rate: floor, failureCost }, runs),
        );
        const errors = ['failed', 'passed'].map((verdict) => errorRate(results, verdict, runs));
        row([`${tasks} × ${trials}`, `${failureCost} × a pass`, `${results.length} × ${runs}`, ...errors]);
      }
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
