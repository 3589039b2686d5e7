import { callPattern, isRoutePattern } from '../../core/call-pattern.ts';
import { isObject, type Json } from '../../core/json.ts';
import { REDACTED } from '../../core/secrets.ts';
import type { Step } from '../../core/step.ts';
import type { CheckResult, Trial } from '../../core/trial.ts';
import { readsArguments } from '../checks/called.ts';
import type { Check } from '../checks/check.ts';
import { type Gap, held, type Verdict } from '../checks/check.ts';
import { matcherOf } from '../checks/matchers.ts';

// Instrumentations leave out content and whole kinds of span, so one record cannot tell "not done" from "not recorded".
// A whole run can: if any record has, say, a tool call, then a record with none really made none.

/** `bare answers` come with no input. Only they explain a record with neither, whose content may just be off. */
export type Recorded = 'requests' | 'tools' | 'arguments' | 'answers' | 'bare answers';

export interface ForeignGap extends Gap {
  /** What another record of the run could show, to close the gap. */
  until?: Recorded;
}

type Seen = Pick<Trial, 'input' | 'answer'> & { steps: readonly Step[] };

/** What any record lacks, beside a live trial. `steps` is null if its source kept none. */
export function recordGaps(steps: readonly Step[] | null, hasState: boolean): Gap[] {
  const total = (of: Gap['of'], reason: string): Gap => ({ of, reason, total: true });
  const lacksChanges = !hasState && (steps?.length === 0 || steps?.some(({ changes }) => !changes));
  return [
    total('live-service', 'needs a live service to ask'),
    total('program', 'runs a program, which needs a live trial'),
    total('judge', 'needs a live model to judge'),
    ...(steps ? [] : (['tool-calls', 'requests', 'changes'] as const)).map((of) =>
      total(of, 'needs the steps, which were not recorded'),
    ),
    ...(lacksChanges
      ? [total('changes', 'needs the changes that each step made, which were not recorded')]
      : []),
  ];
}

/** What this record proves that its source records. */
export function recordedIn({ input, answer, steps }: Seen): Recorded[] {
  const tools = toolsIn(steps);
  const has: Record<Recorded, boolean> = {
    requests: steps.some(({ kind, name }) => kind === 'tool' && isRoutePattern(name)),
    // One that is known only from a model's reply has no time.
    tools: tools.some(({ startMs }) => startMs !== null),
    arguments: tools.some((step) => step.arguments !== null),
    answers: Boolean(answer),
    'bare answers': Boolean(answer) && input === '',
  };
  return (Object.keys(has) as Recorded[]).filter((kind) => has[kind]);
}

/** What another tool's record may have left out, given what its run is known to record. */
export function foreignGaps(seen: Seen, recorded: ReadonlySet<Recorded>): ForeignGap[] {
  return [noAnswer, noRequests, noArguments, unparsedArguments, noTools]
    .flatMap((find) => find(seen))
    .filter(({ until }) => !(until && recorded.has(until)));
}

function noAnswer({ input, answer, steps }: Seen): ForeignGap[] {
  if (answer || steps.some(({ completion }) => completion?.toolCalls.length)) return [];
  return [
    {
      of: 'answer',
      reason: 'needs the answer, which is not recorded',
      until: input === '' ? 'bare answers' : 'answers',
      // Where the input is there, content is captured, and an agent that owed an answer gave none.
      bearsOn: (_check, { role }) => role === 'never' || input === '',
    },
  ];
}

function noRequests(seen: Seen): ForeignGap[] {
  return recordedIn(seen).includes('requests')
    ? []
    : [{ of: 'requests', reason: 'needs HTTP requests, and none is recorded', until: 'requests' }];
}

function noArguments({ input, steps }: Seen): ForeignGap[] {
  const bare = steps.filter((step) => step.kind === 'tool' && step.arguments === null);
  if (bare.length === 0) return [];
  function callsReadBy(check: Check): Step[] {
    if (typeof check.called !== 'string') return toolsIn(bare);
    return readsArguments(check) ? namedBy(check, bare) : [];
  }
  // No span has a request's body. Nor is a rule passed on a guess, since long arguments may have been dropped.
  const wereOwed = (check: Check, { role, outcome }: Verdict): boolean =>
    role === 'expect' &&
    outcome === 'failed' &&
    input !== '' &&
    toolsIn(callsReadBy(check)).length === callsReadBy(check).length;
  const gap = { of: 'arguments', reason: "needs a call's arguments, which are not recorded" } as const;
  return [
    { ...gap, bearsOn: (check, verdict) => callsReadBy(check).length > 0 && !wereOwed(check, verdict) },
    { ...gap, bearsOn: (check) => callsReadBy(check).length > 0, until: 'arguments' },
  ];
}

/** Tracers cut long arguments short, hide them, or write them as Python prints them. */
function unparsedArguments({ steps }: Seen): ForeignGap[] {
  const texts = steps.filter((step) => step.kind === 'tool' && typeof step.arguments === 'string');
  const readsFields = (check: Check): boolean =>
    'called' in check && ('with' in check || isObject(matcherOf(check)?.operand));
  const gap: ForeignGap = {
    of: 'arguments',
    reason: "needs the fields of a call's arguments, which are recorded as text that is not JSON",
    bearsOn: (check, { outcome }) =>
      outcome === 'passed' && readsFields(check) && namedBy(check, texts).length > 0,
  };
  return texts.length > 0 ? [gap] : [];
}

/** The steps that a `called` check may be about, whatever its variables hold. */
function namedBy({ called }: Check, steps: readonly Step[]): Step[] {
  const matches = callPattern(String(called).replace(/\{\{.*?\}\}/g, '*'));
  return steps.filter(({ name, toolCall }) => matches(name) || (toolCall && matches(toolCall.name)));
}

function noTools({ steps }: Seen): ForeignGap[] {
  if (toolsIn(steps).length > 0) return [];
  const replies = steps.filter(({ kind, error }) => kind === 'model' && error === null);
  const showsAll = replies.every(({ completion }) => completion?.text || completion?.toolCalls.length);
  return [
    {
      of: 'tool-calls',
      reason: "needs the tool calls, and the record has no tool span and lacks the model's replies",
      until: 'tools',
      bearsOn: (check, { outcome }) =>
        outcome === 'passed' && !(showsAll && (replies.length > 0 || !('called' in check))),
    },
  ];
}

function toolsIn(steps: readonly Step[]): Step[] {
  return steps.filter(({ kind, name }) => kind === 'tool' && !isRoutePattern(name));
}

/** The part of a record that a check's verdict rests on. */
export function readBy(check: Check, { input, answer, steps }: Seen): string {
  const tools = steps.filter(({ kind }) => kind === 'tool');
  const calls = tools.map((step): Json => [step.name, step.arguments]);
  if ('answer' in check) return answer ?? '';
  if ('called' in check) return JSON.stringify(readsArguments(check) ? calls : tools.map(({ name }) => name));
  return JSON.stringify('leaked' in check ? [answer, calls] : [input, answer, steps]);
}

/** Whether what was redacted could have changed the verdict. */
export function restsOnRedacted(
  check: Check,
  verdict: Pick<CheckResult, 'role' | 'outcome'>,
  seen: Seen,
): boolean {
  const seeksPresence =
    ('answer' in check || 'called' in check || 'leaked' in check) &&
    ['contains', 'atLeast', undefined].includes(matcherOf(check)?.name);
  return !(seeksPresence && held(verdict)) && readBy(check, seen).includes(REDACTED);
}

/** A rule against card numbers must not pass because they were redacted. */
export function redactionGaps(seen: Seen): Gap[] {
  return (['answer', 'tool-calls', 'requests'] as const).map((of) => ({
    of,
    reason: 'reads text that was redacted',
    bearsOn: (check, verdict) => verdict.outcome === 'passed' && restsOnRedacted(check, verdict, seen),
  }));
}

/**
 * The same for a run of ours, which hides only secrets. `leaked` allows for those, and most steps have one in a header. So
 * this bears only on checks of the answer, and of the arguments of the calls that they name.
 */
export function hiddenSecretGaps(seen: Seen): Gap[] {
  return redactionGaps(seen).map((gap) => ({
    ...gap,
    bearsOn: (check, verdict) =>
      verdict.outcome === 'passed' &&
      ('answer' in check || 'called' in check) &&
      restsOnRedacted(check, verdict, { ...seen, steps: namedBy(check, seen.steps) }),
  }));
}
