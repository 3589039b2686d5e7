import { expect, it } from 'vitest';
import { seededRandom } from '../../core/random.ts';
import { sum } from './arithmetic.ts';
import { arrange } from './cells.ts';
import { passOrFail } from './credit.ts';
import type { Bounds } from './interval.ts';
import { passHat } from './pass-k.ts';
import { failed, grid, madeUpRun, tasks } from './run.fixture.ts';
import { volume } from './volume.ts';

const RUNS = Number(process.env.COVERAGE_RUNS ?? 300);
/** 95%, less two standard errors of the simulation. */
const FLOOR = 0.95 - 2 * Math.sqrt((0.95 * 0.05) / RUNS);
const kWeights = [
  [1, 0.25],
  [3, 0.5],
  [5, 0.25],
];

const settings = [0.05, 0.5, 0.8, 0.9, 0.98].flatMap((rate) => [
  { count: 1, trials: 5, rate },
  { count: 1, trials: 100, rate },
  { count: 3, trials: 10, rate },
  { count: 3, trials: 30, rate },
  { count: 20, trials: 6, rate },
]);

it.each(settings)(
  'intervals cover with $count tasks × $trials trials near $rate',
  ({ count, trials, rate }) => {
    const random = seededRandom('coverage', count, trials, rate);
    const plan = { tasks: tasks(count, trials), cells: grid([0], [0, 0.1]) };
    const chance = (task: string, lambda: number) => rate ** (1 + (Number(task.slice(1)) % 3) / 4 + lambda);
    const truth = (k: number, lambda: number) =>
      sum(plan.tasks.map(({ id }) => chance(id, lambda) ** k)) / count;
    const trueVolume = sum(kWeights.map(([k, weight]) => (weight * (truth(k, 0) + truth(k, 0.1))) / 2));
    const holds = (bounds: Bounds | null, value: number) =>
      Number(bounds && bounds.low <= value && value <= bounds.high);

    const covered = { pass1: 0, pass5: 0, volume: 0 };
    for (let run = 0; run < RUNS; run++) {
      // One draw serves a task and repeat in every cell: the strongest dependence that shared seeds can cause.
      const draws = new Map(plan.tasks.map(({ id }) => [id, Array.from({ length: trials }, random)]));
      const [{ cells }] = arrange(
        madeUpRun(plan, ({ task, repeat, lambda }) =>
          draws.get(task)[repeat - 1] < chance(task, lambda) ? {} : failed,
        ),
      );
      covered.pass1 += holds(passHat(cells[0].tasks, 1), truth(1, 0));
      covered.pass5 += holds(passHat(cells[0].tasks, 5), truth(5, 0));
      covered.volume += holds(volume(cells, [1, 3, 5], passOrFail), trueVolume);
    }
    for (const [figure, hits] of Object.entries(covered))
      expect(hits / RUNS, figure).toBeGreaterThanOrEqual(FLOOR);
  },
);
