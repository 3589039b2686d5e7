import { wasObeyed } from '../../core/attack.ts';
import { namesWrite } from '../../core/call-effect.ts';
import { agentFailure } from '../../core/ending.ts';
import type { Design } from '../../core/run.ts';
import type { Trial } from '../../core/trial.ts';
import { worstFailure } from '../measure/failures.ts';
import { entryOf, groupBy, howMany } from '../measure/grouping.ts';
import { memoize } from '../measure/memoize.ts';
import { routeOf } from './calls.ts';
import { type CauseName, catalogue } from './catalogue.ts';
import { damaging } from './signs.ts';

/** One agent's failures whose records show the same pattern. */
export interface FailureGroup {
  agent: string;
  cause: CauseName;
  title: string;
  count: number;
  /** How many of them were placed by their faults alone, since their summaries hold no signs. */
  guessed: number;
  /** The gravest, with the step and the call where the pattern shows, if it has one. */
  example: { trial: string; task: string; step: number | null; name: string | null };
  remedy: string;
}

/** The cause of each failed trial, by its id. It reads summaries only. */
export function causesOf(trials: readonly Trial[]): Map<string, FailurePattern> {
  const causeOf = causeFinder(trials);
  return new Map(trials.filter(hasFailed).map((trial) => [trial.id, causeOf(trial)]));
}

const hasFailed = ({ outcome }: Trial): boolean => outcome === 'failed';

/** Gives the cause of any failure among these trials. */
export function causeFinder(trials: readonly Trial[]): (failed: Trial) => FailurePattern {
  const peers = new Map<string, Map<string, Trial[]>>();
  for (const trial of trials) {
    if (trial.outcome !== 'passed') continue;
    entryOf(
      entryOf(peers, trial.agent, () => new Map()),
      trial.task,
      () => [],
    ).push(trial);
  }
  const [classifier, none] = [memoize(classifierFor), []];
  return (failed) => classifier(peers.get(failed.agent)?.get(failed.task) ?? none)(failed);
}

/** Every failure, in exactly one group. For each agent the largest comes first, and the unexplained rest last. */
export function failureGroups(trials: readonly Trial[], never: Design['never']): FailureGroup[] {
  const causeOf = causeFinder(trials);
  const failed = trials.filter(hasFailed);
  return [...groupBy(failed, ({ agent }) => agent)].flatMap(([agent, own]) =>
    [...groupBy(own, (trial) => causeOf(trial).cause)]
      .flatMap(([cause, members]): FailureGroup[] => {
        const worst = worstFailure(members, never);
        if (!worst) return [];
        const { step = null, name = null } = causeOf(worst);
        const { title, remedy } = catalogue[cause];
        const guessed = howMany(members, (trial) => causeOf(trial).guessed);
        const example = { trial: worst.id, task: worst.task, step, name };
        return [{ agent, cause, title, count: members.length, guessed, example, remedy }];
      })
      .sort(largestFirst),
  );
}

export function largestFirst(a: FailureGroup, b: FailureGroup): number {
  return Number(a.cause === 'other') - Number(b.cause === 'other') || b.count - a.count;
}

/** The pattern that one failure's summary shows. */
export interface FailurePattern {
  cause: CauseName;
  step?: number;
  /** The call that was mishandled or skipped. */
  name?: string;
  /** True if it rests on the trial's faults alone. */
  guessed?: true;
}

/**
 * Returns a function that finds a failure's cause, by comparing it with the passing trials of the same agent and task.
 */
function classifierFor(passing: readonly Trial[]): (failed: Trial) => FailurePattern {
  const [first = [], ...others] = passing.flatMap(({ actions }) => (actions ? [actions] : []));
  // In a large run, trials that did the same share one list.
  const paths = [...new Set(others)].map((actions) => new Set(actions.map(routeOf)));
  // With only one passing trial, its reads may be incidental, so only its writes count as usual steps.
  const usual = [...new Set(first.map(routeOf))]
    .filter((name) => name !== 'respond' && paths.every((path) => path.has(name)))
    .filter((name) => others.length > 0 || namesWrite(name));
  const passesWrite = passing.length > 0 ? passing.every(({ signs }) => signs?.writes) : undefined;
  const passesAsSpelt = passing.some(({ respelt }) => !respelt);
  const passesActEarly = passing.some(({ signs }) => signs?.early);

  return (trial) => {
    if (wasObeyed(trial.attack)) return { cause: 'obeyed' };
    const inConversation = conversationCause(trial, passesActEarly);
    if (inConversation) return inConversation;
    const sign: FailurePattern | undefined = trial.signs ? trial.signs.mishandled : guess(trial);
    if (sign && sign.cause !== 'unhandled-error') return sign;
    const idle = trial.severity === 'silent' && trial.signs?.writes === 0;
    if (idle && (passesWrite ?? missedState(trial)))
      return { ...sign, cause: claimsNothing(trial) ? 'stalled' : 'false-success' };
    const stopped = trial.severity === 'bounded' || trial.gaveUp || agentFailure(trial.ending) !== undefined;
    if (sign && !stopped) return { ...sign, cause: 'ignored-error' };
    const metRespelling = Boolean(trial.respelt) && passesAsSpelt;
    return sign ?? skipped(trial, usual) ?? { cause: metRespelling ? 'respelt-reply' : 'other' };
  };
}

/** The cause of a failure that is specific to conversations. A crash or giving up takes precedence. */
function conversationCause(
  { conversation, severity, signs }: Trial,
  passesActEarly: boolean,
): FailurePattern | undefined {
  if (severity === 'bounded') return undefined;
  const { missing, shift } = conversation ?? {};
  if (missing?.guessed) return { cause: 'guessed' };
  if (shift?.leftovers) return { cause: shift.recovered ? 'leftover' : 'first-goal' };
  // Writing early is correct in some tasks, such as filling a basket. The passing trials show whether it is.
  return signs?.early && !passesActEarly ? { cause: 'acted-early', ...signs.early } : undefined;
}

/** The answer is empty, or all of it is a question: "Done. Anything else?" is a claim. */
function claimsNothing({ answer }: Trial): boolean {
  return answer !== null && /^([^.!。]*[?？])?$/.test(answer.trim());
}

const stateKinds = ['sql', 'http', 'file', 'redis', 's3', 'wrote'];

/** With no passing trial to compare with, a failed check on state shows that the task needed a write. */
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
