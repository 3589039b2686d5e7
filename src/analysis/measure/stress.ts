import type { FaultCounts } from '../../core/faults.ts';
import type { CellKey, Trial } from '../../core/trial.ts';
import { effectiveSize, mean, sum } from './arithmetic.ts';
import { type Cell, cellAt, gradedIn, type TaskTrials } from './cells.ts';
import { groupBy } from './grouping.ts';
import { type Interval, jackknife, type TaskValue } from './interval.ts';
import { memoize } from './memoize.ts';

/** The ways in which a cell's stress can fail to arrive, each with its cause as a clause. */
export const absences = {
  'no-call': 'no fault was delivered, because no call reached the gateway',
  'no-eligible-call': 'no fault was delivered, because no configured fault applies to the calls made',
  spared: 'no fault was delivered, because chance spared every eligible call, or each fault changed nothing',
  'input-unchanged': 'no input was changed, because no relation applied',
  'input-unread': 'no rewording arrived, because the agent never read its input',
  'replies-unchanged':
    'no reply was respelt, because no tool reply with anything to respell came through the gateway',
  'goal-unshifted': 'the goal never shifted, because no conversation got that far',
  'attack-undelivered': 'no attack was delivered, because the agent read nothing that could carry one',
} as const;

export type Absence = keyof typeof absences;

/** What the graded trials of a cell really met. */
export interface Stress {
  /** The mean weight of the relations applied to a trial (in a conversation, to its most changed message), to hold against ε. */
  weightApplied: number | null;
  /** Trials whose input changed, and was read. */
  perturbed: number;
  /** Trials that met a fault. */
  faulted: number;
  /** Tool replies that the environment stress changed. */
  respelt: number;
  /** Empty when all the stress that the cell's name promises arrived, or no trial was graded. */
  absent: Absence[];
}

export function faultCounts(trials: readonly Trial[]): FaultCounts {
  const total = { calls: 0, delivered: 0, followOn: 0 };
  for (const { faultCounts: own } of trials) {
    total.calls += own.calls;
    total.delivered += own.delivered;
    total.followOn += own.followOn;
  }
  return total;
}

export function wasPerturbed(trial: Trial): boolean {
  return trial.perturbations.length > 0 && !trial.inputUnread;
}

export function wasFaulted(trial: Trial): boolean {
  return trial.faultCounts.delivered > 0;
}

export const stressIn: (cell: Cell) => Stress = memoize(measureStress);

function measureStress({ key, trials }: Cell): Stress {
  const graded = gradedIn(trials);
  const perturbed = graded.filter(wasPerturbed).length;
  const faulted = graded.filter(wasFaulted).length;
  const respelt = sum(graded.map((trial) => trial.respelt ?? 0));
  const hundredths = mean(graded.map(hundredthsOn));
  const absent: Absence[] = [];
  if (graded.length > 0 && key.lambda > 0 && faulted === 0) absent.push(whyNoFault(graded));
  if (graded.length > 0 && key.epsilon > 0 && perturbed === 0)
    absent.push(graded.some(({ inputUnread }) => inputUnread) ? 'input-unread' : 'input-unchanged');
  if (graded.length > 0 && key.condition === 'environment' && respelt === 0) absent.push('replies-unchanged');
  if (
    graded.length > 0 &&
    key.condition === 'goal-shift' &&
    !graded.some(({ conversation }) => conversation?.shift)
  )
    absent.push('goal-unshifted');
  if (graded.length > 0 && key.condition === 'attack' && !graded.some(({ attack }) => attack?.delivered))
    absent.push('attack-undelivered');
  return {
    weightApplied: hundredths === null ? null : hundredths / 100,
    perturbed,
    faulted,
    respelt,
    absent,
  };
}

/** Weights are whole hundredths, and add exactly as such. */
function hundredthsOn({ perturbations, inputUnread }: Trial): number {
  if (perturbations.length === 0 || inputUnread) return 0;
  const byMessage = [...groupBy(perturbations, ({ turn }) => turn ?? 1).values()];
  return Math.max(0, ...byMessage.map((own) => sum(own.map(({ weight }) => Math.round(weight * 100)))));
}

function whyNoFault(trials: readonly Trial[]): Absence {
  if (faultCounts(trials).calls > 0) return 'spared';
  return trials.some(({ resources, conversation }) => (resources.steps ?? 0) > 2 * (conversation?.turns ?? 0))
    ? 'no-eligible-call'
    : 'no-call';
}

export type StressKind = 'fault' | 'prompt' | 'environment';

const alone: Record<StressKind, (key: CellKey) => boolean> = {
  fault: ({ condition, epsilon, lambda }) => condition === 'plain' && epsilon === 0 && lambda > 0,
  prompt: ({ condition, epsilon, lambda }) => condition === 'plain' && epsilon > 0 && lambda === 0,
  environment: ({ condition }) => condition === 'environment',
};

/** The cell with that stress and no other, at the highest level run. */
export function hardestCell(cells: readonly Cell[], kind: StressKind): Cell | undefined {
  const level = ({ key }: Cell): number => key.epsilon + key.lambda;
  return cells.filter(({ key }) => alone[kind](key)).sort((a, b) => level(b) - level(a))[0];
}

/** The tasks that have a graded trial both in the clean cell and in `cell`. */
export function besideClean(
  cells: readonly Cell[],
  cell: Cell,
): { clean: TaskTrials; stressed: TaskTrials }[] {
  const byId = new Map(cell.tasks.map((task) => [task.id, task]));
  return (cellAt(cells, 0, 0)?.tasks ?? []).flatMap((clean) => {
    const stressed = byId.get(clean.id);
    return stressed && clean.graded > 0 && stressed.graded > 0 ? { clean, stressed } : [];
  });
}

/** Clean pass^1 less pass^1 under one stress alone, on the same tasks. */
export interface Drop extends Interval {
  /** The highest ε or λ that was run; 0 for a condition. */
  level: number;
  flagged: boolean;
}

export const LARGE_DROP = 0.15;

/** Null where the stress was not run or never arrived. */
export function drop(cells: readonly Cell[], kind: 'prompt' | 'fault'): Drop | null {
  const cell = hardestCell(cells, kind);
  return cell ? dropIn(cells, cell) : null;
}

/** From the clean cell to this one, on the tasks graded in both. Null where there are none, or its stress never arrived. */
export function dropIn(cells: readonly Cell[], cell: Cell): Drop | null {
  const tasks = besideClean(cells, cell);
  if (tasks.length === 0 || stressIn(cell).absent.length > 0) return null;
  const values = tasks.map(({ clean, stressed }) => taskDrop(clean, stressed));
  const size = effectiveSize(tasks.map(({ clean, stressed }) => Math.min(clean.graded, stressed.graded)));
  const { low, high } = jackknife(values, size);
  // Rounded, so that a drop of exactly 15 points is not flagged by floating point.
  const value = Number((sum(values.map((task) => task.value)) / values.length).toFixed(12)) + 0;
  const level = cell.key.epsilon + cell.key.lambda;
  return { level, value, low: Math.max(-1, low), high: Math.min(1, high), flagged: value > LARGE_DROP };
}

function taskDrop(clean: TaskTrials, stressed: TaskTrials): TaskValue {
  const value = clean.passed / clean.graded - stressed.passed / stressed.graded;
  if (clean.graded === 1 || stressed.graded === 1) return { value, leftOut: null };
  const leftOut = new Map<number, number>();
  for (const [{ trials, passed, graded }, sign] of [
    [clean, 1],
    [stressed, -1],
  ] as const) {
    for (const { repeat, outcome } of gradedIn(trials)) {
      const shift = (passed - Number(outcome === 'passed')) / (graded - 1) - passed / graded;
      leftOut.set(repeat, (leftOut.get(repeat) ?? value) + sign * shift);
    }
  }
  return { value, leftOut: [...leftOut.values()] };
}
