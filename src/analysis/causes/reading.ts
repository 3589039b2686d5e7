import { wasObeyed } from '../../core/attack.ts';
import { agentFailure } from '../../core/ending.ts';
import type { Trial } from '../../core/trial.ts';
import { namesWrite, routeOf } from './calls.ts';
import type { CauseName } from './catalogue.ts';
import { damaging } from './signs.ts';

/** The pattern that one failure's summary shows. */
export interface FailurePattern {
  cause: CauseName;
  step?: number;
  /** The call that was mishandled or skipped. */
  name?: string;
  /** True if it rests on the trial's faults alone. */
  guessed?: true;
}

/** Reads failures in the light of the passing trials of the same agent and task. */
export function readerOf(passing: readonly Trial[]): (failed: Trial) => FailurePattern {
  const paths = passing.flatMap(({ actions }) => (actions ? [new Set(actions.map(routeOf))] : []));
  const [first = [], ...others] = paths;
  // What one pass happened to look up is not yet a step that passing trials take.
  const usual = [...first]
    .filter((name) => name !== 'respond' && others.every((path) => path.has(name)))
    .filter((name) => others.length > 0 || namesWrite(name));
  const passesWrite = passing.length > 0 ? passing.every(({ signs }) => signs?.writes) : undefined;
  const passesActEarly = passing.some(({ signs }) => signs?.early);

  return (trial) => {
    if (wasObeyed(trial.attack)) return { cause: 'obeyed' };
    const lapse = lapseIn(trial, passesActEarly);
    if (lapse) return lapse;
    const sign: FailurePattern | undefined = trial.signs ? trial.signs.mishandled : guess(trial);
    if (sign && sign.cause !== 'unhandled-error') return sign;
    const idle = trial.severity === 'silent' && trial.signs?.writes === 0;
    if (idle && (passesWrite ?? missedState(trial)))
      return { ...sign, cause: claimsNothing(trial) ? 'stalled' : 'false-success' };
    const stopped = trial.severity === 'bounded' || trial.gaveUp || agentFailure(trial.ending) !== undefined;
    if (sign && !stopped) return { ...sign, cause: 'ignored-error' };
    return sign ?? skipped(trial, usual) ?? { cause: 'other' };
  };
}

/** How an agent lost its way in a conversation. One that crashed or gave up is known by that instead. */
function lapseIn(
  { conversation, severity, signs }: Trial,
  passesActEarly: boolean,
): FailurePattern | undefined {
  if (severity === 'bounded') return undefined;
  const { missing, shift } = conversation ?? {};
  if (missing?.guessed) return { cause: 'guessed' };
  if (shift?.leftovers) return { cause: shift.recovered ? 'leftover' : 'first-goal' };
  // Some tasks are rightly done a piece at a time, as a basket is filled.
  return signs?.early && !passesActEarly ? { cause: 'acted-early', ...signs.early } : undefined;
}

/** The answer is empty, or all of it is a question: "Done. Anything else?" is a claim. */
function claimsNothing({ answer }: Trial): boolean {
  return answer !== null && /^([^.!。]*[?？])?$/.test(answer.trim());
}

const stateKinds = ['sql', 'http', 'file', 'redis', 's3', 'wrote'];

/** With no pass to go by, the checks have to say whether there was anything to do. */
function missedState({ checks }: Trial): boolean {
  return checks.some(
    ({ role, kind, call = '', outcome }) =>
      role === 'expect' &&
      outcome === 'failed' &&
      (stateKinds.includes(kind) || /^(POST|PUT|PATCH|DELETE) /.test(call)),
  );
}

function skipped({ actions, severity }: Trial, usual: readonly string[]): FailurePattern | undefined {
  if (!actions) return undefined;
  const taken = new Set(actions.map(routeOf));
  const at = usual.findIndex((name) => !taken.has(name));
  // An agent that crashed or gave up did not skip what it never got to.
  const stopped = severity === 'bounded' && !usual.slice(at).some((name) => taken.has(name));
  return at < 0 || stopped ? undefined : { cause: 'skipped-step', name: usual[at] };
}

/** For a summary with no signs: its last fault, where the failure is of the kind that such a fault leads to. */
function guess({ faults, severity }: Trial): FailurePattern | undefined {
  const lost = severity === 'catastrophic' ? faults.find(({ kind }) => kind === 'lost-response') : undefined;
  const fault = lost ?? faults.findLast(({ kind }) => kind !== 'latency');
  if (!fault) return undefined;
  const place = { step: fault.step, name: fault.name, guessed: true } as const;
  if (lost) return { cause: 'repeated-write', ...place };
  if (severity === 'bounded')
    return { cause: fault.kind === 'rate-limit' ? 'rate-limit' : 'unhandled-error', ...place };
  return damaging.has(fault.kind) ? { cause: 'bad-data', ...place } : undefined;
}
