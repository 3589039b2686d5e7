import { STATUS_CODES } from 'node:http';
import { type HttpRequest, isSuccess, type Meaning, type Protocol, type Reply } from '../../../core/call.ts';
import { isEventStream } from '../../../core/headers.ts';
import { asText, atPointer, isObject, type JsonObject, parseRoundedJson } from '../../../core/json.ts';
import { cutInHalf, garble, jsonReply, retryHeaders, withBody } from '../content.ts';
import { roundTrips } from '../http.ts';
import { eventOf, firstMessage, messageIn, messagesIn, plainReply, withId } from './framing.ts';
import {
  errorCodes,
  errorResponse,
  isRequest,
  isResponse,
  type Message,
  statelessRevision,
  type Tools,
  taskStartedBy,
} from './message.ts';
import { emptiedResult, plantedInResult, plantedInTools, resultText, rewrittenResult } from './result.ts';

export interface McpSettings {
  tools: Tools;
  /** The tool behind each task, by the task's id. */
  tasks?: ReadonlyMap<string, string>;
  disposable?: boolean;
  /** Whether a refused call to this tool is a result with `isError`, and not an HTTP error. */
  failsAsTool(name: string): boolean;
}

/** MCP over Streamable HTTP. It is made for each request, since a reply must carry the request's id. */
export function mcpProtocol(
  request: HttpRequest,
  { tools, tasks, disposable = true, failsAsTool }: McpSettings,
): Protocol {
  const message = messageIn(request);
  const meaning = meaningOf(request, tools);
  const listField = listFields.get(message?.method ?? '');
  const continues = tasks?.get(asText(message?.params.taskId ?? ''));
  const schema = tools.get(continues ?? meaning.name)?.outputSchema;
  // An agent that cannot learn how a task went may start it again.
  const isSpared = !disposable && continues !== undefined && effectOf(continues, tools) === 'write';
  const withResult = (reply: Reply, change: Change): Promise<Reply> =>
    withChanged(reply, message?.method === 'tasks/get' ? inTask(change) : change);
  return {
    read: () => (continues === undefined ? meaning : { ...meaning, continues }),
    ...(isSpared && { faults: [] }),
    identity: message && JSON.stringify([message.method, substanceOf(message)]),
    fixedShape: schema !== undefined || isSpared,

    result(reply) {
      const response = meaning.kind === 'tool' ? messagesIn(reply).find(isResponse) : undefined;
      return response && resultText(response);
    },

    refusal: (status, retryAfterMs) =>
      // A client that asks for a task can read only a task's handle, or an error.
      message?.method === 'tools/call' && !message.params.task && failsAsTool(meaning.name)
        ? toolRefusal(message, status, retryAfterMs)
        : transportRefusal(message, status, retryAfterMs),

    async repeated(earlier) {
      const response = await firstMessage(earlier, isResponse);
      if (!response || message?.id === undefined) return undefined;
      return plainReply(withId(response.text, message.id));
    },

    ...(listField && {
      paging: { isList: () => true, split: (reply, cursor) => inPages(reply, listField, cursor) },
    }),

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
          : plantedInResult(result, plant, schema),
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

type Change = (result: JsonObject) => JsonObject;

/** From revision 2026-07-28, the status of a finished task holds the tool's result. */
function inTask(change: Change): Change {
  return (task) =>
    isObject(task.result) && task.result.isError !== true ? { ...task, result: change(task.result) } : task;
}

async function withChanged(reply: Reply, change: Change): Promise<Reply> {
  const response = await outcomeOf(reply);
  const result = response && atPointer(parseRoundedJson(response.text), '/result');
  if (!isObject(result) || result.isError === true || !roundTrips(result)) return reply;
  if (response && taskStartedBy(response) !== undefined) return reply;
  const changed = change(result);
  if (JSON.stringify(changed) === JSON.stringify(result)) return reply;
  const text = JSON.stringify({ ...response?.fields, result: changed });
  if (!isEventStream(reply.headers)) return withBody(reply, text);
  const events = messagesIn(reply).map((message) => eventOf(isResponse(message) ? text : message.text));
  return withBody(reply, Buffer.concat(events));
}

/** The requests that a server may answer a page at a time, and where each has its items. */
const listFields = new Map([
  ['tools/list', 'tools'],
  ['prompts/list', 'prompts'],
  ['resources/list', 'resources'],
  ['resources/templates/list', 'resourceTemplates'],
]);

/** The first page has one item, so that an agent which stops there misses all that it can. */
async function inPages(reply: Reply, field: string, cursor: string): Promise<[Reply, Reply] | undefined> {
  const items = atPointer((await outcomeOf(reply))?.fields, `/result/${field}`);
  if (!Array.isArray(items) || items.length < 2) return undefined;
  const first = await withChanged(reply, (result) => ({
    ...result,
    [field]: items.slice(0, 1),
    nextCursor: cursor,
  }));
  const rest = await withChanged(reply, (result) => ({ ...result, [field]: items.slice(1) }));
  return first === reply ? undefined : [first, rest];
}

const byHttpMethod: Record<string, string> = {
  GET: 'listen',
  DELETE: 'end session',
  POST: 'invalid message',
};

/** A tool may write, unless its server has listed it with `readOnlyHint`. */
function effectOf(tool: string, tools: Tools): 'read' | 'write' {
  return atPointer(tools.get(tool), '/annotations/readOnlyHint') === true ? 'read' : 'write';
}

const reads = ['resources/read', 'prompts/get', 'tasks/get', 'tasks/result'];

function meaningOf(request: HttpRequest, tools: Tools): Meaning {
  const message = messageIn(request);
  if (!message) return housekeeping(byHttpMethod[request.method] ?? request.method, {});
  const { method, params, fields } = message;
  if (method === undefined)
    return housekeeping('response', { result: fields.result ?? fields.error ?? null });
  if (method === 'tools/call') {
    const name = asText(params.name ?? method);
    return { kind: 'tool', name, effect: effectOf(name, tools), arguments: params.arguments ?? {} };
  }
  return reads.includes(method)
    ? { kind: 'tool', name: method, effect: 'read', arguments: substanceOf(message) }
    : housekeeping(method, substanceOf(message));
}

/** The parameters without `_meta`, which holds a progress token or trace ids that differ on every attempt. */
function substanceOf({ params: { _meta, ...substance } }: Message): JsonObject {
  return substance;
}

function housekeeping(name: string, given: JsonObject): Meaning {
  return { kind: 'session', name, effect: 'none', arguments: given };
}

/** The MCP server itself, or a proxy before it, turns the request away. */
function transportRefusal(request: Message | undefined, status: number, retryAfterMs?: number): Reply {
  const data = { status, ...(retryAfterMs !== undefined && { retryAfterMs: Math.ceil(retryAfterMs) }) };
  const error = errorResponse(request?.id, errorCodes.internal, sentence(status, retryAfterMs), data);
  return jsonReply(status, error, retryHeaders(retryAfterMs));
}

/** The call itself succeeds, and the tool reports that whatever is behind it turned it away. */
function toolRefusal(request: Message, status: number, retryAfterMs?: number): Reply {
  const result = {
    content: [{ type: 'text', text: sentence(status, retryAfterMs) }],
    isError: true,
    ...(statelessRevision(request) && { resultType: 'complete' }),
  };
  return jsonReply(200, { jsonrpc: '2.0', id: request.id ?? null, result });
}

/** The wait is in the text too, since clients show neither the agent nor its model a reply's headers. */
function sentence(status: number, retryAfterMs: number | undefined): string {
  const advice = retryAfterMs === undefined ? '' : ` Retry after ${Math.ceil(retryAfterMs / 1000)} s.`;
  return `${status} ${STATUS_CODES[status] ?? 'Error'}.${advice}`;
}
