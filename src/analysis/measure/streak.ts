import type { Interval } from './interval.ts';
import { passHat, type Tally } from './pass-k.ts';

/** The chance that `tasks` tasks drawn at random all pass: pass^1 to that power. */
export interface Streak extends Interval {
  tasks: number;
}

export function streak(tallies: readonly Tally[], tasks: number): Streak | null {
  const one = passHat(tallies, 1);
  return one && { tasks, value: one.value ** tasks, low: one.low ** tasks, high: one.high ** tasks };
}
