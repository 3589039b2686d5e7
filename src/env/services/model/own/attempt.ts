import { type HttpRequest, isSuccess } from '../../../../core/call.ts';
import { messageOf } from '../../../../core/errors.ts';
import { header } from '../../../../core/headers.ts';
import type { Completion } from '../../../../core/model.ts';
import type { Endpoint } from '../../../../core/service.ts';
import type { HeaderList } from '../../../../core/step.ts';
import { clipped } from '../../../../core/text.ts';
import { pause, within } from '../../../../core/time.ts';
import { wholeBody } from '../../../../gateway/protocols/content.ts';

/** `status` is null where no whole reply came. */
type Failure = { problem: string; status: number | null; waitMs?: number };

const mostAttempts = 4;
const firstWaitMs = 500;
const longestWaitMs = 60_000;

/** Sends a request until it is answered, or refused in a way that waiting will not mend. */
export async function persist(
  endpoint: Endpoint,
  request: HttpRequest,
  timeoutMs: number,
  signal: AbortSignal,
): Promise<Completion | Failure> {
  for (let attempts = 1; ; attempts++) {
    const cancel = new AbortController();
    const sending = attempt(endpoint, request, cancel.signal).catch(
      (error: unknown): Failure => ({ problem: `could not be reached: ${messageOf(error)}`, status: null }),
    );
    const result = (await within(sending, timeoutMs, signal))?.value ?? {
      problem: `gave no reply in ${timeoutMs / 1000}s. If it is only slow, raise its "timeout".`,
      status: null,
    };
    cancel.abort();
    if (!('problem' in result) || !mayPass(result) || attempts === mostAttempts) return result;
    await pause(Math.min(result.waitMs ?? firstWaitMs * 2 ** (attempts - 1), longestWaitMs), signal);
    if (signal.aborted) return result;
  }
}

async function attempt(
  endpoint: Endpoint,
  request: HttpRequest,
  signal: AbortSignal,
): Promise<Completion | Failure> {
  const protocol = endpoint.protocolFor(request);
  const meaning = protocol.read(request);
  const call = { ...meaning, service: 'models', request, protocol, nth: () => 1, signal };
  const reply = await endpoint.send(call, signal);
  const text = (await wholeBody(reply))?.toString();
  if (text === undefined) return { problem: 'broke off its reply', status: null };
  const completion = isSuccess(reply) ? protocol.completion?.(text, reply.headers) : undefined;
  if (!completion || !meaning.prompt) {
    const problem = `answered ${reply.status} with no completion: ${clipped(text.trim(), 500)}`;
    return { problem, status: reply.status, waitMs: retryAfterMs(reply.headers) };
  }
  const usd = endpoint.price?.(meaning.prompt, completion) ?? completion.usage.usd;
  return { ...completion, usage: { ...completion.usage, usd } };
}

function mayPass({ status }: Failure): boolean {
  return status === null || status === 408 || status === 429 || status >= 500;
}

function retryAfterMs(headers: HeaderList): number | undefined {
  const seconds = Number.parseFloat(header(headers, 'retry-after') ?? '');
  return seconds >= 0 ? seconds * 1000 : undefined;
}
