import { z } from 'zod';
import type { Call, Reply } from '../../core/call.ts';
import { messageOf } from '../../core/errors.ts';
import type { Json } from '../../core/json.ts';
import type { Completion, Prompt } from '../../core/model.ts';
import type { Random } from '../../core/random.ts';
import { jsonSchema } from '../../core/schemas.ts';
import { importFunction } from '../../core/user-code.ts';
import { jsonReply } from '../../protocols/content.ts';
import { httpProtocol } from '../../protocols/http.ts';
import { modelProtocolFor } from '../../protocols/models/index.ts';
import type { RunContext, StartService } from '../service-kind.ts';

/**
 * What a `model` service's `script` exports. `random` is seeded by the trial.
 *
 * @example
 * const script: ModelScript = ({ messages }) =>
 *   messages.at(-1)?.role === 'tool' ? { text: 'Done.' } : { toolCalls: [{ name: 'refund', arguments: {} }] };
 */
export type ModelScript = (request: ScriptRequest) => ScriptReply | Promise<ScriptReply>;

type ScriptRequest = Prompt & { random: Random };
type ScriptReply = { text?: string; toolCalls?: { name: string; arguments?: Json }[] };

const replySchema = z
  .strictObject({
    text: z.string().optional(),
    toolCalls: z.array(z.object({ name: z.string(), arguments: jsonSchema.default({}) })).optional(),
  })
  .refine(({ text, toolCalls }) => text !== undefined || toolCalls !== undefined);

export async function scriptedModel(specifier: string, { specDir }: RunContext): Promise<StartService> {
  const script = await importFunction<ScriptRequest>(specifier, specDir);
  return async ({ random }) => {
    let broke: string | undefined;
    let issued = 0;

    async function complete(prompt: Prompt): Promise<Completion> {
      // Through JSON, as a real model's reply would come, so that `undefined` and dates are no obstacle.
      const returned = JSON.stringify((await script({ ...structuredClone(prompt), random })) ?? null);
      const { data } = replySchema.safeParse(JSON.parse(returned));
      if (!data)
        throw new Error(`it must return { text } or { toolCalls: [{ name, arguments }] }, not ${returned}`);
      const toolCalls = (data.toolCalls ?? []).map((call) => ({ id: `call_${++issued}`, ...call }));
      const tokens = { inputTokens: estimateTokens(prompt), outputTokens: estimateTokens(data) };
      return {
        text: data.text ?? '',
        toolCalls,
        usage: { ...tokens, cacheReadTokens: 0, cacheWriteTokens: 0, reasoningTokens: 0, usd: null },
      };
    }

    async function send({ request, prompt, name }: Call): Promise<Reply> {
      const protocol = modelProtocolFor(request);
      if (!protocol || !prompt) {
        broke ??= `is a script, which cannot answer ${name}. It speaks Chat Completions.`;
        return jsonReply(404, { error: { message: `This model ${broke}` } });
      }
      try {
        return protocol.reply(await complete(prompt), request);
      } catch (error) {
        broke = `has a script that failed: ${messageOf(error)}`;
        // Not a 5xx, which SDKs would retry to no purpose.
        return jsonReply(400, { error: { message: `This model ${broke}` } });
      }
    }

    return {
      references: {},
      endpoint: {
        disposable: true,
        protocolFor: (request) => modelProtocolFor(request) ?? httpProtocol,
        send,
      },
      breakage: () => (broke ? { reason: broke, survivable: true } : undefined),
      stop: async () => {},
    };
  };
}

/** The usual rule of thumb for English: four characters a token. */
function estimateTokens(content: unknown): number {
  return Math.ceil(JSON.stringify(content).length / 4);
}
