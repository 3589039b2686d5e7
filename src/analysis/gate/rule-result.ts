import { count } from '../../core/text.ts';
import { cellName } from '../measure/cells.ts';
import { type Rule, ruleName } from './rules.ts';
import type { Target } from './targets.ts';
import { type CellFinding, type Finding, overall, type RuleResult, type Verdict } from './verdict.ts';

interface Judged {
  target: Target;
  finding: Finding;
}

const outcomes: Record<Verdict, string> = { pass: 'met', fail: 'missed', inconclusive: 'undecided' };

/** A rule that has one finding, or with a null verdict none. */
export function wholeResult(
  rule: Rule,
  agent: string,
  finding: Omit<RuleResult, 'rule' | 'metric' | 'agent' | 'cells'>,
): RuleResult {
  return { rule: ruleName(rule), metric: rule.metric, agent, ...finding, cells: [] };
}

/** The rule's verdict is that of its worst part. */
export function resultOf(rule: Rule, agent: string, first: Judged, others: readonly Judged[]): RuleResult {
  const parts = [first, ...others];
  const byCell = rule.figure.span === 'cell';
  const verdict = overall(parts.map(({ finding }) => finding));
  const alike = parts.filter(({ finding }) => finding.verdict === verdict);
  const [{ target, finding } = first] = alike.toSorted((a, b) => tellingFirst(rule, a.finding, b.finding));
  const manyCells = byCell && new Set(parts.flatMap((part) => part.target.cells.map(cellName))).size > 1;
  const manyAttacks = parts.some((part) => part.target.attack !== target.attack);
  const place = [
    target.task === null ? [] : `task ${target.task}`,
    manyCells ? target.cells.map(cellName) : [],
    manyAttacks ? `attack ${target.attack}` : [],
  ].flat();
  const noun = rule.perTask ? (manyCells || manyAttacks ? 'case' : 'task') : manyAttacks ? 'attack' : 'cell';
  const where =
    parts.length === 1
      ? ''
      : `${outcomes[finding.verdict]} ${noun === 'task' || noun === 'attack' ? 'on' : 'in'} ${alike.length} of ${count(parts.length, noun)}, worst at ${place.join(', ')}: `;
  return {
    ...wholeResult(rule, agent, { ...finding, detail: `${where}${finding.detail}` }),
    cells: byCell
      ? parts.flatMap((part) =>
          part.target.cells.map(
            (key): CellFinding => ({
              ...key,
              task: part.target.task,
              ...(part.target.attack !== undefined && { attack: part.target.attack }),
              ...part.finding,
            }),
          ),
        )
      : [],
  };
}

/** Stress that never arrived, then parts with no figure, then the most trials needed or the worst figure. */
function tellingFirst({ figure }: Rule, a: Finding, b: Finding): number {
  const level = ({ difference, estimate }: Finding): number =>
    ((difference ?? estimate)?.value ?? 0) * (figure.better === 'higher' ? 1 : -1);
  return (
    Number(b.doubt === 'no-stress') - Number(a.doubt === 'no-stress') ||
    Number(a.estimate !== null) - Number(b.estimate !== null) ||
    (b.trialsNeeded ?? Number.MAX_VALUE) - (a.trialsNeeded ?? Number.MAX_VALUE) ||
    level(a) - level(b)
  );
}
