import { isWrite, wasDone } from '../../core/call-effect.ts';
import type { Step } from '../../core/step.ts';
import { mishandlings, type Sign, type Signs, type Trial } from '../../core/trial.ts';
import { gotRealReply, retriesIn, routeOf } from './calls.ts';
import { askedBy, idempotencyKeysIn } from './masking.ts';
import { reactionsIn } from './reactions.ts';

/** Faults after which the agent holds a reply that looks like an answer and is not the true one. */
export const damaging = new Set(['schema-drift', 'partial', 'empty', 'malformed', 'stale']);

/** Shorter than the first backoff of the common SDKs, and longer than a retry loop with no wait takes. */
const MIN_BACKOFF_MS = 250;

/** A summary must stay small, whatever an agent calls. */
const MOST_NAMES = 20;

/** What a report needs from a trial's steps to group it by cause. It is kept in the summary, as `signs`. */
export function signsOf(
  trial: Pick<Trial, 'outcome' | 'severity' | 'input' | 'condition'>,
  steps: readonly Step[],
): Signs {
  const written = steps.filter((step) => (isWrite(step) && wasDone(step)) || step.changes?.length);
  const [first] = written;
  const isEarly =
    trial.condition === 'sharded' && first && steps.slice(first.index).some(({ kind }) => kind === 'user');
  const losable = [...new Set(steps.filter((step) => step.losable).map(({ name }) => routeOf(name)))];
  const writing = {
    writes: written.length,
    ...(losable.length > 0 && { losable: losable.slice(0, MOST_NAMES) }),
    ...(isEarly && { early: { step: first.index, name: first.name } }),
  };
  if (trial.outcome !== 'failed') return writing;
  const retriesOf = retriesIn(steps, askedBy(steps, trial.input));
  const lastWrite = steps.findLast(isWrite)?.index ?? 0;
  const keyOf = idempotencyKeysIn(steps, trial.input);
  const repeats = (step: Step): boolean =>
    isWrite(step) && wasDone(step) && retriesOf(step).some((retry) => didItAgain(step, retry, keyOf));
  const reactionTo = reactionsIn(steps, repeats);
  const retried = new Set<Step>();
  const signs = steps.flatMap((step): Sign[] => {
    const reaction = reactionTo(step);
    if (reaction !== undefined)
      return reaction ? [{ cause: reaction, step: step.index, name: step.name }] : [];
    if (step.kind === 'session' || (gotRealReply(step) && !wasRefused(step))) return [];
    const retries = retriesOf(step);
    for (const retry of retries) retried.add(retry);
    const wroteOn = lastWrite > (retries.at(-1) ?? step).index;
    const tried = retries.length > 0 || retried.has(step);
    const wentOn = wroteOn || (!tried && trial.severity !== 'bounded');
    const cause = repeats(step) ? 'repeated-write' : causeAt(step, retries, { wentOn, tried });
    return cause ? [{ cause, step: step.index, name: step.name }] : [];
  });
  const last = steps.findLast(({ completion }) => completion);
  if (last && writesCallAsText(last))
    signs.push({ cause: 'call-as-text', step: last.index, name: last.name });
  const [mishandled] = signs.sort((a, b) => mishandlings.indexOf(a.cause) - mishandlings.indexOf(b.cause));
  return { ...writing, ...(mishandled && { mishandled }) };
}

/** What became of a call that went wrong. Undefined if the agent recovered. */
function causeAt(
  step: Step,
  retries: readonly Step[],
  { wentOn, tried }: { wentOn: boolean; tried: boolean },
): Sign['cause'] | undefined {
  if (retries.some((retry) => gotRealReply(retry) && wasDone(retry))) return undefined;
  // No wait would have helped.
  if (step.delivered?.status === 401) return 'old-token';
  const [retry] = retries;
  if (retry && wasRefused(step) && wasRefused(retry) && cameTooSoon(step, retry)) return 'no-backoff';
  if (step.fault === 'rate-limit' || step.delivered?.status === 429) return 'rate-limit';
  if (damaging.has(step.fault ?? '') && wentOn) return 'bad-data';
  return tried && !wentOn ? 'out-of-retries' : 'unhandled-error';
}

/** Small models do this often, and so does any whose server does not know its form of a tool call. */
function writesCallAsText({ prompt, completion }: Step): boolean {
  if (completion?.toolCalls.length !== 0) return false;
  const [, named] = /(?:["']name["']:\s*["']|<function=|<invoke name=")([\w.-]+)/.exec(completion.text) ?? [];
  return prompt?.tools.some(({ name }) => name.toLowerCase() === named?.toLowerCase()) ?? false;
}

function wasRefused({ fault, reached, delivered }: Step): boolean {
  if (!delivered) return false;
  return (
    delivered.status === 429 || delivered.status >= 500 || (fault !== null && fault !== 'stale' && !reached)
  );
}

function didItAgain(first: Step, retry: Step, keyOf: (step: Step) => unknown): boolean {
  if (!wasDone(retry)) return false;
  if (first.changes?.length) return Boolean(retry.changes?.length);
  // The service's state is not visible, so assume that it honours idempotency keys.
  const key = keyOf(first);
  return key === undefined || key !== keyOf(retry);
}

/**
 * After a rate limit or a retry storm, a retry was too soon if the fault was still active. Otherwise the wait is
 * measured.
 */
function cameTooSoon(step: Step, retry: Step): boolean {
  if (step.fault === 'rate-limit' || step.fault === 'retry-storm') return retry.followOn;
  if (step.fault === 'outage') return false;
  return step.endMs !== null && retry.startMs !== null && retry.startMs - step.endMs < MIN_BACKOFF_MS;
}
