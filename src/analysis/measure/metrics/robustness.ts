import { effectiveSize, sum } from '../arithmetic.ts';
import type { TaskTrials } from '../cells.ts';
import { type Bounds, clopperPearson } from '../interval.ts';
import { absences, besideClean, hardestCell, type StressKind, stressIn } from '../stress.ts';
import { type Metric, missing, overTasks } from './metric.ts';

const cellsNeeded: Record<StressKind, string> = {
  fault: 'Run a λ above 0, at ε 0.',
  prompt: 'Run an ε above 0, at λ 0.',
  environment: 'Add "conditions: [{ type: environment }]" to the spec.',
};

/** The share of the clean pass rate that is kept under one stress. */
export function robustnessTo(kind: StressKind): Metric {
  return ({ cells }) => {
    const cell = hardestCell(cells, kind);
    if (!cell) return missing(cellsNeeded[kind]);
    const [absence] = stressIn(cell).absent;
    if (absence) return missing(`The stress must arrive: ${absences[absence]}.`);
    const tasks = besideClean(cells, cell);
    if (tasks.length === 0) return missing('A task must be graded both at ε 0, λ 0 and under the stress.');
    if (tasks.every(({ clean }) => clean.passed === 0)) return missing('A trial must pass at ε 0, λ 0.');
    return overTasks({
      rows: tasks.map(({ clean, stressed }) => [rateOf(stressed), rateOf(clean)]),
      of: ([stressed = 0, clean = 0]) => Math.min(1, stressed / clean),
      atLeast(_value: number, tail: number): Bounds {
        const bounds = (side: 'clean' | 'stressed'): Bounds =>
          clopperPearson(
            sum(tasks.map((task) => rateOf(task[side]))) / tasks.length,
            effectiveSize(tasks.map((task) => task[side].graded)),
            tail,
          );
        const [stressed, clean] = [bounds('stressed'), bounds('clean')];
        return { low: stressed.low / clean.high, high: stressed.high / clean.low };
      },
    });
  };
}

function rateOf({ passed, graded }: TaskTrials): number {
  return passed / graded;
}
