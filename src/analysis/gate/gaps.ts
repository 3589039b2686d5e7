import type { Design } from '../../core/run.ts';
import { count, listed } from '../../core/text.ts';
import { sameCell } from '../../core/trial.ts';
import { type AgentCells, broken, type Cell, cellName, countTrials, notRun } from '../measure/cells.ts';
import { absences, stressIn } from '../measure/stress.ts';
import type { Figure } from './figure.ts';
import type { Target } from './targets.ts';
import { type Finding, inconclusive } from './verdict.ts';

// What keeps a rule from passing however well the graded trials went. Each is null if all is well.

export function ungraded(cells: readonly Cell[]): string | null {
  const counts = countTrials(cells);
  const parts = [
    broken(counts) > 0 ? `${count(broken(counts), 'trial')} errored` : [],
    counts.unscored ? `${count(counts.unscored, 'trial')} went unscored` : [],
    notRun(counts) > 0 ? stillToRun(notRun(counts)) : [],
  ].flat();
  return parts.length > 0 ? listed(parts) : null;
}

/** Worded to be true both of a run that is under way and of one that stopped. */
export function stillToRun(trials: number): string {
  return `${count(trials, 'trial')} ${trials === 1 ? 'is' : 'are'} still to run`;
}

export function absentStress(cells: readonly Cell[]): string | null {
  for (const cell of cells) {
    const [absence] = stressIn(cell).absent;
    if (absence) return `${cells.length > 1 ? `at ${cellName(cell.key)} ` : ''}${absences[absence]}`;
  }
  return null;
}

export function fewestPlanned({ cells }: AgentCells): number {
  return (cells[0]?.tasks ?? []).reduce(
    (fewest, { planned }) => Math.min(fewest, planned || fewest),
    Infinity,
  );
}

/** Why the target has no such figure. `whose` is "the run" or "the baseline". */
export function noFigure(
  figure: Figure,
  target: Target,
  agent: AgentCells,
  design: Design,
  whose = 'the run',
): Finding | null {
  const hole = target.cells.find((key) => !agent.cells.some((cell) => sameCell(cell.key, key)));
  if (hole) {
    const detail =
      target.cells.length > 1 ? `the grid is not full: it lacks ${cellName(hole)}` : 'this cell was not run';
    return inconclusive('not-run', detail);
  }
  if (
    target.attack !== undefined &&
    !agent.cells.some(({ tasks }) => tasks.some(({ planned }) => planned > 0))
  )
    return inconclusive('not-run', `no trial of ${whose} had this attack`);
  const k = figure.k(design);
  const tooFew = k > fewestPlanned(agent);
  const lack = tooFew ? null : figure.lacks?.(agent, design);
  if (!tooFew && !lack) return null;
  const absent = absentStress(agent.cells);
  if (absent) return inconclusive('no-stress', absent);
  return lack
    ? inconclusive('no-data', whose === 'the run' ? lack : `in ${whose}, ${lack}`)
    : inconclusive('not-run', `${whose} has fewer than ${count(k, 'trial')} of each task`);
}
