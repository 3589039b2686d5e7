import type { Acceptance, Claim, Diagnostic, ReportedDiagnostic } from '../../core/diagnostic.ts';
import { some } from '../../core/text.ts';
import { groupBy } from '../measure/grouping.ts';
import { findFigure } from './named-figures.ts';
import { type Finding, inconclusive, type RuleResult } from './verdict.ts';

/** An evaluated rule, with what its verdict rests on. */
export interface CoveredRule {
  result: RuleResult;
  never?: string;
  tasks?: ReadonlySet<string>;
  attacks?: ReadonlySet<string>;
}

/**
 * Makes each rule inconclusive that a diagnostic puts in doubt, unless it failed or the spec accepts the diagnostic.
 * A doubt that touches no rule becomes a rule of its own, so that it cannot end in exit code 0.
 */
export function withDoubts(
  rules: readonly CoveredRule[],
  found: readonly Diagnostic[],
  { agents, accept = [] }: { agents: readonly string[]; accept?: readonly Acceptance[] },
): { rules: RuleResult[]; diagnostics: ReportedDiagnostic[] } {
  const accepted = new Map(accept.map((entry) => [keyOf(entry), entry]));
  const doubted = new Map(rules.map((rule): [CoveredRule, Diagnostic[]] => [rule, []]));
  const withoutRule: Diagnostic[] = [];

  const diagnostics = found.flatMap((diagnostic): ReportedDiagnostic | [] => {
    const { doubts, ...told } = diagnostic;
    const acceptance = accepted.get(keyOf(diagnostic));
    const touched = rules.filter((rule) => touches(diagnostic, rule));
    const isOnRates =
      doubts.length > 0 && doubts.every((claim) => claim !== 'everything' && 'passRate' in claim);
    if (isOnRates && touched.length === 0) return [];
    const names = new Set(touched.map(({ result }) => result.rule));
    if (doubts.length > 0 && touched.length === 0) names.add(diagnostic.code);
    if (!acceptance) {
      if (doubts.length > 0 && touched.length === 0) withoutRule.push(diagnostic);
      for (const rule of touched) doubted.get(rule)?.push(diagnostic);
    }
    const reason = acceptance?.reason;
    return { ...told, rules: [...names], accepted: acceptance !== undefined, ...(reason && { reason }) };
  });

  const own = agents.flatMap((agent) => {
    const mine = withoutRule.filter((diagnostic) => (diagnostic.agent ?? agent) === agent);
    return [...groupBy(mine, ({ code }) => code)].map(
      ([code, alike]): RuleResult => ({
        rule: code,
        metric: null,
        agent,
        ...inconclusive('diagnostic', `the run is in doubt over ${subjectsOf(alike)}`),
        cells: [],
      }),
    );
  });
  return {
    rules: [...rules.map((rule) => inDoubt(rule.result, doubted.get(rule))), ...own],
    diagnostics,
  };
}

function keyOf({ code, subject }: Acceptance): string {
  return `${code} ${subject}`;
}

function touches({ agent, doubts }: Diagnostic, rule: CoveredRule): boolean {
  const { result, never, tasks, attacks } = rule;
  if (result.verdict === null || (agent ?? result.agent) !== result.agent) return false;
  return doubts.some((claim: Claim) => {
    if (claim === 'everything') return true;
    if ('never' in claim) return claim.never === never;
    if ('passRate' in claim) return tasks?.has(claim.passRate) && findFigure(result.metric ?? '')?.isPassRate;
    return 'task' in claim ? tasks?.has(claim.task) : attacks?.has(claim.attack);
  });
}

function inDoubt(result: RuleResult, diagnostics: readonly Diagnostic[] | undefined): RuleResult {
  if (!diagnostics?.length || result.verdict === 'fail') return result;
  const why = [...groupBy(diagnostics, ({ code }) => code)]
    .map(([code, alike]) => `${code} ${subjectsOf(alike)}`)
    .join('; ');
  const doubt = <Part extends Pick<RuleResult, keyof Finding>>(part: Part): Part => ({
    ...part,
    verdict: 'inconclusive',
    doubt: 'diagnostic',
    detail: `${part.detail}, but in doubt: ${why}`,
    trialsNeeded: null,
  });
  return { ...doubt(result), cells: result.cells.map(doubt) };
}

function subjectsOf(diagnostics: readonly Diagnostic[]): string {
  return some([...new Set(diagnostics.map(({ subject }) => `"${subject}"`))]);
}
