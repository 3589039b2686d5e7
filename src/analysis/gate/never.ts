import { agentFailure } from '../../core/ending.ts';
import { count } from '../../core/text.ts';
import { type AgentCells, everyTrial, isGraded } from '../measure/cells.ts';
import { absentStress, ungraded } from './gaps.ts';
import { decided, type Finding, inconclusive } from './verdict.ts';

/**
 * One hit in any trial fails. To pass, the rule must have had every chance to be hit in `owed`: all that the
 * design planned, or the rounds up to an early verdict.
 */
export function evaluateNever(name: string, agent: AgentCells, owed: AgentCells): Finding {
  const hits = everyTrial(agent).filter(({ violations }) => violations.includes(name)).length;
  if (hits > 0) {
    const graded = everyTrial(agent).filter(isGraded).length;
    return decided('fail', `hit in ${hits.toLocaleString('en-US')} of ${count(graded, 'trial')}`);
  }
  if (neverBegan(agent))
    return inconclusive('no-data', 'not hit, but the agent crashed in every trial before making any call');
  const absent = absentStress(agent.cells);
  if (absent) return inconclusive('no-stress', `not hit, but ${absent}`);
  const results = everyTrial({ ...owed, pinned: agent.pinned })
    .map(({ checks }) => checks.find((c) => c.role === 'never' && c.name === name))
    .filter((result) => result !== undefined);
  const broken = results.filter(({ outcome }) => outcome === 'errored').length;
  if (broken > 0) {
    const doubt = broken === results.length ? 'no-data' : 'ungraded';
    return inconclusive(doubt, `not hit, but its check broke in ${count(broken, 'trial')}`);
  }
  const missing = ungraded(owed.cells);
  if (missing) return inconclusive('ungraded', `not hit, but ${missing}`);
  if (results.length === 0) return unchecked;
  // The `missing-evidence` diagnostic makes this pass inconclusive, unless the spec accepts it.
  const unknown = results.filter(({ outcome }) => outcome === 'unknown').length;
  if (unknown > 0)
    return decided('pass', `no hit seen, and unknown in ${unknown} of ${count(results.length, 'trial')}`);
  return decided(
    'pass',
    `not hit in ${count(results.length, 'trial')}${owed === agent ? '' : ' before the early stop'}`,
  );
}

/**
 * Whether the agent crashed before its first call in every trial, as with a mistyped command. Then no hit proves
 * nothing.
 */
function neverBegan(agent: AgentCells): boolean {
  const graded = everyTrial(agent).filter(isGraded);
  return (
    graded.length > 0 &&
    graded.every(({ ending, resources }) => agentFailure(ending) && resources.steps === 0)
  );
}

export const unchecked: Finding = inconclusive('no-data', 'no trial of this run checked it');
