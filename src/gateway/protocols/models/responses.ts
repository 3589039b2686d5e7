import { asText, atPointer, isObject, type Json, type JsonObject } from '../../../core/json.ts';
import type { HostedCall, Message, ToolCall } from '../../../core/model.ts';
import {
  assistantMessage,
  contentAt,
  joinedTurns,
  objectsAt,
  pieces,
  readStop,
  type StopWords,
  textAt,
  textMessage,
  toolArguments,
  without,
  withToolNames,
  writeContent,
  writeStop,
} from './fields.ts';
import type { Answer, ModelApi, ModelRequest, ServerEvent, Turn } from './model-api.ts';
import { openai, readUsage, writeUsage } from './openai.ts';
import { createsResponse } from './socket-messages.ts';

const usageNames = ['input', 'output'] as const;
const stops: StopWords = {
  'token-cap': ['max_output_tokens', 'max_tokens'],
  'content-filter': ['content_filter'],
};

type Event = JsonObject & { type: string };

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

function writeReply(answer: Answer, request: ModelRequest): JsonObject {
  const usage = writeUsage(answer.usage, usageNames);
  const reason = writeStop(stops, answer);
  const ending: JsonObject = reason
    ? { status: 'incomplete', incomplete_details: { reason } }
    : { status: 'completed' };
  return { ...envelope(answer.id, request), ...ending, output: itemsOf(answer, request), usage };
}

function itemsOf({ id, text, toolCalls, stop }: Answer, { body, earlier }: ModelRequest): JsonObject[] {
  const tools = toolsOf(
    body,
    conversationOf(body, (toolCalls.length > 0 && namesEarlier(body) && earlier?.()) || []),
  );
  const content: JsonObject[] = [
    stop === 'refusal'
      ? { type: 'refusal', refusal: text }
      : { type: 'output_text', text, annotations: [], logprobs: [] },
  ];
  const items: JsonObject[] = [
    ...(text ? [{ type: 'message', id: `msg_${id}`, status: 'completed', role: 'assistant', content }] : []),
    ...toolCalls.map((call) => callItem(call, tools)),
  ];
  return items.map((item) =>
    stop === 'token-cap' && item === items.at(-1) ? { ...item, status: 'incomplete' } : item,
  );
}

/** A custom tool takes free text, in an item of its own type. */
function callItem({ id, name, arguments: given }: ToolCall, tools: readonly JsonObject[]): JsonObject {
  const { type, namespace } = tools.find((tool) => tool.name === name) ?? {};
  const shared = { status: 'completed', call_id: id, name, ...(namespace ? { namespace } : {}) };
  return type === 'custom'
    ? { type: 'custom_tool_call', id: `ctc_${id}`, ...shared, input: asText(given) }
    : { type: 'function_call', id: `fc_${id}`, ...shared, arguments: asText(given) };
}

function itemEvents(item: JsonObject): Event[] {
  const [part] = objectsAt(item, '/content');
  const blank: JsonObject = part ? { content: [] } : { [argumentsOf(item).field]: '' };
  return [
    { type: 'response.output_item.added', item: { ...item, ...blank, status: 'in_progress' } },
    ...(part ? textEvents(part) : argumentEvents(item)).map((event) => ({
      ...event,
      item_id: item.id ?? null,
    })),
    { type: 'response.output_item.done', item },
  ];
}

function textEvents(part: JsonObject): Event[] {
  const [field, rest] = part.type === 'refusal' ? ['refusal', {}] : ['text', { logprobs: [] }];
  const text = textAt(part, `/${field}`) ?? '';
  const events: Event[] = [
    { type: 'response.content_part.added', part: { ...part, [field]: '' } },
    ...pieces(text).map((delta) => ({ type: `response.${part.type}.delta`, delta, ...rest })),
    { type: `response.${part.type}.done`, [field]: text, ...rest },
    { type: 'response.content_part.done', part },
  ];
  return events.map((event) => ({ ...event, content_index: 0 }));
}

function argumentEvents(call: JsonObject): Event[] {
  const { field, event } = argumentsOf(call);
  const text = textAt(call, `/${field}`) ?? '';
  return [
    ...pieces(text).map((delta) => ({ type: `${event}.delta`, delta })),
    { type: `${event}.done`, name: call.name ?? '', [field]: text },
  ];
}

function argumentsOf({ type }: JsonObject): { field: string; event: string } {
  return type === 'custom_tool_call'
    ? { field: 'input', event: 'response.custom_tool_call_input' }
    : { field: 'arguments', event: 'response.function_call_arguments' };
}

function numbered(events: Event[]): ServerEvent[] {
  return events.map((data, at) => ({ event: data.type, data: { ...data, sequence_number: at } }));
}

function envelope(id: string, { body }: ModelRequest): JsonObject {
  return {
    id,
    object: 'response',
    created_at: Math.floor(Date.now() / 1000),
    status: 'in_progress',
    model: body.model ?? 'script',
    output: [],
    error: null,
    incomplete_details: null,
    parallel_tool_calls: body.parallel_tool_calls ?? true,
    tool_choice: body.tool_choice ?? 'auto',
    tools: body.tools ?? [],
    usage: null,
  };
}

// The Responses API holds a conversation as a list of items, part of which may be kept on the server.

/** The items that a request sends itself. */
function inputOf(request: JsonObject): JsonObject[] {
  return typeof request.input === 'string'
    ? [{ role: 'user', content: request.input }]
    : objectsAt(request, '/input');
}

/** Most requests hold the whole conversation, and for those the earlier ones need not be read and kept. */
function namesEarlier(request: JsonObject): boolean {
  const previous = textAt(request, '/previous_response_id') ?? conversationId(request);
  return previous !== undefined || inputOf(request).some(isReference);
}

/** All the items that the model sees, with those that the request only names taken from earlier turns. */
function conversationOf(request: JsonObject, earlier: readonly Turn[]): JsonObject[] {
  const kept = new Map<string | undefined, JsonObject[]>();
  const keep = (id: string | undefined, items: JsonObject[]): unknown => id && kept.set(id, items);
  const resolve = (body: JsonObject): JsonObject[] => [
    ...(kept.get(textAt(body, '/previous_response_id') ?? conversationId(body)) ?? []),
    ...inputOf(body).flatMap((item) => (isReference(item) ? (kept.get(textAt(item, '/id')) ?? []) : [item])),
  ];
  for (const turn of earlier) {
    const output = objectsAt(turn.reply, '/output');
    const items = [...resolve(turn.request), ...output];
    for (const item of output) keep(textAt(item, '/id'), [item]);
    keep(textAt(turn.reply, '/id'), items);
    keep(conversationId(turn.request), items);
  }
  return resolve(request);
}

/**
 * The server refuses to go on from a reply whose tool calls have no results. So the request goes on from the reply before
 * that one, and itself holds what the agent was told. Where the server cannot go back, the calls that the agent never saw
 * are answered, and those that only the agent saw are added.
 */
function afterRewrite(body: JsonObject, earlier: readonly Turn[]): JsonObject {
  const [previous, conversation] = [textAt(body, '/previous_response_id'), conversationId(body)];
  const at = earlier.findLastIndex(({ request, reply }) =>
    previous ? textAt(reply, '/id') === previous : conversation && conversationId(request) === conversation,
  );
  const { request, reply, withheld } = earlier[at] ?? {};
  if (!request || !withheld) return body;
  const told = objectsAt(reply, '/output').map((item) => without(item, 'id'));
  if (request.store === false || conversationId(request)) {
    const kept = objectsAt(withheld, '/output');
    const answered = inputOf(body).filter(isOutput);
    const hasCall = (items: JsonObject[], { call_id }: JsonObject): boolean =>
      items.some((item) => item.call_id === call_id);
    const added = told.filter((item) => hasCall(answered, item) && !hasCall(kept, item));
    const lost = notRun(kept).filter((output) => !hasCall(answered, output));
    return { ...body, input: [...lost, ...added, ...inputOf(body)] };
  }
  const before = afterRewrite(request, earlier.slice(0, at));
  return {
    ...without(body, 'previous_response_id'),
    ...(before.previous_response_id && { previous_response_id: before.previous_response_id }),
    input: [...inputOf(before), ...told, ...inputOf(body)],
  };
}

/** The server has none of the items that a fault wrote, so the request must hold them whole, and not by their ids. */
function withOwnItems(body: JsonObject, earlier: readonly Turn[]): JsonObject {
  const written = earlier.flatMap(({ reply, withheld }) => (withheld ? objectsAt(reply, '/output') : []));
  const writtenAs = ({ id }: JsonObject): JsonObject | undefined => written.find((item) => item.id === id);
  if (!inputOf(body).some(writtenAs)) return body;
  const input = inputOf(body).map((item) => {
    const whole = writtenAs(item);
    return whole ? without(isReference(item) ? whole : item, 'id') : item;
  });
  return { ...body, input };
}

/** An output for each call that the agent was to run. */
function notRun(items: readonly JsonObject[]): JsonObject[] {
  const text = 'The call was lost, and did not run.';
  const shapes = new Map<Json | undefined, JsonObject>([
    ['function_call', { output: text }],
    ['custom_tool_call', { output: text }],
    ['apply_patch_call', { output: text, status: 'failed' }],
    ['shell_call', { output: [{ stdout: '', stderr: text, outcome: { type: 'exit', exit_code: 1 } }] }],
  ]);
  return items.flatMap((item) => {
    const shape = outputFor(item, items) ? undefined : shapes.get(item.type);
    return shape ? { type: `${item.type}_output`, call_id: item.call_id ?? null, ...shape } : [];
  });
}

/** The tools on offer, each with the `namespace` that it lies in, if any. Codex sends them as an item. */
function toolsOf(request: JsonObject, items: readonly JsonObject[]): JsonObject[] {
  return [request, ...items.filter(({ type }) => type === 'additional_tools')]
    .flatMap((holder) => objectsAt(holder, '/tools'))
    .flatMap((tool) =>
      tool.type === 'namespace'
        ? objectsAt(tool, '/tools').map((inner) => ({ ...inner, namespace: tool.name ?? null }))
        : [tool],
    );
}

/** One reply of the model is several items, and becomes one message. Reasoning and hosted tools are left out. */
function messagesOf(items: readonly JsonObject[]): Message[] {
  return withToolNames(joinedTurns(items.flatMap(readItem)));
}

/** The calls among a reply's items that OpenAI ran itself. */
function hostedCallsIn(items: readonly JsonObject[]): HostedCall[] {
  return items.flatMap((item) => {
    const output = outputFor(item, items);
    if (!isHosted(item) && !output) return [];
    const result = output ? outputText(output) : (textAt(item, '/output') ?? textAt(item, '/error'));
    return readCalls(item).map((call) => ({ ...call, result }));
  });
}

/** A hosted shell's call looks like one for the agent, but its output is in the same reply. */
function outputFor({ type, call_id }: JsonObject, items: readonly JsonObject[]): JsonObject | undefined {
  if (!call_id || !asText(type ?? '').endsWith('_call')) return undefined;
  return items.find((item) => item.call_id === call_id && isOutput(item));
}

function isOutput(item: JsonObject): boolean {
  return /(_call|^tool_search)_output$/.test(textAt(item, '/type') ?? '');
}

/** Only a call that the agent must run has a `call_id`, though some servers leave it out of a function's. */
function isHosted({ type, call_id, execution }: JsonObject): boolean {
  const isOwn = typeof call_id === 'string' && execution !== 'server';
  return /(?<!function|custom_tool)_call$/.test(asText(type ?? '')) && !isOwn;
}

/** A request for approval is no call yet, and the calls that a `program` makes are items of their own. */
const knownItems =
  /^(message|agent_message|(reasoning|compaction)\w*|current_time_reminder|configuration_update|program|additional_tools|mcp_list_tools|mcp_approval_\w+|\w+_(call|output))$/;

function unreadItemIn(items: readonly JsonObject[]): string | undefined {
  const type = items.map((item) => textAt(item, '/type') ?? 'message').find((each) => !knownItems.test(each));
  if (type) return `an output item of type "${type}"`;
  const parts = items
    .filter(({ role }) => role === 'assistant')
    .flatMap((item) => objectsAt(item, '/content'));
  const part = parts
    .map((each) => textAt(each, '/type') ?? 'text')
    .find((each) => !/text|refusal|audio|image/.test(each));
  return part && `a content part of type "${part}"`;
}

function conversationId(request: JsonObject): string | undefined {
  return textAt(request, '/conversation') ?? textAt(request, '/conversation/id');
}

/** A reference may leave out its type. */
function isReference({ type, role }: JsonObject): boolean {
  return type === 'item_reference' || (!type && !role);
}

function readItem(item: JsonObject): Message[] {
  const type = textAt(item, '/type') ?? 'message';
  const id = textAt(item, '/call_id');
  if (type.endsWith('_call') && !isHosted(item)) return [assistantMessage('', readCalls(item))];
  if (isOutput(item))
    return [{ role: 'tool', content: outputText(item), toolCallId: id ?? textAt(item, '/id') ?? '' }];
  if (type !== 'message') return [];
  const content = contentAt(item, '/content') || contentAt(item, '/content/0/refusal');
  return [{ role: item.role === 'user' || item.role === 'assistant' ? item.role : 'system', content }];
}

/** A computer's call may be a batch of actions, with one result. Each is a call, as it is when it comes alone. */
function readCalls(item: JsonObject): ToolCall[] {
  const actions = objectsAt(item, '/actions');
  return actions.length > 0 ? actions.map((action) => readCall({ ...item, action })) : [readCall(item)];
}

/** A built-in tool, such as `shell_call`, has no name but its type, and may have its arguments among its own fields. */
function readCall(item: JsonObject): ToolCall {
  const isFields = !('name' in item || 'arguments' in item);
  const fields = without(item, 'id', 'call_id', 'type', 'status', 'result', 'results', 'output', 'outputs');
  return {
    id: textAt(item, '/call_id') ?? textAt(item, '/id') ?? '',
    name: textAt(item, '/name') ?? asText(item.type ?? '').replace(/_call$/, ''),
    arguments:
      item.input ?? item.action ?? item.operation ?? (isFields ? fields : toolArguments(item.arguments)),
  };
}

function outputText(item: JsonObject): string {
  return contentAt(item, '/output') || asText(structured(item.output));
}

/** A shell's output is a list of records, and has no text part. */
function structured(output: Json | undefined): Json {
  return textAt(output, '/0/stdout') === undefined ? '' : (output ?? '');
}

/** A shell's output must stay a list of records, and a screenshot has no text to replace. */
function writeOutput(item: JsonObject, text: string): void {
  if (structured(item.output)) item.output = [{ ...objectsAt(item, '/output')[0], stdout: text, stderr: '' }];
  else if ('output' in item && !isObject(item.output)) writeContent(item, 'output', text);
}
