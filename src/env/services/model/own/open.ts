import { type HttpRequest, isSuccess } from '../../../../core/call.ts';
import { InputError, messageOf, type Place, type SpecPath } from '../../../../core/errors.ts';
import { header } from '../../../../core/headers.ts';
import { isObject, type Json, parseJson } from '../../../../core/json.ts';
import type { Completion } from '../../../../core/model.ts';
import { type Model, ModelError, type ModelRole, type Models } from '../../../../core/own-model.ts';
import type { Endpoint } from '../../../../core/service.ts';
import type { HeaderList } from '../../../../core/step.ts';
import { expand, type Scope } from '../../../../core/template.ts';
import { clipped } from '../../../../core/text.ts';
import { milliseconds, pause, within } from '../../../../core/time.ts';
import { wholeBody } from '../../../../gateway/protocols/content.ts';
import { providerFor } from '../providers.ts';
import { scriptedModel } from '../script.ts';
import { upstreamModel } from '../upstream.ts';
import { byRole, type ModelsOptions, type OwnModelOptions } from './options.ts';
import { requestsFor } from './request.ts';

/** These models belong to no trial, so their settings can read only the environment. */
const scope: Scope = { values: {}, references: {} };

/** A script costs nothing. Left unknown, its cost would stop a run that has a budget in dollars. */
const free = { '*': { input: 0, output: 0 } };

/** A wrong key, no credit, or a wrong address or name. */
const fatalStatuses = [401, 402, 404];
/** The request's form was refused, and a plainer one may do. */
const malformed = [400, 422];

/** The spec's `models`, ready to be asked. They hold nothing open, so there is nothing to close. */
export async function openModels(
  options: ModelsOptions | undefined,
  specDir: string,
  placeOf: (path: SpecPath) => Place,
): Promise<Models> {
  const models: Models = {};
  for (const [role, own] of byRole(options)) {
    models[role] = await openModel(role, own, specDir).catch((error: unknown) => {
      throw new InputError(`the ${role} model: ${messageOf(error)}`, placeOf(['models', role]));
    });
  }
  return models;
}

async function openModel(role: ModelRole, options: OwnModelOptions, specDir: string): Promise<Model> {
  const { script, upstream = '', settings, timeout = '2m' } = options;
  const name = options.model ? expand(options.model, scope) : (script ?? '');
  const address = expand(upstream, scope);
  if (!script && !URL.canParse(address)) throw new Error('"upstream" is not an address.');
  const provider = providerFor({ ...options, upstream: address });
  const start = await (script
    ? scriptedModel(script, { ...free, ...options.prices }, { specDir })
    : upstreamModel(upstream, options));

  return {
    name,
    async ask(question) {
      const { endpoint, stop } = await start({ scope, random: question.random });
      const requests = requestsFor(question, provider, name, settings).slice(0, script ? 1 : undefined);
      let refusal = new ModelError(`the ${role} model could not be asked`);
      try {
        for (const request of requests) {
          const result = await sendWithRetries(endpoint, request, milliseconds(timeout), question.signal);
          if ('usage' in result) {
            const { text, usage } = result;
            return question.schema
              ? { text, data: jsonInText(text), usage }
              : { text: withoutThinking(text), usage };
          }
          refusal = new ModelError(
            `the ${role} model ${result.problem}`,
            fatalStatuses.includes(result.status ?? 0),
          );
          if (!malformed.includes(result.status ?? 0)) break;
        }
        throw refusal;
      } finally {
        await stop();
      }
    },
  };
}

/** `status` is null where no whole reply came. */
type Failure = { problem: string; status: number | null; waitMs?: number };

const mostAttempts = 4;
const firstWaitMs = 500;
const longestWaitMs = 60_000;

/** Sends a request until it is answered, or refused in a way that waiting will not mend. */
async function sendWithRetries(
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
    if (!('problem' in result) || !isRetryable(result) || attempts === mostAttempts) return result;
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

function isRetryable({ status }: Failure): boolean {
  return status === null || status === 408 || status === 429 || status >= 500;
}

function retryAfterMs(headers: HeaderList): number | undefined {
  const seconds = Number.parseFloat(header(headers, 'retry-after') ?? '');
  return seconds >= 0 ? seconds * 1000 : undefined;
}

/** Each try reads on to the end, so a long reply of nothing but braces needs a limit. */
const mostTries = 50;

/** The JSON that a model meant as its reply: all of it, or else its last whole object, past any thinking, prose or fence. */
export function jsonInText(reply: string): Json | undefined {
  const whole = parseJson(reply);
  if (whole !== undefined) return whole;
  const text = withoutThinking(reply);
  let found: Json | undefined;
  let start = text.indexOf('{');
  for (let tries = 0; start >= 0 && tries < mostTries; tries++) {
    const end = closingOf(text, start);
    // What lies inside an object that was cut off is a part of the reply, and must not pass for the whole.
    if (end === undefined && /^\{\s*"/.test(text.slice(start))) return undefined;
    const value = end === undefined ? undefined : parseJson(text.slice(start, end));
    if (isObject(value)) found = value;
    start = text.indexOf('{', end ?? start + 1);
  }
  return found;
}

/** Open models served with no parser for it leave their reasoning in the text, at times with no opening tag. */
function withoutThinking(text: string): string {
  return text
    .replace(/^.*<\/think>/s, '')
    .replace(/^\s*<think>.*/s, '')
    .trim();
}

function closingOf(text: string, start: number): number | undefined {
  let depth = 0;
  for (const { 0: token, index } of text.slice(start).matchAll(/"(?:[^"\\]|\\.)*"|[{}]/gs)) {
    if (token === '{') depth++;
    if (token === '}' && --depth === 0) return start + index + 1;
  }
  return undefined;
}
