import type { Doubt } from '../gate/verdict.ts';
import type { Report } from './report.ts';

/** Faults in the set-up, which no number of trials would mend and tolerance of a small sample must not hide. */
const neverAllowed: readonly (Doubt | null)[] = ['no-stress', 'no-data', 'nothing-shared'];

/** 1: the gate failed. 4: errors left a cell with no graded trial, or stopped the run. 3: inconclusive, or out of budget. The first that applies wins. */
export function exitCode(
  { gate, agents, stop }: Report,
  options: { allowInconclusive: boolean },
): 0 | 1 | 3 | 4 {
  if (gate.verdict === 'fail') return 1;
  const cells = agents.flatMap((agent) => agent.cells);
  if (cells.some(({ trials }) => trials.errored > 0 && trials.passed + trials.failed === 0)) return 4;
  if (stop?.cause === 'broken') return 4;
  if (gate.verdict !== 'inconclusive' && stop?.cause !== 'budget') return 0;
  const doubts = gate.rules.flatMap((rule) => [rule, ...rule.cells]).map(({ doubt }) => doubt);
  return options.allowInconclusive && !doubts.some((doubt) => neverAllowed.includes(doubt)) ? 0 : 3;
}
