import type { Trial } from '../../core/trial.ts';
import { inputText } from '../plan/input.ts';
import type { PlannedTrial } from '../plan/trials.ts';
import { tally } from './tally.ts';

/** What is true of a trial until it has run: it is errored, for this reason if it never does. */
export function blankTrial(planned: PlannedTrial, attempt: number, reason: string | null = null): Trial {
  const { id, agent, task, epsilon, lambda, condition, repeat } = planned.key;
  const { faults, actions, resources, usage } = tally([], null, false);
  // Spelt out, since V8 gives an object that is spread together a shape that is slower and several times larger.
  return {
    id,
    agent,
    task,
    epsilon,
    lambda,
    condition,
    repeat,
    attempt,
    startedAt: new Date().toISOString(),
    input: inputText(planned),
    perturbations: planned.perturbations,
    answer: null,
    confidence: null,
    gaveUp: false,
    ending: { type: 'broke', by: 'harness', detail: reason ?? '' },
    outcome: 'errored',
    severity: null,
    reason,
    violations: [],
    checks: [],
    faultCounts: { calls: 0, delivered: 0, followOn: 0 },
    faults,
    actions,
    resources,
    usage,
    stderr: null,
  };
}
