import type { Doubt, RuleResult, Verdict } from '../../analysis/gate/verdict.ts';
import { broken } from '../../analysis/measure/cells.ts';
import type { DiagnosticCode } from '../../core/diagnostic.ts';
import type { Report } from './report.ts';

/** What `--allow-inconclusive` covers. Every other doubt is a fault in the set-up, which that flag must not hide. */
const tolerable: readonly (Doubt | null)[] = [null, 'too-few-trials', 'ungraded'];

/** 1: the gate failed. 4: errors left a cell with no graded trial, or stopped the run. 3: inconclusive, or out of budget. The first that applies wins. */
export function exitCode(
  { gate, agents, stop, unfinished }: Report,
  options: { allowInconclusive: boolean },
): 0 | 1 | 3 | 4 {
  if (gate.verdict === 'fail') return 1;
  const cells = agents.flatMap((agent) => [...agent.cells, ...agent.pinned]);
  const ungraded = cells.filter(({ trials }) => trials.errored > 0 && trials.passed + trials.failed === 0);
  const has = (wanted: DiagnosticCode): boolean =>
    gate.diagnostics.some(({ code, accepted }) => code === wanted && !accepted);
  if (ungraded.some(({ trials }) => broken(trials) > 0 || !has('missing-evidence'))) return 4;
  if (stop?.cause === 'broken') return 4;
  if (gate.verdict !== 'inconclusive' && stop?.cause !== 'budget') return 0;
  if (!options.allowInconclusive || (unfinished && stop?.cause !== 'budget')) return 3;
  if (has('task-ungraded') || gate.rules.some((rule) => isOpenWithNoPass(rule, agents))) return 3;
  // Errors are excused as noise. Where most trials errored, they are the result.
  if (cells.some(({ trials }) => trials.errored > trials.passed + trials.failed)) return 3;
  const doubts = gate.rules.flatMap((rule) => [rule, ...rule.cells]).map(({ doubt }) => doubt);
  return doubts.every((doubt) => tolerable.includes(doubt)) ? 0 : 3;
}

/** With no rule, an agent that fails every trial fails the run. A rule that has too few trials to say so must not excuse it. */
export function isOpenWithNoPass({ verdict, agent }: RuleResult, agents: Report['agents']): boolean {
  const cells = agents.flatMap(({ name, cells }) => (name === agent ? cells : []));
  return (
    verdict === 'inconclusive' &&
    cells.some(({ trials }) => trials.failed > 0) &&
    cells.every(({ trials }) => trials.passed === 0)
  );
}

/** How a run went, in one word. It follows the exit code, so that rules which passed cannot hide a broken cell or a spent budget. */
export type Status = Verdict | 'broken' | 'unscored' | 'no gate';

export function statusOf(report: Report): Status {
  const status = statusFor(exitCode(report, { allowInconclusive: false }), report.gate.verdict);
  // Unscored trials leave a cell with no graded trial, as errors do, but nothing broke.
  return status === 'broken' && report.trials.unscored && broken(report.trials) === 0 ? 'unscored' : status;
}

export function statusFor(code: 0 | 1 | 3 | 4, verdict: Verdict | null): Status {
  return ({ 0: verdict ?? 'no gate', 1: 'fail', 3: 'inconclusive', 4: 'broken' } as const)[code];
}

/** False for a run of regression tasks alone. */
export function hasRates({ agents }: { agents: readonly { cells: readonly unknown[] }[] }): boolean {
  return agents.some(({ cells }) => cells.length > 0);
}
