// How often `seatrial history` finds a decline, on simulated agents whose true pass rates are known.
// Usage: npm run build && node bench/history.mjs [histories for each row]
import { seededRandom } from '../build/core/random.js';
import { defaultCredits } from '../build/core/run.js';
import { unknownUsage } from '../build/core/usage.js';
import { history } from '../build/present/data/history.js';

const histories = Number(process.argv[2] ?? 300);
const cells = [0, 0.2].map((lambda) => ({ epsilon: 0, lambda, condition: 'plain' }));
const fault = { step: 1, kind: 'reset', service: 'shop', name: 'GET /', occurrence: 1 };

const plain = {
  runs: 12,
  /** The share of trials whose luck the seed decides. */
  seeded: 0.5,
  /** How far a whole run's pass rate may be off, either way. */
  badDays: 0,
  errors: 0,
  seed: () => 1,
  tasks: () => 10,
  trials: () => 10,
  check: () => 0,
  /** What is added to the pass rate of a task in a run. `through` goes from 0 in the first run to 1 in the last. */
  shift: () => 0,
};
const slide = (size) => ({ shift: ({ through }) => -size * through });
const breaks = (size) => ({ breaksAt: 8, shift: ({ task, at }) => (task === 0 && at >= 8 ? -size : 0) });
const growing = { tasks: (at) => 5 + at };

const unchanged = {
  'Nothing changes': {},
  'Nothing changes, 30 runs': { runs: 30 },
  'A new seed in each run': { seed: (at) => at },
  'One change of seed, which decides every trial': { seeded: 1, seed: (at) => Number(at >= 6) },
  'Ever more trials, which the seed decides': { seeded: 1, trials: (at) => 5 + at },
  'A hard task is added in each run': { ...growing, shift: ({ task }) => (task >= 5 ? -0.4 : 0) },
  'A check gets stricter twice': {
    check: (at) => Math.floor(at / 4),
    shift: ({ at }) => -0.15 * Math.floor(at / 4),
  },
  'A tenth of trials error': { errors: 0.1 },
  'Whole runs are off by up to 0.1': { badDays: 0.1 },
  'The same, as tasks are added': { badDays: 0.1, ...growing },
};
const declining = {
  'Slides by 0.05': slide(0.05),
  'Slides by 0.1': slide(0.1),
  'Slides by 0.2': slide(0.2),
  'Slides by 0.1, over 6 runs': { ...slide(0.1), runs: 6 },
  'Slides by 0.1, over 30 runs': { ...slide(0.1), runs: 30 },
  'Slides by 0.2, with a new seed in each run': { ...slide(0.2), seed: (at) => at },
  'Slides by 0.2, as an easy task is added in each run': {
    ...growing,
    shift: ({ task, through }) => (task >= 5 ? 0.15 : 0) - 0.2 * through,
  },
  'Slides by 0.2, and a check is eased by 0.1 half way': {
    check: (at) => Number(at >= 6),
    shift: ({ at, through }) => 0.1 * (at >= 6) - 0.2 * through,
  },
  'Slides by 0.2, and whole runs are off by up to 0.1': { ...slide(0.2), badDays: 0.1 },
  'One task falls by 0.3 in run 9': breaks(0.3),
  'One task falls by 0.6 in run 9': breaks(0.6),
};

function runsOf(setting, random) {
  const luck = new Map();
  const luckOf = (key) => luck.get(key) ?? luck.set(key, random()).get(key);
  return Array.from({ length: setting.runs }, (_, at) => {
    const [seed, day] = [setting.seed(at), setting.badDays * (2 * random() - 1)];
    const tasks = Array.from({ length: setting.tasks(at) }, (_, i) => ({
      id: `t${i}`,
      tags: [],
      trials: setting.trials(at),
    }));
    const trials = tasks.flatMap(({ id, trials: length }, task) => {
      const chance =
        0.75 + 0.2 * luckOf(id) + day + setting.shift({ task, at, through: at / (setting.runs - 1) });
      return Array.from({ length }, (_, i) => {
        // Both cells share the draw, which is the hardest case for a test.
        const draw = random() < setting.seeded ? luckOf(`${seed} ${id} ${i}`) : random();
        return cells.map((cell) => {
          const outcome =
            random() < setting.errors ? 'errored' : draw < chance - cell.lambda / 2 ? 'passed' : 'failed';
          return trialOf(cell, id, i + 1, outcome);
        });
      }).flat();
    });
    const design = {
      agents: ['a'],
      tasks,
      cells,
      k: [1],
      seed,
      never: [],
      gate: [],
      credits: defaultCredits,
    };
    const spec = { tasks, expect: [{ contains: setting.check(at) }] };
    const createdAt = new Date(at * 86_400_000).toISOString();
    const header = {
      id: `${at}`,
      name: 'simulated',
      createdAt,
      seatrial: '0.0.0',
      design,
      source: { type: 'spec', spec, code: {} },
    };
    return { header, trials, location: `${at}` };
  });
}

function trialOf({ epsilon, lambda, condition }, task, repeat, outcome) {
  const faults = lambda > 0 ? [fault] : [];
  const faultCounts = { calls: 3, delivered: faults.length, followOn: 0 };
  const id = `${task} ${repeat} ${lambda}`;
  return {
    id,
    agent: 'a',
    task,
    repeat,
    epsilon,
    lambda,
    condition,
    outcome,
    attempt: 1,
    faults,
    faultCounts,
    perturbations: [],
    violations: [],
    checks: [],
    resources: {},
    usage: unknownUsage,
  };
}

function row(name, changes) {
  const setting = { ...plain, ...changes };
  const random = seededRandom('history', name);
  const counts = { slide: 0, drop: 0, task: 0, any: 0, exact: 0 };
  for (let i = 0; i < histories; i++) {
    const { verdict, figures, tasks } = history(runsOf(setting, random));
    const clear = tasks.filter(({ onset }) => onset?.evidence === 'clear');
    counts.slide += figures.some((each) => each.slide.verdict === 'slide');
    counts.drop += figures.some(({ drops }) => drops.length > 0);
    counts.task += clear.length > 0;
    counts.any += verdict === 'worse';
    counts.exact += clear.some(({ task, onset }) => task === 't0' && onset.after.run === setting.breaksAt);
  }
  const [slides, drops, found, any, exact] = Object.values(counts).map(
    (n) => `${((100 * n) / histories).toFixed(1)}%`,
  );
  return `| ${name} | ${slides} | ${drops} | ${found}${setting.breaksAt ? ` (${exact} at run 9)` : ''} | ${any} |`;
}

for (const [title, settings] of Object.entries({
  'An unchanged agent': unchanged,
  'An agent that gets worse': declining,
})) {
  console.log(`\n| ${title} | A slide | A drop | A task began to fail | WORSE |\n|---|---|---|---|---|`);
  for (const [name, changes] of Object.entries(settings)) console.log(row(name, changes));
}
console.log(`\n${Math.round(process.cpuUsage().user / 1e6)} s of CPU`);
