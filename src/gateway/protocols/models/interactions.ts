import { STATUS_CODES } from 'node:http';
import { asText, atPointer, isObject, type Json, type JsonObject } from '../../../core/json.ts';
import type { Message, ToolCall } from '../../../core/model.ts';
import type { Usage } from '../../../core/usage.ts';
import {
  assistantMessage,
  contentAt,
  joinedTurns,
  numberAt,
  objectsAt,
  pieces,
  readStop,
  type StopWords,
  textAt,
  textMessage,
  toolArguments,
  without,
  withParsedArguments,
  withToolNames,
  writeContent,
  writeStop,
} from './fields.ts';
import {
  type Answer,
  disjoint,
  type ModelApi,
  type ModelRequest,
  type ServerEvent,
  type Turn,
  totalsOf,
} from './model-api.ts';

/** An interaction does not mark a refusal. */
const stops: StopWords = { 'token-cap': ['incomplete'] };

const knownSteps = /^(user_input|model_output|thought|\w+_(call|result))$/;
const contentTypes = /^(text|image|audio|video|document)$/;

/** Google's Interactions. A conversation is a list of steps, of which the server may keep the earlier ones. */
export const interactions: ModelApi = {
  provider: 'gemini',
  path: /\/interactions\/?$/,
  framing: ({ body }) => (body.stream === true ? 'events' : 'body'),

  readPrompt: ({ body }, earlier) => ({
    model: textAt(body, '/model') ?? textAt(body, '/agent') ?? null,
    messages: [
      ...textMessage('system', textAt(body, '/system_instruction') ?? ''),
      ...withToolNames(joinedTurns(conversationOf(body, earlier()).flatMap(readStep))),
    ],
    tools: objectsAt(body, '/tools').map((tool) => ({
      name: textAt(tool, '/name') ?? textAt(tool, '/type') ?? '',
      description: textAt(tool, '/description') ?? '',
      parameters: tool.parameters ?? {},
    })),
  }),

  resultWriters: (body) =>
    inputOf(body)
      .filter(({ type }) => type === 'function_result')
      .map((step) => (text) => writeContent(step, 'result', text)),

  readReply(body) {
    // A list with nothing in it is left out. Before it had steps, the API gave `outputs`.
    const isEmpty = textAt(body, '/status') !== undefined && atPointer(body, '/outputs') === undefined;
    if (!Array.isArray(atPointer(body, '/steps')) && !isEmpty) return undefined;
    const steps = outputOf(body);
    return {
      model: textAt(body, '/model'),
      text: steps
        .filter(({ type }) => type === 'model_output')
        .map((step) => contentAt(step, '/content'))
        .join('\n'),
      toolCalls: steps
        .filter((step) => step.type === 'function_call' && !resultOf(step, steps))
        .map(readCall),
      ...readStop(stops, textAt(body, '/status')),
      usage: readUsage(body),
    };
  },

  reasoning: (body) => outputOf(body).filter(({ type }) => type === 'thought'),

  // One of Google's agents runs functions too, and then their results are in the same reply.
  hostedCalls: (body) =>
    outputOf(body).flatMap((step, _, steps) => {
      const result = resultOf(step, steps);
      const isHosted = step.type === 'function_call' ? result : textAt(step, '/type')?.endsWith('_call');
      return isHosted ? { ...readCall(step), result: result && resultText(result) } : [];
    }),

  unread(body) {
    const types = outputOf(body).map((step) => textAt(step, '/type') ?? 'unnamed');
    const type = types.find((each) => !knownSteps.test(each));
    return type && `a step of type "${type}"`;
  },

  join(events) {
    const states = events.flatMap((event) => {
      const { interaction, interaction_id: id, status } = isObject(event) ? event : ({} as JsonObject);
      return isObject(interaction) ? interaction : id && status ? { id, status } : [];
    });
    if (states.length === 0) return null;
    const interaction: JsonObject = Object.assign({}, ...states);
    return outputOf(interaction).length > 0 ? interaction : { ...interaction, steps: joinSteps(events) };
  },

  ends: (event) => textAt(event, '/event_type') === 'interaction.completed',
  argumentsAt: { piece: /"arguments":\s*(?=")/g, whole: /"arguments":\s*/g },

  parsesArguments: true,

  writeReply: (answer, request) => ({
    ...outcome(answer, request),
    steps: stepsOf(withParsedArguments(answer)),
  }),

  writeStream: (answer, request) => [
    event('interaction.created', { interaction: envelope(answer.id, request) }),
    ...stepsOf(answer).flatMap(stepEvents),
    event('interaction.completed', { interaction: outcome(answer, request) }),
    { event: 'done', data: '[DONE]' },
  ],

  followUp({ path, body }, said, question) {
    const settings = isObject(body.generation_config) ? body.generation_config : {};
    return {
      path,
      body: {
        ...without(body, 'response_format', 'response_mime_type', 'background'),
        generation_config: {
          ...without(settings, 'stop_sequences'),
          ...(objectsAt(body, '/tools').length > 0 && { tool_choice: 'none' }),
        },
        stream: false,
        input: [...inputOf(body), textStep('model_output', said), textStep('user_input', question)],
      },
    };
  },

  unfinished: (id, status, request) => ({
    ...envelope(id, request),
    status: status === 'queued' ? 'in_progress' : status,
  }),
  afterRewrite,

  overloaded: 503,
  errorBody: (status, message) => ({
    error: { message, code: (STATUS_CODES[status] ?? 'error').toLowerCase().replaceAll(' ', '_') },
  }),
  errorStream: (body, request) => [
    event('interaction.created', { interaction: envelope('interaction_failed', request) }),
    event('error', { error: atPointer(body, '/error') ?? null }),
  ],
};

/** The steps that a request sends itself. It may give only the user's text, or the parts of the user's message. */
function inputOf({ input }: JsonObject): JsonObject[] {
  if (typeof input === 'string') return [textStep('user_input', input)];
  const items = isObject(input) ? [input] : objectsAt(input, '');
  const isContent = items.some((item) => contentTypes.test(textAt(item, '/type') ?? ''));
  return isContent ? [{ type: 'user_input', content: items }] : items;
}

/** The steps that the model took. An interaction that is fetched by its id also repeats its input. */
function outputOf(reply: Json): JsonObject[] {
  const steps = objectsAt(reply, '/steps');
  const since = steps.slice(steps.findLastIndex(({ type }) => type === 'user_input') + 1);
  const first = since.findIndex(({ type }) => type !== 'function_result');
  return first < 0 ? [] : since.slice(first);
}

/** Which of the earlier turns a request goes on from, or -1. */
function previousIn(earlier: readonly Turn[], request: JsonObject): number {
  const previous = textAt(request, '/previous_interaction_id');
  return previous ? earlier.findLastIndex(({ reply }) => textAt(reply, '/id') === previous) : -1;
}

function conversationOf(request: JsonObject, earlier: readonly Turn[]): JsonObject[] {
  const at = previousIn(earlier, request);
  const turn = earlier[at];
  const kept = turn ? [...conversationOf(turn.request, earlier.slice(0, at)), ...outputOf(turn.reply)] : [];
  return [...kept, ...inputOf(request)];
}

/** The request goes on from the reply before the one that the agent never saw, and itself holds the one that it did. */
function afterRewrite(body: JsonObject, earlier: readonly Turn[]): JsonObject {
  const at = previousIn(earlier, body);
  const turn = earlier[at];
  if (!turn?.withheld) return body;
  const before = afterRewrite(turn.request, earlier.slice(0, at));
  return {
    ...without(body, 'previous_interaction_id'),
    ...(before.previous_interaction_id && { previous_interaction_id: before.previous_interaction_id }),
    input: [...inputOf(before), ...outputOf(turn.reply), ...inputOf(body)],
  };
}

function readStep(step: JsonObject): Message[] {
  if (step.type === 'user_input') return [{ role: 'user', content: contentAt(step, '/content') }];
  if (step.type === 'model_output') return [assistantMessage(contentAt(step, '/content'), [])];
  if (step.type === 'function_call') return [assistantMessage('', [readCall(step)])];
  if (step.type !== 'function_result') return [];
  const toolCallId = textAt(step, '/call_id') ?? '';
  return [{ role: 'tool', content: resultText(step), toolCallId, name: textAt(step, '/name') }];
}

/** A built-in tool, such as `google_search_call`, has no name but its type. */
function readCall(step: JsonObject): ToolCall {
  return {
    id: textAt(step, '/id') ?? '',
    name: textAt(step, '/name') ?? asText(step.type ?? '').replace(/_call$/, ''),
    arguments: toolArguments(step.arguments),
  };
}

function resultOf({ id }: JsonObject, steps: readonly JsonObject[]): JsonObject | undefined {
  return id ? steps.find(({ call_id }) => call_id === id) : undefined;
}

function resultText(step: JsonObject): string {
  return contentAt(step, '/result') || asText(step.result ?? '');
}

/** Text and a function's arguments come in pieces. Any other delta holds whole fields of its step. */
function joinSteps(events: readonly Json[]): JsonObject[] {
  const steps = new Map<Json | undefined, JsonObject>();
  const seen = new Set<Json | undefined>();
  for (const { event_id: id, index, step: opened, delta } of events.filter((value) => isObject(value))) {
    // A resumed stream may repeat events.
    if (id && seen.has(id)) continue;
    seen.add(id);
    if (isObject(opened)) steps.set(index, { ...opened });
    if (!isObject(delta)) continue;
    const step = steps.get(index) ?? { type: delta.type === 'text' ? 'model_output' : (delta.type ?? null) };
    steps.set(index, step);
    if (delta.type === 'text')
      step.content = [{ type: 'text', text: contentAt(step, '/content') + (textAt(delta, '/text') ?? '') }];
    else if (delta.type === 'arguments_delta')
      step.arguments = (textAt(step, '/arguments') ?? '') + (textAt(delta, '/arguments') ?? '');
    else if (delta.type === 'thought_signature') step.signature = delta.signature ?? null;
    else if (delta.type === step.type) Object.assign(step, delta);
  }
  return [...steps.values()];
}

/** As in generateContent, thoughts and what tools fed back are counted apart. */
function readUsage(body: Json): Usage {
  const count = (kind: string): number => numberAt(body, `/usage/total_${kind}_tokens`) ?? 0;
  return disjoint({
    input: count('input') + count('tool_use'),
    output: count('output') + count('thought'),
    cacheRead: count('cached'),
    reasoning: count('thought'),
  });
}

function textStep(type: string, text: string): JsonObject {
  return { type, content: [{ type: 'text', text }] };
}

function stepsOf({ text, toolCalls, reasoning = [] }: Answer): JsonObject[] {
  return [
    ...reasoning,
    ...(text ? [textStep('model_output', text)] : []),
    ...toolCalls.map(({ id, name, arguments: given }) => ({
      type: 'function_call',
      id,
      name,
      arguments: given,
    })),
  ];
}

function stepEvents(step: JsonObject, index: number): ServerEvent[] {
  if (step.type === 'thought') return [event('step.start', { index, step }), event('step.stop', { index })];
  const isText = step.type === 'model_output';
  const deltas: JsonObject[] = isText
    ? pieces(contentAt(step, '/content')).map((text) => ({ type: 'text', text }))
    : pieces(asText(step.arguments ?? {})).map((piece) => ({ type: 'arguments_delta', arguments: piece }));
  return [
    event('step.start', { index, step: isText ? without(step, 'content') : { ...step, arguments: {} } }),
    ...deltas.map((delta) => event('step.delta', { index, delta })),
    event('step.stop', { index }),
  ];
}

function event(type: string, fields: JsonObject): ServerEvent {
  return { event: type, data: { ...fields, event_type: type } };
}

function envelope(id: string, { body }: ModelRequest): JsonObject {
  const by: JsonObject = body.agent ? { agent: body.agent } : { model: body.model ?? 'script' };
  return { id, object: 'interaction', status: 'in_progress', ...by };
}

/** A finished interaction, without its steps. */
function outcome(answer: Answer, request: ModelRequest): JsonObject {
  const { id, toolCalls, stop, usage } = answer;
  const status = toolCalls.length > 0 ? 'requires_action' : 'completed';
  const { input, output, cacheRead, reasoning } = totalsOf(usage);
  return {
    ...envelope(id, request),
    status: stop === 'content-filter' ? 'failed' : (writeStop(stops, answer) ?? status),
    usage: {
      total_input_tokens: input,
      total_cached_tokens: cacheRead,
      total_output_tokens: output - reasoning,
      total_thought_tokens: reasoning,
      total_tokens: input + output,
    },
  };
}
