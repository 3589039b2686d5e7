import { type HttpRequest, isSuccess, type Reply } from '../../../core/call.ts';
import { withoutHeaders } from '../../../core/headers.ts';
import { asText, isObject, type JsonObject, mapValues } from '../../../core/json.ts';
import type { Completion } from '../../../core/model.ts';
import type { Step } from '../../../core/step.ts';
import { clipped } from '../../../core/text.ts';
import { wholeBody } from '../../../gateway/protocols/content.ts';
import { modelApiFor } from '../../../gateway/protocols/models/index.ts';
import { parsed } from '../../../gateway/protocols/models/protocol.ts';
import { readReply } from '../../../gateway/protocols/models/reading.ts';

/** Ample for a number and a few words about it. */
const leastOutputTokens = 64;
const outputLimit = /^max_?(completion_|output_?)?tokens$/i;

/** Asks one more question after a step. It extends the agent's own request, so images and settings carry over. */
export async function followUp(
  { request, completion, index }: Step,
  question: string,
  send: (request: HttpRequest) => Promise<Reply>,
): Promise<Completion> {
  const api = request && modelApiFor(request);
  if (!request || !api || !completion) throw new Error(`step ${index} holds no reply of a model`);
  const stale = ['content-length', 'content-encoding', 'accept', 'idempotency-key'];
  const headers = withoutHeaders(request.headers, stale).filter(([, value]) => value !== '[redacted]');
  const asked = parsed({ ...request, headers, body: Buffer.from(request.body) });
  const { path, body } = api.followUp(asked, inWords(completion), question);
  const bytes = Buffer.from(JSON.stringify(withRoomToAnswer(body)));
  const reply = await send({ method: 'POST', path, headers, body: bytes });
  const text = (await wholeBody(reply))?.toString() ?? '';
  const answer = isSuccess(reply) ? readReply(api, text, reply.headers).completion : undefined;
  if (!answer)
    throw new Error(`the upstream gave ${reply.status} and no completion: ${clipped(text.trim(), 500)}`);
  return answer;
}

/** The APIs refuse a tool call with no result after it, and a message with nothing in it. */
function inWords({ text, toolCalls }: Completion): string {
  const calls = toolCalls.map((call) => `(I called ${call.name} with ${asText(call.arguments)}.)`);
  return [text, ...calls].join('\n').trim() || '(I said nothing.)';
}

/** An agent's own tight limit could cut "85" to "8", which would still read as an answer. */
function withRoomToAnswer(settings: JsonObject): JsonObject {
  return mapValues(settings, (value, key) => {
    if (key === 'generationConfig' && isObject(value)) return withRoomToAnswer(value);
    return outputLimit.test(key) && typeof value === 'number' && value > 0
      ? Math.max(value, leastOutputTokens)
      : value;
  });
}
