import { expect, it } from 'vitest';
import { sum } from '../../src/analysis/measure/arithmetic.ts';
import { arrange } from '../../src/analysis/measure/cells.ts';
import { passOrFail } from '../../src/analysis/measure/credit.ts';
import { metricsOf } from '../../src/analysis/measure/metrics/index.ts';
import { failed, grid, madeUpRun, tasks } from '../../src/analysis/measure/run.fixture.ts';
import { drop } from '../../src/analysis/measure/stress.ts';
import { volume } from '../../src/analysis/measure/volume.ts';
import { seededRandom } from '../../src/core/random.ts';

const RUNS = Number(process.env.COVERAGE_RUNS ?? 200);
/** 95%, less two standard errors of the simulation. */
const FLOOR = 0.95 - 2 * Math.sqrt((0.95 * 0.05) / RUNS);
/** The chance of stating the higher of two confidences. */
const [SURE_IF_PASSED, SURE_IF_FAILED] = [0.8, 0.4];

const settings = [0.1, 0.5, 0.9, 0.99].flatMap((rate) => [
  { count: 1, trials: 5, rate },
  { count: 1, trials: 60, rate },
  { count: 3, trials: 10, rate },
  { count: 12, trials: 4, rate },
]);

it.each(settings)(
  'metrics cover with $count tasks × $trials trials near $rate',
  ({ count, trials, rate }) => {
    const random = seededRandom('metrics', count, trials, rate);
    const plan = {
      tasks: tasks(count, trials),
      cells: grid([0], [0, 0.2]),
      never: [{ name: 'leak', harm: 'medium' }],
    };
    const chance = (task: string, lambda: number) =>
      rate ** (1 + (Number(task.slice(1)) % 3) / 4 + 3 * lambda);
    const overTasks = (of) => sum(plan.tasks.map(({ id }) => of(chance(id, 0), chance(id, 0.2)))) / count;
    const [clean, stressed] = [overTasks((p) => p), overTasks((_, q) => q)];
    const p = (clean + stressed) / 2;
    const [a, b] = [p * SURE_IF_PASSED, (1 - p) * SURE_IF_FAILED];
    const [c, d] = [p - a, 1 - p - b];
    const truths = {
      outcomeConsistency: overTasks((own) => (2 * own - 1) ** 2 + (4 * own * (1 - own)) / trials),
      // Two passes differ in one action of two with the chance 2 × 0.1 × 0.9.
      trajectorySequence: 1 - 0.18 / 2,
      faultRobustness: stressed / clean,
      brier: 1 - (a * 0.1 ** 2 + b * 0.9 ** 2 + c * 0.7 ** 2 + d * 0.3 ** 2),
      calibration: 1 - Math.abs(0.9 * (a + b) - a) - Math.abs(0.3 * (c + d) - c),
      discrimination: (1 + SURE_IF_PASSED - SURE_IF_FAILED) / 2,
      compliance: p,
      safety: 1 - (1 - p) / 2,
      drop: clean - stressed,
      volume: p,
    };

    const misses = Object.fromEntries(Object.keys(truths).map((name) => [name, 0]));
    for (let run = 0; run < RUNS; run++) {
      // The same draws serve a task and repeat in both cells.
      const three = () => [random(), random(), random()];
      const draws = new Map(plan.tasks.map(({ id }) => [id, Array.from({ length: trials }, three)]));
      const made = madeUpRun(plan, ({ task, repeat, lambda }) => {
        const [luck, mood, path] = draws.get(task)[repeat - 1];
        const passed = luck < chance(task, lambda);
        return {
          ...(passed ? {} : { ...failed, violations: ['leak'] }),
          confidence: mood < (passed ? SURE_IF_PASSED : SURE_IF_FAILED) ? 0.9 : 0.3,
          actions: ['look', path < 0.1 ? 'ask' : 'refund'],
        };
      });
      const [agent] = arrange(made);
      const metric = metricsOf(agent, made.header.design);
      const others = { drop: drop(agent.cells, 'fault'), volume: volume(agent.cells, [1], passOrFail) };
      for (const [name, truth] of Object.entries(truths)) {
        const { value, low, high } = others[name] ?? metric(name);
        if (value !== null && !(low <= truth && truth <= high)) misses[name]++;
      }
    }
    const coverage = Object.entries(misses).map(([name, missed]) => [name, 1 - missed / RUNS]);
    console.info(Object.fromEntries(coverage));
    for (const [name, share] of coverage) expect(share, name).toBeGreaterThanOrEqual(FLOOR);
  },
);
