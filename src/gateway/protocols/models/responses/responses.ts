import { atPointer, isObject, type Json, type JsonObject } from '../../../../core/json.ts';
import { objectsAt, readStop, textAt, textMessage, without, writeStop } from '../fields.ts';
import type { ModelApi } from '../model-api.ts';
import { openai, readUsage } from '../openai.ts';
import { createsResponse } from '../socket-messages.ts';
import {
  afterRewrite,
  conversationOf,
  inputOf,
  namesEarlier,
  toolsOf,
  withOwnItems,
} from './conversation.ts';
import { hostedCallsIn, isOutput, messagesOf, outputFor, unreadItemIn, writeOutput } from './items.ts';
import { envelope, itemEvents, itemsOf, numbered, stops, usageNames, writeReply } from './write.ts';

/** OpenAI's Responses. */
export const responses: ModelApi = {
  ...openai,
  path: /\/responses\/?$/,
  framing: (request) => (createsResponse(request.body) ? 'events' : openai.framing(request)),

  readPrompt({ body }, earlier) {
    const items = conversationOf(body, namesEarlier(body) ? earlier() : []);
    return {
      model: textAt(body, '/model') ?? null,
      messages: [...textMessage('system', textAt(body, '/instructions') ?? ''), ...messagesOf(items)],
      tools: toolsOf(body, items).map((tool) => ({
        name: textAt(tool, '/name') ?? textAt(tool, '/type') ?? '',
        description: textAt(tool, '/description') ?? '',
        parameters: tool.parameters ?? {},
      })),
    };
  },

  resultWriters: (body) =>
    inputOf(body)
      .filter(isOutput)
      .map((item) => (text) => writeOutput(item, text)),

  readReply(body) {
    if (!Array.isArray(atPointer(body, '/output'))) return undefined;
    const items = objectsAt(body, '/output');
    const own = items.filter((item) => !outputFor(item, items));
    const said = messagesOf(own).filter(({ role }) => role === 'assistant');
    return {
      model: textAt(body, '/model'),
      text: said.flatMap(({ content }) => content || []).join('\n'),
      toolCalls: said.flatMap(({ toolCalls = [] }) => toolCalls),
      ...(own.some((item) => textAt(item, '/content/0/refusal'))
        ? { stop: 'refusal' }
        : readStop(stops, textAt(body, '/incomplete_details/reason'))),
      usage: readUsage(body, usageNames),
    };
  },

  hostedCalls: (body) => hostedCallsIn(objectsAt(body, '/output')),
  unread: (body) => unreadItemIn(objectsAt(body, '/output')),

  join(events) {
    const response = events
      .map((event) => atPointer(event, '/response'))
      .findLast((value) => isObject(value));
    if (!isObject(response)) return null;
    // The last event repeats the whole output, but a broken stream has none, and some servers leave it empty.
    return objectsAt(response, '/output').length > 0 ? response : { ...response, output: joinItems(events) };
  },

  ends: (event) => /^response\.(completed|incomplete)$/.test(textAt(event, '/type') ?? ''),
  argumentsAt: {
    piece: /^(?=.*"response\.(function_call_arguments|custom_tool_call_input)\.delta").*?"delta":\s*/gm,
    whole: /"(arguments|input)":\s*(?=")/g,
  },

  writeReply,

  writeStream: (answer, request) =>
    numbered([
      { type: 'response.created', response: envelope(answer.id, request) },
      { type: 'response.in_progress', response: envelope(answer.id, request) },
      ...itemsOf(answer, request).flatMap((item, at) =>
        itemEvents(item).map((event) => ({ ...event, output_index: at })),
      ),
      {
        type: writeStop(stops, answer) ? 'response.incomplete' : 'response.completed',
        response: writeReply(answer, request),
      },
    ]),

  followUp: ({ path, body }, said, question) => ({
    path,
    body: {
      ...without(body, 'stream_options', 'text', 'background', 'type', 'stream_id'),
      ...(objectsAt(body, '/tools').length > 0 && { tool_choice: 'none' }),
      stream: false,
      input: [
        // A conversation kept by the server already holds the turn.
        ...(body.conversation ? [] : [...inputOf(body), { role: 'assistant', content: said }]),
        { role: 'user', content: question },
      ],
    },
  }),

  unfinished: (id, status, request) => ({ ...envelope(id, request), status, background: true }),
  afterRewrite: (body, earlier) => afterRewrite(withOwnItems(body, earlier), earlier),

  errorStream(body, request) {
    const response = envelope('resp_failed', request);
    const error = { code: 'server_error', message: textAt(body, '/error/message') ?? '' };
    return numbered([
      { type: 'response.created', response },
      // The reference puts the fields at the top, and the SDKs raise on the nested form.
      { type: 'error', ...error, param: null, error: { type: 'server_error', ...error, param: null } },
      { type: 'response.failed', response: { ...response, status: 'failed', error } },
    ]);
  },
};

function joinItems(events: readonly Json[]): JsonObject[] {
  const items = new Map<Json | undefined, JsonObject>();
  for (const event of events.filter((value) => isObject(value))) {
    const at = event.output_index ?? textAt(event, '/item/id') ?? event.item_id;
    if (isObject(event.item)) items.set(at, { ...event.item });
    const item = items.get(at);
    const field = growingFields.get(event.type);
    if (item && field) item[field] = (textAt(item, `/${field}`) ?? '') + (textAt(event, '/delta') ?? '');
  }
  return [...items.values()];
}

const growingFields = new Map<Json | undefined, string>([
  ['response.output_text.delta', 'content'],
  ['response.function_call_arguments.delta', 'arguments'],
  ['response.mcp_call_arguments.delta', 'arguments'],
  ['response.code_interpreter_call_code.delta', 'code'],
  ['response.custom_tool_call_input.delta', 'input'],
]);
