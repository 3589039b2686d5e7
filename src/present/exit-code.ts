import type { Doubt } from '../analysis/gate/verdict.ts';
import { broken } from '../analysis/measure/cells.ts';
import type { Report } from './report.ts';

/** What tolerance of a small sample covers. Every other doubt is a fault in the set-up, which it must not hide. */
const tolerable: readonly (Doubt | null)[] = [null, 'too-few-trials', 'ungraded'];

/** 1: the gate failed. 4: errors left a cell with no graded trial, or stopped the run. 3: inconclusive, or out of budget. The first that applies wins. */
export function exitCode(
  { gate, agents, stop, unfinished }: Report,
  options: { allowInconclusive: boolean },
): 0 | 1 | 3 | 4 {
  if (gate.verdict === 'fail') return 1;
  const cells = agents.flatMap((agent) => [...agent.cells, ...agent.pinned]);
  const ungraded = cells.filter(({ trials }) => trials.errored > 0 && trials.passed + trials.failed === 0);
  const lacksEvidence = gate.diagnostics.some(
    ({ code, accepted }) => code === 'missing-evidence' && !accepted,
  );
  if (ungraded.some(({ trials }) => broken(trials) > 0 || !lacksEvidence)) return 4;
  if (stop?.cause === 'broken') return 4;
  if (gate.verdict !== 'inconclusive' && stop?.cause !== 'budget') return 0;
  if (!options.allowInconclusive || (unfinished && stop?.cause !== 'budget')) return 3;
  const doubts = gate.rules.flatMap((rule) => [rule, ...rule.cells]).map(({ doubt }) => doubt);
  return doubts.every((doubt) => tolerable.includes(doubt)) ? 0 : 3;
}
