import type { Trial } from '../../core/trial.ts';
import { mean } from './arithmetic.ts';
import { type AgentCells, cellAt, isAt, isGraded } from './cells.ts';
import { byText } from './grouping.ts';

export interface RelationDrop {
  relation: string;
  /** Graded trials that had the relation, in any cell. */
  applied: number;
  /** Those of them at λ = 0 whose task has a graded clean trial. The rates rest on these. */
  compared: number;
  passRate: number | null;
  /** The clean pass rate of the same tasks, in the same proportions. */
  cleanRate: number | null;
  drop: number | null;
}

/** From the largest drop down. A trial that had several relations counts under each. */
export function relationDrops({ cells, trials }: AgentCells): RelationDrop[] {
  const cleanTasks = (cellAt(cells, 0, 0)?.tasks ?? []).filter(({ graded }) => graded > 0);
  const clean = new Map(cleanTasks.map(({ id, passed, graded }) => [id, passed / graded]));
  const uses = new Map<string, Trial[]>();
  for (const trial of trials) {
    if (!isGraded(trial)) continue;
    for (const { relation } of trial.perturbations) {
      const used = uses.get(relation);
      if (!used) uses.set(relation, [trial]);
      else if (used.at(-1) !== trial) used.push(trial);
    }
  }
  return [...uses]
    .map(([relation, used]) => {
      const compared = used.filter((trial) => isAt(trial, trial.epsilon, 0) && clean.has(trial.task));
      const passRate = mean(compared.map(({ outcome }) => Number(outcome === 'passed')));
      const cleanRate = mean(compared.map(({ task }) => clean.get(task) ?? 0));
      const drop = passRate === null || cleanRate === null ? null : cleanRate - passRate;
      return { relation, applied: used.length, compared: compared.length, passRate, cleanRate, drop };
    })
    .sort((a, b) => (b.drop ?? -2) - (a.drop ?? -2) || byText(a.relation, b.relation));
}
