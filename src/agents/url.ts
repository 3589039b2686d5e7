import { z } from 'zod';
import { messageOf } from '../core/errors.ts';
import { header, isEventStream } from '../core/headers.ts';
import { asText, isObject } from '../core/json.ts';
import { jsonSchema, textMapSchema } from '../core/schemas.ts';
import { lookUp, type Scope, tokenize } from '../core/template.ts';
import { clipped } from '../core/text.ts';
import { within } from '../core/time.ts';
import { expandAll } from '../env/sandbox/command-line.ts';
import {
  type Agent,
  type AgentKind,
  type AgentResult,
  leftoverGraceMs,
  type SlotContext,
  type TurnContext,
} from './agent-kind.ts';
import { outputSchema, readOutput } from './output.ts';
import { saidSoFar } from './stream.ts';
import { addsInput, bodyOf, chatText, type Delivery, type Posting, post } from './url-request.ts';

const options = {
  url: z
    .string()
    .regex(/^(https?:\/\/[^\s/]|\$\{)/, 'must be an address that starts with http:// or https://.')
    .describe(
      'An agent that is already being served. Each turn is one POST, which is never repeated or redirected.',
    ),
  headers: textMapSchema.optional().describe('Headers for the POST to "url".'),
  body: jsonSchema
    .optional()
    .describe(
      'The body of the POST. Text is sent as it is, and anything else as JSON. The default has "input", and in a conversation also "messages".',
    ),
  preset: z
    .enum(['openai-chat'])
    .optional()
    .describe('For a "url" that speaks Chat Completions. "body" then adds fields, such as "model".'),
  output: outputSchema.optional(),
};

type Options = z.output<z.ZodObject<typeof options>>;

export const urlAgent: AgentKind<typeof options> = {
  key: 'url',
  options,
  files: () => [],
  create: (settings, { gateway }) => new UrlAgent(settings, gateway),
};

/** A refinement: settings that would be ignored without a word. */
export function checkUrlAgent(
  { url, env, preset, body }: Partial<Options> & { env?: object },
  context: z.RefinementCtx,
): void {
  const add = (key: string, message: string): void =>
    context.addIssue({ code: 'custom', path: [key], message });
  if (url && env) add('env', 'cannot reach an agent that is already running. Use "headers" or "body".');
  if (preset && body !== undefined && !isObject(body))
    add('body', 'must be a map with a preset, such as { model: my-agent }.');
}

class UrlAgent implements Agent {
  readonly #options: Options;
  readonly #gateway: SlotContext['gateway'];
  readonly #open = new Set<Posting>();

  constructor(settings: Options, gateway: SlotContext['gateway']) {
    this.#gateway = gateway;
    this.#options = settings;
  }

  async run(turn: TurnContext): Promise<AgentResult> {
    const { scope, timeoutMs, onStart, overdue, signal } = turn;
    const errored = (reason: string): AgentResult => ({ ending: 'errored', reason, stderr: '' });
    const address = addressOf(this.#options.url, scope);
    if (!URL.canParse(address)) return errored(`has no valid address: "url" gave ${clipped(address, 80)}`);
    const url = new URL(address);
    const unreachable = (why: string): AgentResult =>
      errored(`could not be reached at ${url.origin}: ${why}. Check that it is running.`);

    this.#gateway.expectCallsFrom(url);
    const posting = await this.#post(url, turn).catch(messageOf);
    if (typeof posting === 'string') return errored(`could not be asked: ${posting}`);
    onStart();
    const delivery = (await within(posting.delivery, timeoutMs, signal))?.value;
    if (delivery)
      return delivery.type === 'unsent' ? unreachable(delivery.reason) : resultOf(delivery, this.#options);

    const connected = posting.connected();
    // Its reply is the only sign that it has stopped working, so the request stays open where that matters.
    if (connected && overdue) overdue.add(posting.delivery, timeoutMs);
    else posting.cancel();
    return connected
      ? { ending: 'failed', how: 'timed-out', reason: `timed out after ${timeoutMs / 1000}s`, stderr: '' }
      : unreachable('no connection was made in time');
  }

  endTrial(signal: AbortSignal): Promise<void> {
    return this.#gateway.awaitLateCalls(leftoverGraceMs, signal);
  }

  async close(): Promise<void> {
    for (const posting of this.#open) posting.cancel();
  }

  async #post(url: URL, turn: TurnContext): Promise<Posting> {
    const body = bodyOf(this.#options, turn);
    if (!addsInput(this.#options)) turn.onInputUnread?.();
    const isText = typeof this.#options.body === 'string' && !Array.isArray(body);
    const headers = {
      'content-type': isText ? 'text/plain; charset=utf-8' : 'application/json',
      ...expandAll(this.#options.headers, turn.scope),
    };
    const posting = await post(url, headers, isText ? asText(body) : JSON.stringify(body));
    this.#open.add(posting);
    void posting.delivery.then(() => this.#open.delete(posting));
    return posting;
  }
}

/** The input and the task's variables are data, and must not be read as parts of the URL. */
function addressOf(template: string, scope: Scope): string {
  return tokenize(template)
    .map((token) => {
      if (token.type === 'text') return token.text;
      const value = asText(lookUp(token, scope));
      // Through UTF-8 first, since a lone surrogate cannot be encoded.
      const isData = token.type === 'variable' || ['input', 'messages'].includes(token.name);
      return isData ? encodeURIComponent(Buffer.from(value).toString()) : value;
    })
    .join('');
}

function resultOf(delivery: Delivery, { preset, output }: Options): AgentResult {
  if (delivery.type !== 'reply') return failed(delivery.reason);
  const { status, headers, text } = delivery;
  const answered = `answered ${status}\n${clipped(text.trim(), 500)}`.trim();
  // Any other refusal may be down to the input or to a fault, and leaving those out would flatter the agent.
  if (status === 401)
    return { ending: 'errored', reason: `wants other "headers": it ${answered}`, stderr: '' };
  if (status < 200 || status >= 300) return failed(answered);

  const contentType = header(headers, 'content-type');
  if (!preset) return readOutput(text, output, 'sent', contentType);
  const said = chatText(text, isEventStream(headers));
  return 'problem' in said
    ? { ending: 'failed', reason: said.problem, answer: saidSoFar(text, contentType), stderr: '' }
    : readOutput(said.text, output, 'sent');
}

function failed(reason: string): AgentResult {
  return { ending: 'failed', reason, stderr: '' };
}
