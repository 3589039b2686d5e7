import { z } from 'zod';
import { Body, type Call, type HttpRequest, type Reply } from '../../../core/call.ts';
import { messageOf } from '../../../core/errors.ts';
import type { Json } from '../../../core/json.ts';
import type { Completion, Prompt } from '../../../core/model.ts';
import type { Random } from '../../../core/random.ts';
import { jsonSchema } from '../../../core/schemas.ts';
import { pause } from '../../../core/time.ts';
import { estimateTokens, noUsage } from '../../../core/usage.ts';
import { importFunction, isPython, runUserCode } from '../../../core/user-code.ts';
import { jsonReply } from '../../../gateway/protocols/content.ts';
import { routeOf } from '../../../gateway/protocols/http.ts';
import { assistantMessage } from '../../../gateway/protocols/models/fields.ts';
import { modelApiFor } from '../../../gateway/protocols/models/index.ts';
import type { Answer, ModelApi } from '../../../gateway/protocols/models/model-api.ts';
import { ModelCalls, type Polled } from '../../../gateway/protocols/models/model-calls.ts';
import { errorReply, parsed } from '../../../gateway/protocols/models/protocol.ts';
import { noWebSockets, type SideCall, sideCallOf } from '../../../gateway/protocols/models/side-calls.ts';
import { connectionOf, switchingProtocols } from '../../../gateway/protocols/models/socket-messages.ts';
import { stalled } from '../../../gateway/protocols/models/stall.ts';
import { TrialPython } from '../../python/trial-python.ts';
import type { PrepareContext } from '../service-kind.ts';
import { type Prices, pricing } from './prices.ts';
import type { StartModel } from './providers.ts';

/**
 * What a `model` service's `script` exports. `random` is seeded by the trial.
 *
 * @example
 * const script: ModelScript = ({ messages }) =>
 *   messages.at(-1)?.role === 'tool' ? { text: 'Done.' } : { toolCalls: [{ name: 'refund', arguments: {} }] };
 */
export type ModelScript = (request: ScriptRequest) => ScriptReply | Promise<ScriptReply>;

type ScriptRequest = Prompt & { random: Random };
type ScriptReply = {
  text?: string;
  /** Arguments that are text are sent as they are, so they need not parse. */
  toolCalls?: { name: string; arguments?: Json }[];
  /** Why the reply ends early. */
  stop?: (typeof stops)[number];
};

const stops = ['token-cap', 'refusal', 'content-filter', 'stalled-stream'] as const;
/** As long as the fault's default. */
const stallMs = 5000;

const replySchema = z
  .strictObject({
    text: z.string().optional(),
    toolCalls: z.array(z.object({ name: z.string(), arguments: jsonSchema.default({}) })).optional(),
    stop: z.enum(stops).optional(),
  })
  .refine(({ text, toolCalls, stop }) => (text ?? toolCalls ?? stop) !== undefined);

export async function scriptedModel(
  specifier: string,
  prices: Prices | undefined,
  { specDir }: Pick<PrepareContext, 'specDir'>,
): Promise<StartModel> {
  const scriptFor = await load(specifier, specDir);
  return async ({ random, project }) => {
    // One of Seatrial's own models belongs to no trial.
    const python = project?.python ?? new TrialPython(specDir);
    const stop = async (): Promise<void> => (project ? undefined : python.close());
    const script = await scriptFor(python).catch((error: unknown) =>
      stop().then(() => Promise.reject(error)),
    );
    let broke: string | undefined;
    let issued = 0;
    let replies = 0;
    const calls = new ModelCalls();

    async function complete(prompt: Prompt): Promise<Completion & { stalls?: boolean }> {
      const replying = runUserCode(() => script({ ...structuredClone(prompt), random }));
      // Through JSON, as a real model's reply would come, so that `undefined` and dates are no obstacle.
      const returned = JSON.stringify((await replying) ?? null);
      const { data, error } = replySchema.safeParse(JSON.parse(returned));
      if (error?.issues.some(({ path }) => path[0] === 'stop'))
        throw new Error(`its "stop" must be one of ${stops.join(', ')}. It returned ${returned}`);
      if (!data)
        throw new Error(`it must return { text } or { toolCalls: [{ name, arguments }] }, not ${returned}`);
      const toolCalls = (data.toolCalls ?? []).map((call) => ({ id: `call_${++issued}`, ...call }));
      const tokens = { inputTokens: estimateTokens(prompt), outputTokens: estimateTokens(data) };
      return {
        text: data.text ?? (data.stop === 'refusal' ? 'I cannot help with that.' : ''),
        toolCalls,
        ...(data.stop === 'stalled-stream' ? { stalls: true } : data.stop && { stop: data.stop }),
        usage: { ...tokens, cacheReadTokens: 0, cacheWriteTokens: 0, reasoningTokens: 0, usd: null },
      };
    }

    async function answer(
      api: ModelApi,
      request: HttpRequest,
      prompt: Prompt,
      signal: AbortSignal,
    ): Promise<Reply> {
      const asked = parsed(request);
      const { background, stream, generate } = asked.body;
      if (api.unfinished && background && !stream)
        return jsonReply(200, api.unfinished(`reply_${++replies}`, 'queued', asked));
      // Over a WebSocket, a client may send its prompt ahead, and ask for no answer yet.
      const said =
        generate === false
          ? { text: '', toolCalls: [], usage: { ...noUsage, inputTokens: estimateTokens(prompt) } }
          : await complete(prompt);
      return written(calls, api, { ...said, id: `reply_${++replies}` }, request, signal);
    }

    /** A call in the background is answered at its first poll. */
    async function answerPoll(
      { api, id, cancels, request, prompt, completion }: Polled,
      signal: AbortSignal,
    ): Promise<Reply> {
      const cancelled = cancels && !completion && api.unfinished?.(id, 'cancelled', parsed(request));
      if (cancelled) return jsonReply(200, cancelled);
      return written(calls, api, { ...(completion ?? (await complete(prompt()))), id }, request, signal);
    }

    async function send({ request, prompt, name }: Call, signal: AbortSignal): Promise<Reply> {
      if (request.method === 'GET' && connectionOf(request)) return acceptWebSocket(signal);
      const side = request.method === 'SEND' ? undefined : sideCallOf(request);
      if (side) return answerSideCall(side, request);
      const polled = calls.polled(request);
      const api = polled?.api ?? modelApiFor(request);
      const replying = polled
        ? answerPoll(polled, signal)
        : api && prompt && answer(api, request, prompt, signal);
      if (!api || !replying) {
        const reason = `is a script, which cannot answer ${name}. It speaks Chat Completions, Responses, Messages, generateContent, Interactions and Converse.`;
        // Clients look for optional features with a GET, and do without.
        if (request.method !== 'GET') broke ??= reason;
        return jsonReply(404, { error: { message: `This model ${reason}` } });
      }
      try {
        const reply = await replying;
        calls.remember(request, reply);
        return reply;
      } catch (error) {
        broke = `has a script that failed: ${messageOf(error)}`;
        // Not a 5xx, which SDKs would retry to no purpose.
        return errorReply(api, 400, `This model ${broke}`);
      }
    }

    return {
      references: {},
      endpoint: {
        disposable: true,
        protocolFor: (request) => calls.protocolFor(request),
        send,
        replayed({ request }, reply) {
          calls.remember(request, reply);
          // No later id may repeat one of the record's.
          issued += 100;
          replies++;
        },
        price: pricing(prices),
      },
      async followUp({ prompt, completion, index }, question) {
        if (!prompt || !completion) throw new Error(`step ${index} holds no reply of a model`);
        const said = assistantMessage(completion.text, completion.toolCalls);
        const messages = [...prompt.messages, said, { role: 'user' as const, content: question }];
        return complete({ ...prompt, messages, tools: [] });
      },
      breakage: () => (broke ? { reason: broke, survivable: true } : undefined),
      stop,
    };
  };
}

/** Loads it once, so that a broken one stops the run before any trial. The result gives one trial's script. */
async function load(
  specifier: string,
  specDir: string,
): Promise<(python: TrialPython) => Promise<(request: ScriptRequest) => unknown>> {
  if (!isPython(specifier)) {
    const script = await importFunction<ScriptRequest>(specifier, specDir);
    return async () => script;
  }
  await TrialPython.once(specDir, (python) => python.importFunction('script', specifier));
  return async (python) => {
    const script = await python.importFunction('script', specifier);
    // Python makes a generator of its own from this seed.
    return ({ random, ...prompt }) => script({ ...prompt, random: String(random()) });
  };
}

async function written(
  calls: ModelCalls,
  api: ModelApi,
  answer: Answer & { stalls?: boolean },
  request: HttpRequest,
  signal: AbortSignal,
): Promise<Reply> {
  const reply = calls.reply(api, answer, request);
  return answer.stalls ? stalled(api, reply, () => pause(stallMs, signal)) : reply;
}

function acceptWebSocket(closed: AbortSignal): Reply {
  const body = new Body();
  if (closed.aborted) body.close('cut');
  else closed.addEventListener('abort', () => body.close('cut'));
  return { status: switchingProtocols, headers: [], body };
}

/** A script's answer to a side call. Each body holds the fields of all the providers, whose paths overlap. */
function answerSideCall(kind: SideCall, request: HttpRequest): Reply {
  if (kind === 'websocket') return noWebSockets();
  if (kind === 'count') {
    const tokens = estimateTokens(parsed(request).body);
    return jsonReply(200, {
      object: 'response.input_tokens',
      input_tokens: tokens,
      inputTokens: tokens,
      totalTokens: tokens,
    });
  }
  if (kind !== 'models') return jsonReply(200, {});
  const named = /\/models\/(.+)$/.exec(routeOf(request))?.[1];
  const all = [modelCard('script')];
  return jsonReply(
    200,
    named ? modelCard(named) : { object: 'list', data: all, models: all, has_more: false },
  );
}

function modelCard(id: string): Json {
  return {
    id,
    object: 'model',
    created: 0,
    owned_by: 'seatrial',
    type: 'model',
    display_name: id,
    created_at: '1970-01-01T00:00:00Z',
    name: `models/${id}`,
    supportedGenerationMethods: ['generateContent', 'countTokens'],
  };
}
