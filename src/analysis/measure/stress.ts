import type { FaultCounts, Trial } from '../../core/trial.ts';
import { mean, sum } from './arithmetic.ts';
import { type Cell, gradedIn } from './cells.ts';
import { groupBy } from './grouping.ts';
import { remembered } from './remembered.ts';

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

export const stressIn: (cell: Cell) => Stress = remembered(measureStress);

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
