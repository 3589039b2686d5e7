import { type HttpRequest, isSuccess, type Protocol, type Reply } from '../../../core/call.ts';
import { isEventStream } from '../../../core/headers.ts';
import { atPointer, isObject, type JsonObject } from '../../../core/json.ts';
import { withBody } from '../content.ts';
import { cutInHalf, garble } from '../damage.ts';
import { roundTrips } from '../http.ts';
import { withId } from './edit.ts';
import { eventOf, firstMessage, messageIn, messagesIn, plainReply } from './framing.ts';
import { meaningOf, substanceOf } from './meaning.ts';
import { isRequest, isResponse, type Message, type Tools } from './message.ts';
import { plantedInResult, plantedInTools } from './planting.ts';
import { toolRefusal, transportRefusal } from './refusal.ts';
import { emptiedResult, resultText, rewrittenResult } from './result.ts';

export interface McpSettings {
  tools: Tools;
  /** Whether a refused call to this tool is a result with `isError`, and not an HTTP error. */
  failsAsTool(name: string): boolean;
}

/** MCP over Streamable HTTP. It is made for one request, since whatever answers that must carry its id. */
export function mcpProtocol(request: HttpRequest, { tools, failsAsTool }: McpSettings): Protocol {
  const message = messageIn(request);
  const meaning = meaningOf(request, tools);
  return {
    read: () => meaning,
    identity: message && JSON.stringify([message.method, substanceOf(message)]),
    fixedShape: tools.get(meaning.name)?.outputSchema !== undefined,

    result(reply) {
      const response = meaning.kind === 'tool' ? messagesIn(reply).find(isResponse) : undefined;
      return response && resultText(response);
    },

    refusal: (status, retryAfterMs) =>
      message?.method === 'tools/call' && failsAsTool(meaning.name)
        ? toolRefusal(message, status, retryAfterMs)
        : transportRefusal(message, status, retryAfterMs),

    async repeated(earlier) {
      const response = await firstMessage(earlier, isResponse);
      if (!response || message?.id === undefined) return undefined;
      return plainReply(withId(response.text, message.id));
    },

    finished: async (reply) => !isSuccess(reply) || (await outcomeOf(reply)) !== undefined,
    idle(reply) {
      const last = messagesIn(reply).at(-1);
      return last !== undefined && (isResponse(last) || isRequest(last));
    },
    cutShort: (reply) => damaged(reply, cutInHalf),
    garbled: (reply) => damaged(reply, garble),
    emptied: (reply) => withResult(reply, emptiedResult),
    rewritten: (reply, change) => withResult(reply, (result) => rewrittenResult(result, change)),
    planted: (reply, plant) =>
      withResult(reply, (result) =>
        message?.method === 'tools/list'
          ? plantedInTools(result, plant)
          : plantedInResult(result, plant, tools.get(meaning.name)?.outputSchema),
      ),
  };
}

/**
 * Waits for the response that ends a call. Undefined if the server first asks the client something: it would
 * wait for ever for the answer to a question that a fault is holding back.
 */
async function outcomeOf(reply: Reply): Promise<Message | undefined> {
  const first = await firstMessage(reply, (message) => isResponse(message) || isRequest(message));
  const interim = atPointer(first?.fields, '/result/resultType') === 'input_required';
  return first && isResponse(first) && !interim ? first : undefined;
}

/** Always as plain JSON. The official client skips a broken event, and then waits a minute for another. */
async function damaged(reply: Reply, damage: (reply: Reply, content: Buffer) => Reply): Promise<Reply> {
  const response = isSuccess(reply) ? await outcomeOf(reply) : undefined;
  return response ? damage(plainReply(response.text), Buffer.from(response.text)) : reply;
}

async function withResult(reply: Reply, change: (result: JsonObject) => JsonObject): Promise<Reply> {
  const response = await outcomeOf(reply);
  const result = response?.fields.result;
  if (!isObject(result) || result.isError === true || !roundTrips(result)) return reply;
  const changed = change(result);
  if (JSON.stringify(changed) === JSON.stringify(result)) return reply;
  const text = JSON.stringify({ ...response?.fields, result: changed });
  if (!isEventStream(reply.headers)) return withBody(reply, text);
  const events = messagesIn(reply).map((message) => eventOf(isResponse(message) ? text : message.text));
  return withBody(reply, Buffer.concat(events));
}
