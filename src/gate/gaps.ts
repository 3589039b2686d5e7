import { count, listed } from '../core/text.ts';
import { type Cell, countTrials, notRun } from '../measure/cells.ts';
import { absences, stressIn } from '../measure/stress.ts';

// What keeps a rule from passing however well the graded trials went. Each is a clause, or null if all is well.

export function ungraded(cells: readonly Cell[]): string | null {
  const counts = countTrials(cells);
  const parts = [
    counts.errored > 0 ? `${count(counts.errored, 'trial')} errored` : [],
    notRun(counts) > 0 ? `${count(notRun(counts), 'trial')} never ran` : [],
  ].flat();
  return parts.length > 0 ? listed(parts) : null;
}

export function absentStress(cell: Cell): string | null {
  const [absence] = stressIn(cell).absent;
  return absence ? absences[absence] : null;
}
