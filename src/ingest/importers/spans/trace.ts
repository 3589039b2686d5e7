import { InputError } from '../../../core/errors.ts';
import { asText, type Json } from '../../../core/json.ts';
import type { Step } from '../../../core/step.ts';
import type { Usage } from '../../../core/trial.ts';
import { totalUsage } from '../../../core/usage.ts';
import type { Input } from '../files/input.ts';
import type { Reading } from '../importer.ts';
import { byScorer, type Scored, type Scores } from '../scorers.ts';
import { numbered, type StepDraft } from '../steps.ts';
import { answerIn, callsIn } from './words.ts';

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
  reading: Reading,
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
    reading.note(`Left out the ${spanName}s whose root ${spanName} is not in the export.`);
  }
  return byScorer(survey(), results(), reading, file);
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
