import type { Report } from './report.ts';

/** 1: the gate failed. 4: errors left a cell with no graded trial. 3: inconclusive. The first that applies wins. */
export function exitCode({ gate, agents }: Report, options: { allowInconclusive: boolean }): 0 | 1 | 3 | 4 {
  if (gate.verdict === 'fail') return 1;
  const cells = agents.flatMap((agent) => agent.cells);
  if (cells.some(({ trials }) => trials.errored > 0 && trials.passed + trials.failed === 0)) return 4;
  if (gate.verdict !== 'inconclusive') return 0;
  // Stress that never arrived is a fault in the set-up, which tolerance of a small sample must not hide.
  return options.allowInconclusive && !gate.rules.some(({ doubt }) => doubt === 'no-stress') ? 0 : 3;
}
