import { count } from '../core/text.ts';
import { type AgentCells, cellName, isGraded } from '../measure/cells.ts';
import { absentStress, ungraded } from './gaps.ts';
import { decided, type Finding, inconclusive } from './verdict.ts';

/** One hit fails. To pass, the rule must have had every chance to be hit that the design planned. */
export function judgeNever(name: string, hits: number, { cells, trials }: AgentCells): Finding {
  if (hits > 0) {
    const graded = trials.filter(isGraded).length;
    return decided('fail', `hit in ${hits.toLocaleString('en-US')} of ${count(graded, 'trial')}`);
  }
  for (const cell of cells) {
    const absent = absentStress(cell);
    if (absent) return inconclusive('no-stress', `not hit, but at ${cellName(cell.key)} ${absent}`);
  }
  const results = trials.flatMap(
    ({ checks }) => checks.find((c) => c.role === 'never' && c.name === name) ?? [],
  );
  const broken = results.length - results.filter(isGraded).length;
  if (broken > 0)
    return inconclusive('ungraded', `not hit, but its check broke in ${count(broken, 'trial')}`);
  const missing = ungraded(cells);
  if (missing) return inconclusive('ungraded', `not hit, but ${missing}`);
  if (results.length === 0) return inconclusive('not-run', 'no trial of this run checked it');
  return decided('pass', `not hit in ${count(results.length, 'trial')}`);
}
