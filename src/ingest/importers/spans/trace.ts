import { InputError } from '../../../core/errors.ts';
import { asText, isObject, type Json, type JsonObject } from '../../../core/json.ts';
import type { Message } from '../../../core/model.ts';
import type { Step } from '../../../core/step.ts';
import { totalUsage, type Usage } from '../../../core/usage.ts';
import type { Input } from '../files/input.ts';
import type { ReadContext } from '../importer.ts';
import { messageOf, type TracedCall } from '../otel/messages.ts';
import { byScorer, type Scored, type Scores } from '../scorers.ts';
import { numbered, type StepDraft } from '../steps.ts';

/** What LangSmith's runs and Braintrust's spans have in common. Times are milliseconds since 1970. */
export interface Span {
  id: string;
  parent: string | undefined;
  kind: 'model' | 'tool' | 'other';
  name: string;
  start: number | undefined;
  end: number | undefined;
  input: Json;
  output: Json;
  error: string | undefined;
  usage: Usage;
}

/** A tool whose results are trees of spans. */
interface Tracer<Item> {
  /** Every span of the export. It is called more than once. */
  read(): AsyncIterable<Item>;
  /** The experiment that a root span is part of. */
  experimentOf(root: Item): string | undefined;
  scoresOf(span: Item): Scores;
  resultOf(root: Item, spans: Item[], severalExperiments: boolean): Scored;
  /** The tool's word for a span. */
  spanName: string;
}

/** A result for each trace and scorer. */
export function resultsOfTraces<Item extends Span & { trace: string }>(
  tracer: Tracer<Item>,
  inputs: readonly Input[],
  context: ReadContext,
): ReturnType<typeof byScorer> {
  const { spanName } = tracer;
  const file = inputs[0]?.file ?? '';
  const experiments = new Set<string | undefined>();
  async function* survey(): AsyncGenerator<Scores> {
    for await (const span of tracer.read()) {
      if (!span.parent) experiments.add(tracer.experimentOf(span));
      yield tracer.scoresOf(span);
    }
  }
  async function* results(): AsyncGenerator<Scored> {
    let rootless = false;
    for await (const spans of tracesIn(tracer.read)) {
      const root = spans.find(({ parent }) => !parent);
      if (root) yield tracer.resultOf(root, spans, experiments.size > 1);
      else rootless = true;
    }
    if (!rootless) return;
    if (experiments.size === 0)
      throw new InputError(
        `a trial is a root ${spanName}, and every ${spanName} here has a parent. Export whole traces.`,
        { file },
      );
    context.note(`Left out the ${spanName}s whose root ${spanName} is not in the export.`);
  }
  return byScorer(survey(), results(), context, file);
}

/** Gathers items into their traces, in whatever order they come. A first pass counts, so each is let go once whole. */
async function* tracesIn<Item extends { trace: string }>(
  read: () => AsyncIterable<Item>,
): AsyncGenerator<Item[]> {
  const sizes = new Map<string, number>();
  for await (const { trace } of read()) sizes.set(trace, (sizes.get(trace) ?? 0) + 1);
  const open = new Map<string, Item[]>();
  for await (const item of read()) {
    const items = open.get(item.trace) ?? [];
    open.set(item.trace, items);
    if (items.push(item) < (sizes.get(item.trace) ?? 0)) continue;
    open.delete(item.trace);
    yield items;
  }
}

/** The model and tool calls under a root, and what they used. A wrapper around a model call is not a second call. */
export function activityOf(
  root: Span,
  spans: readonly Span[],
): { steps: Step[]; actions: string[] | null; usage: Usage } {
  const wrappers = new Set(spans.filter(({ kind }) => kind === 'model').map(({ parent }) => parent));
  const calls = spans
    .filter(({ kind, id }) => kind === 'tool' || (kind === 'model' && !wrappers.has(id)))
    .sort((a, b) => (a.start ?? 0) - (b.start ?? 0));
  const since = (time: number | undefined): number | null =>
    time === undefined || root.start === undefined ? null : time - root.start;
  const unmatched = calls.filter(({ kind }) => kind === 'tool').map(({ name }) => name);
  const hasSpan = (name: string): boolean =>
    unmatched.includes(name) && unmatched.splice(unmatched.indexOf(name), 1).length > 0;
  const drafts = calls.flatMap(({ kind, name, start, end, input, output, error, usage }): StepDraft[] => {
    const common = { name, startMs: since(start), endMs: since(end), error: error ?? null };
    if (kind === 'tool')
      return [{ ...common, kind, arguments: input, ...(output !== null && { result: asText(output) }) }];
    const asked = callsIn(output);
    const toolCalls = asked.filter(({ hosted }) => !hosted);
    // With no span, only a call that the provider ran is known to have run.
    const inferred = asked
      .filter((call) => !hasSpan(call.name))
      .map(
        (call): StepDraft => ({
          kind: 'tool',
          name: call.name,
          arguments: call.arguments,
          reached: call.hosted ?? null,
        }),
      );
    return [
      { ...common, kind: 'model', completion: { text: answerIn(output) ?? '', toolCalls, usage } },
      ...inferred,
    ];
  });
  // A model call that no tool call follows is a message to the user.
  const actions = drafts.flatMap(({ kind, name }, at) =>
    kind === 'tool' ? name : drafts[at + 1]?.kind === 'tool' ? [] : 'respond',
  );
  const stated = root.usage.inputTokens !== null || root.usage.usd !== null;
  return {
    steps: numbered(drafts),
    actions: calls.length > 0 ? actions : null,
    usage: stated
      ? root.usage
      : totalUsage(calls.filter(({ kind, error }) => kind === 'model' && !error).map(({ usage }) => usage)),
  };
}

// A span's input and output are whatever a function took and gave: often a provider's reply or LangChain's messages.

/** An input as text: the message, where it is only one from the user. */
export function questionIn(input: Json): string | undefined {
  const [only, other] = chatIn(input).filter(({ role }) => role !== 'system');
  return only?.role === 'user' && !other && only.content ? only.content : wordsOf(input);
}

/** An output as text. Of a conversation, only the last message is the answer, and no check may find the rest in it. */
export function answerIn(output: Json): string | undefined {
  return replyIn(output)?.content ?? wordsOf(output);
}

/** The assistant's message that an output ends with. */
function replyIn(output: Json): Message | undefined {
  const choices = isObject(output) ? (output.choices ?? output.generations) : output;
  const [choice] = Array.isArray(choices) ? choices.flat() : [];
  const last = chatIn(isObject(choice) && choice.message ? [choice.message] : output).at(-1);
  return last?.role === 'assistant' ? last : undefined;
}

/** The tool calls in a model's output, which may also be the items of OpenAI's Responses. */
function callsIn(output: Json): TracedCall[] {
  const items = isObject(output) ? (output.output ?? output.content) : output;
  const reply =
    replyIn(output) ?? messageOf({ content: Array.isArray(items) ? items : [] }, 'assistant').at(-1);
  return reply?.toolCalls ?? [];
}

/** LangGraph gives each message a random id, which would make a task of every repeat. */
export function withoutMessageIds(input: Json): Json {
  if (!isObject(input) || !Array.isArray(input.messages)) return input;
  const bare = (message: Json): Json =>
    isObject(message) && typeof message.id === 'string'
      ? Object.fromEntries(Object.entries(message).filter(([key]) => key !== 'id'))
      : message;
  return { ...input, messages: input.messages.map(bare) };
}

/** One that is only `{ question: "…" }` is its one value. */
function wordsOf(value: Json): string | undefined {
  const [only, ...others] = isObject(value) ? Object.values(value) : [];
  return value === null ? undefined : asText(typeof only === 'string' && others.length === 0 ? only : value);
}

/** Empty unless the value is nothing but messages. */
function chatIn(value: Json): Message[] {
  const held = isObject(value) && Object.keys(value).length === 1 ? (value.messages ?? value) : value;
  const items = [held].flat().filter((item) => !isObject(item) || item.type !== 'reasoning');
  const messages = items.map(messageIn).filter((message) => message !== undefined);
  return messages.length < items.length ? [] : messages.flatMap((message) => messageOf(message, 'user'));
}

/** LangChain calls a role a type, and serialises a message's fields as `kwargs`. */
function messageIn(item: Json): JsonObject | undefined {
  const fields = isObject(item) && isObject(item.kwargs) ? item.kwargs : item;
  if (!isObject(fields) || !('content' in fields)) return undefined;
  const role = fields.role ?? fields.type;
  const isRole = typeof role === 'string' && /^(system|developer|user|human|assistant|ai|tool)$/.test(role);
  return isRole ? { ...fields, role } : undefined;
}
