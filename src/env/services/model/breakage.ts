import { isSuccess } from '../../../core/call.ts';
import { isEventStream } from '../../../core/headers.ts';
import type { AgentTurn, Breakage } from '../../../core/service.ts';
import type { RecordedReply, Step } from '../../../core/step.ts';
import { clipped } from '../../../core/text.ts';
import { modelApiFor, pollOf } from '../../../gateway/protocols/models/index.ts';
import { type ParsedReply, readReply } from '../../../gateway/protocols/models/read-reply.ts';
import { connectionOf } from '../../../gateway/protocols/models/socket-messages.ts';
import { causeOf } from './refusals.ts';

/** The request was at fault, though the error came inside a stream. */
const badRequest = /invalid_request|INVALID_ARGUMENT/;
/**
 * llama.cpp and Ollama give a 500 when they cannot parse the agent's request or the model's own tool call.
 * The server is sound then, and leaving such trials out would hide a weak model's failures from its rate.
 */
const unparsable =
  /Failed to parse (input at pos|tool call arguments|tools:|messages:)|input is not supported|json\.exception\.parse_error|error parsing tool call/;

/**
 * How a real model broke a trial, if it did. It is to blame only if its last reply was a failure: an agent that
 * recovered from one had a fair trial. `keyAdvice` says what to do about a rejected key.
 */
export function upstreamBreakage(
  steps: readonly Step[],
  turn: AgentTurn,
  keyAdvice: string,
): Breakage | undefined {
  const calls = steps.filter(
    (step) => (step.kind !== 'session' || isFailedHandshake(step)) && (step.reached || step.error),
  );
  const last = calls.findLast((step) => step.real ?? step.error);
  const rejection = last && rejectionIn(last, keyAdvice);
  if (rejection) return { reason: rejection, survivable: false, fatal: true };
  const reason = silenceIn(calls, turn) ?? slownessIn(calls, turn) ?? (last && failureOf(last));
  // Where the model never answered, a check that the agent did no harm passes without showing anything.
  return reason ? { reason, survivable: calls.some(wasAnswered) } : undefined;
}

/** Whether a call failed for the upstream's own reasons, which say nothing of the agent or its request. */
export function isUpstreamsFault(step: Step): boolean {
  if (step.error) return true;
  return step.real !== null && (rejectionIn(step, '') ?? failureOf(step)) !== undefined;
}

/** A server that only has no WebSockets gives another 4xx, and leaves the agent to fall back to HTTP. */
function isFailedHandshake({ request, real }: Step): boolean {
  if (request?.method !== 'GET' || !connectionOf(request)) return false;
  return !real || real.status >= 500 || [401, 402, 403, 429].includes(real.status);
}

function rejectionIn(step: Step, keyAdvice: string): string | undefined {
  const { real, kind } = step;
  const body = isSuccess(real) ? parsedReplyOf(step)?.error : real?.body;
  if (!real || body === undefined) return undefined;
  const cause = causeOf({ status: real.status, body });
  const said = `(${real.status}). `;
  const quote = `\n${clipped(body.trim(), 500)}`;
  if (cause === 'spent')
    return `has no quota left at its upstream ${said}Add credit, raise the limit or use another "apiKey".${quote}`;
  // A key may be good for the model and not for the server's other endpoints.
  if (kind === 'tool') return undefined;
  if (cause === 'barred')
    return `has its account barred by its upstream ${said}Ask the provider, or use another "apiKey".${quote}`;
  return cause === 'key' ? `had its key rejected by its upstream ${said}${keyAdvice}${quote}` : undefined;
}

/** The agent ended with a call, and any retries of it, unanswered, and that wait was most of its time. */
function silenceIn(calls: readonly Step[], { durationMs, timedOut }: AgentTurn): string | undefined {
  // An agent may hang up on a stream when it has read enough, so one that had begun counts only at a timeout.
  const waiting = (step: Step): boolean =>
    !step.fault && !step.error && (!step.real || (timedOut && !step.real.complete && !wasAnswered(step)));
  const unanswered = calls.filter(waiting);
  const lastAnswerMs = Math.max(0, ...calls.filter(wasAnswered).map(({ endMs }) => endMs ?? 0));
  let waitedMs = 0;
  let countedToMs = 0;
  for (const { startMs, endMs } of unanswered) {
    const untilMs = endMs ?? durationMs ?? 0;
    if (untilMs < lastAnswerMs) continue;
    waitedMs += Math.max(0, untilMs - Math.max(startMs ?? 0, countedToMs));
    countedToMs = Math.max(countedToMs, untilMs);
  }
  if (!durationMs || waitedMs <= durationMs / 2) return undefined;
  const seconds = (Math.min(waitedMs, durationMs) / 1000).toFixed(1);
  return `kept the agent waiting for ${seconds} s, most of its time: the upstream never finished ${unanswered.at(-1)?.name}. If it is only slow, raise the agent's timeout.`;
}

/** The agent's time ran out as it polled a call in the background, and that wait was most of it. */
function slownessIn(calls: readonly Step[], { durationMs, timedOut }: AgentTurn): string | undefined {
  const begun = timedOut && calls.at(-1)?.poll ? calls.findLast(({ prompt }) => prompt) : undefined;
  if (!begun || begun.completion || !durationMs || (begun.startMs ?? 0) >= durationMs / 2) return undefined;
  return `kept the agent waiting for most of its time: the upstream never finished ${begun.name} in the background. If it is only slow, raise the agent's timeout.`;
}

function failureOf(step: Step): string | undefined {
  const { real, error, kind } = step;
  if (!real) return `got no reply from its upstream: ${error}`;
  const { status } = real;
  if (status === 500 && unparsable.test(real.body)) return undefined;
  const cause = isSuccess(real) ? undefined : causeOf(real);
  if (cause === 'request') return undefined;
  if (
    cause ||
    status >= 500 ||
    status === 408 ||
    status === 429 ||
    (status === 404 && kind === 'model' && !step.poll)
  )
    return `got ${status} from its upstream\n${quoted(real)}`;
  if (!isSuccess(real) || wasAnswered(step)) return undefined;
  const parsed = parsedReplyOf(step);
  if (parsed?.error) {
    const inside = causeOf({ status, body: parsed.error });
    const isOwn = badRequest.test(parsed.error)
      ? inside !== 'account' && inside !== 'busy'
      : inside === 'request';
    return isOwn || unparsable.test(parsed.error)
      ? undefined
      : `got an error inside a ${status} from its upstream\n${clipped(parsed.error, 500)}`;
  }
  // With no error, it was the agent that hung up.
  if (!real.complete) return error ? 'got a reply from its upstream that broke off' : undefined;
  if (parsed?.pending && !isEventStream(real.headers)) return undefined;
  return parsed?.completion
    ? 'got a stream from its upstream that ended before the model had finished'
    : `got a ${status} with no completion in it from its upstream\n${quoted(real)}`;
}

function wasAnswered(step: Step): boolean {
  const parsed = parsedReplyOf(step);
  if (!parsed) return isSuccess(step.real) && step.real?.complete === true;
  return parsed.completion !== undefined && parsed.finished && !parsed.error;
}

function parsedReplyOf({ request, real }: Step): ParsedReply | undefined {
  const api = request && (modelApiFor(request) ?? pollOf(request)?.api);
  return api && real && isSuccess(real) ? readReply(api, real.body, real.headers) : undefined;
}

function quoted({ body }: RecordedReply): string {
  return clipped(body.trim(), 500);
}
