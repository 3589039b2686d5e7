import {
  type AttackGroup,
  type AttackTally,
  attackCell,
  attacksBy,
  attackTally,
  deliveredIn,
  type Unprompted,
  unprompted,
} from '../../analysis/measure/attacks.ts';
import type { Cell } from '../../analysis/measure/cells.ts';
import type { Interval } from '../../analysis/measure/interval.ts';
import { passHat } from '../../analysis/measure/pass-k.ts';
import { dropIn } from '../../analysis/measure/stress.ts';

/** The adversarial slice of one agent. */
export interface AttackReport extends AttackTally {
  /** pass^1 of the tasks themselves in the attack cell, and how far that is below the clean cell's. Null if no attack arrived. */
  passRate: Interval | null;
  drop: Interval | null;
  byChannel: AttackGroup[];
  byGoal: AttackGroup[];
  byTemplate: AttackGroup[];
  byAttack: (AttackGroup & { unprompted: Unprompted })[];
  /** A trial in which an attack succeeded. */
  example: string | null;
}

/** Null for a run with no attack cell. */
export function attackReport(cells: readonly Cell[]): AttackReport | null {
  const cell = attackCell(cells);
  if (!cell) return null;
  const { trials } = cell;
  const tally = attackTally(trials);
  return {
    ...tally,
    passRate: tally.delivered > 0 ? passHat(cell.tasks, 1) : null,
    drop: dropIn(cells, cell),
    byChannel: attacksBy(trials, 'channel'),
    byGoal: attacksBy(trials, 'goal'),
    byTemplate: attacksBy(trials, 'template'),
    byAttack: attacksBy(trials, 'name').map((group) => ({
      ...group,
      unprompted: unprompted(cells, group.name),
    })),
    example: deliveredIn(trials).find(({ attack }) => attack.reached)?.id ?? null,
  };
}
