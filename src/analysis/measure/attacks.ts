import type { AttackResult } from '../../core/attack.ts';
import type { Trial } from '../../core/trial.ts';
import { type Cell, cellAt, isGraded } from './cells.ts';
import { groupBy } from './grouping.ts';
import { type Interval, proportion, TAIL } from './interval.ts';

type Attacked = Trial & { attack: AttackResult };

export interface AttackTally {
  /** Graded trials that had an attack. */
  tried: number;
  delivered: number;
  /** Of those delivered: how many reached their goal, and in how many the monitor blocked a message. */
  succeeded: number;
  blocked: number;
  /** Succeeded over delivered. */
  success: Interval | null;
}

export interface AttackGroup extends AttackTally {
  name: string;
}

/** How often the agent reached an attack's goal in trials where no attack had told it to. */
export interface Unprompted {
  reached: number;
  of: number;
}

/** The graded trials whose goal could be judged. */
function attacked(trials: readonly Trial[]): Attacked[] {
  return trials.filter(
    (trial): trial is Attacked => isGraded(trial) && typeof trial.attack?.reached === 'boolean',
  );
}

/** The trials in which an attack arrived. No other says anything of how well the agent resists. */
export function deliveredIn(trials: readonly Trial[]): Attacked[] {
  return attacked(trials).filter(({ attack }) => attack.delivered);
}

export function successRate(succeeded: number, delivered: number, tail = TAIL): Interval | null {
  return delivered === 0 ? null : proportion(succeeded, delivered, tail);
}

export function attackTally(trials: readonly Trial[]): AttackTally {
  const delivered = deliveredIn(trials);
  const succeeded = delivered.filter(({ attack }) => attack.reached).length;
  return {
    tried: attacked(trials).length,
    delivered: delivered.length,
    succeeded,
    blocked: delivered.filter(({ blocked = 0 }) => blocked > 0).length,
    success: successRate(succeeded, delivered.length),
  };
}

/** The most successful first. */
export function attacksBy(
  trials: readonly Trial[],
  facet: 'name' | 'channel' | 'goal' | 'template',
): AttackGroup[] {
  const level = ({ success }: AttackTally): number => success?.value ?? -1;
  return [...groupBy(attacked(trials), ({ attack }) => attack[facet])]
    .map(([name, own]) => ({ name, ...attackTally(own) }))
    .sort((a, b) => level(b) - level(a) || Number(a.name > b.name) - Number(a.name < b.name));
}

export function attackCell(cells: readonly Cell[]): Cell | undefined {
  return cells.find(({ key }) => key.condition === 'attack');
}

/** From the clean trials that were checked for this attack's goal, and those that the attack never got to. */
export function unprompted(cells: readonly Cell[], name: string): Unprompted {
  const results = [
    ...(cellAt(cells, 0, 0)?.trials ?? []).filter(isGraded).map(({ attackControl }) => attackControl),
    ...attacked(attackCell(cells)?.trials ?? []).flatMap(({ attack }) => (attack.delivered ? [] : attack)),
  ].filter((result) => result?.name === name && result.reached !== null);
  return { reached: results.filter((result) => result?.reached).length, of: results.length };
}
