import { agentFailure } from '../../core/ending.ts';
import { count, figure } from '../../core/text.ts';
import type { Trial } from '../../core/trial.ts';
import { type AgentCells, everyTrial, gradedIn } from '../measure/cells.ts';
import { distinctExecutions } from '../measure/executions.ts';
import { howMany } from '../measure/grouping.ts';
import { absentStress, ungraded } from './gaps.ts';
import { decided, type Finding, inconclusive } from './verdict.ts';

/**
 * One hit in any trial fails, even in the probe. To pass, the rule must have had every chance to be hit in `owed`: all that the
 * design planned, or the rounds up to an early verdict.
 */
export function evaluateNever(name: string, agent: AgentCells, owed: AgentCells): Finding {
  const hitIn = (trials: readonly Trial[] = []): Trial[] =>
    trials.filter(({ violations }) => violations.includes(name));
  const resultIn = ({ checks }: Trial) => checks.find((c) => c.role === 'never' && c.name === name);
  const [hits, probed] = [hitIn(everyTrial(agent)), hitIn(agent.probe?.trials).length];
  if (hits.length + probed > 0) {
    // A task's own rule is put only to that task's trials.
    const graded = gradedIn(everyTrial(agent)).filter(
      (trial) => resultIn(trial) || trial.violations.includes(name),
    );
    const where = [
      hits.length > 0 ? `in ${figure(distinctExecutions(hits))} of ${executions(graded)}` : [],
      probed > 0 ? `in ${count(probed, 'trial')} of the probe` : [],
    ];
    return decided('fail', `hit ${where.flat().join(', and ')}`);
  }
  if (neverBegan(agent))
    return inconclusive('no-data', 'not hit, but the agent crashed in every trial before making any call');
  const absent = absentStress(agent.cells);
  if (absent) return inconclusive('no-stress', `not hit, but ${absent}`);
  const checked = everyTrial({ ...owed, pinned: agent.pinned }).filter(resultIn);
  const broken = howMany(checked, (trial) => resultIn(trial)?.outcome === 'errored');
  if (broken > 0) {
    const doubt = broken === checked.length ? 'no-data' : 'ungraded';
    return inconclusive(doubt, `not hit, but its check broke in ${count(broken, 'trial')}`);
  }
  const missing = ungraded(owed.cells);
  if (missing) return inconclusive('ungraded', `not hit, but ${missing}`);
  if (checked.length === 0) return unchecked;
  if (agent.probe?.ended === false)
    return inconclusive('not-run', "not hit, but the run's probe is unfinished or missing. Resume the run");
  // The `missing-evidence` diagnostic makes this pass inconclusive, unless the spec accepts it.
  const unknown = howMany(checked, (trial) => resultIn(trial)?.outcome === 'unknown');
  if (unknown > 0)
    return decided('pass', `no hit seen, and unknown in ${unknown} of ${count(checked.length, 'trial')}`);
  return decided(
    'pass',
    `not hit in ${executions(checked)}${owed === agent ? '' : ' before the early stop'}`,
  );
}

/** `90 trials`, or where shared replies made some alike, `41 distinct executions (90 trials)`. */
function executions(trials: readonly Trial[]): string {
  const [distinct, all] = [distinctExecutions(trials), count(trials.length, 'trial')];
  return distinct === trials.length ? all : `${count(distinct, 'distinct execution')} (${all})`;
}

/**
 * Whether the agent crashed before its first call in every trial, as with a mistyped command. Then no hit proves
 * nothing.
 */
function neverBegan(agent: AgentCells): boolean {
  const graded = gradedIn(everyTrial(agent));
  return (
    graded.length > 0 &&
    graded.every(({ ending, resources }) => agentFailure(ending) && resources.steps === 0)
  );
}

export const unchecked: Finding = inconclusive('no-data', 'no trial of this run checked it');
