import { z } from 'zod';
import { mean } from '../../../analysis/measure/arithmetic.ts';
import { groupBy } from '../../../analysis/measure/grouping.ts';
import { asText, type Json } from '../../../core/json.ts';
import { clipped } from '../../../core/text.ts';
import {
  anyJson,
  extra,
  extraNumber,
  extraText,
  isoTime,
  msBetween,
  msFrom,
  parsePart,
  usageFrom,
} from '../fields.ts';
import { type Input, placeWhere } from '../files/input.ts';
import { valuesAt } from '../files/json.ts';
import type { Importer, ReadContext, ReadOptions } from '../importer.ts';
import { taskNamed } from '../names.ts';
import { type Scored, type Scores, scoresFrom } from '../scorers.ts';
import { parsedArguments } from '../steps.ts';
import { roleOf } from '../table/columns.ts';
import { columnsOf, downloadedSheets } from './download.ts';
import { activityOf, answerIn, questionIn, resultsOfTraces, type Span, withoutMessageIds } from './trace.ts';

// `ExperimentEvent` in Braintrust's API: what /v1/experiment/ID/fetch, a BTQL query and a download hold.
// A download has only root spans, with no ids, and with their traces' scores and metrics.

const eventSchema = z.object({
  id: extraText,
  /** On a row as the SDK logs it, which adds to the earlier row of its id. */
  _is_merge: extra(z.boolean()),
  span_id: extraText,
  root_span_id: extraText,
  span_parents: extra(z.array(z.string())),
  experiment_id: extraText,
  span_attributes: extra(z.object({ name: extraText, type: extraText, purpose: extraText })),
  input: anyJson,
  output: anyJson,
  error: anyJson,
  scores: z.record(z.string(), z.union([z.number(), z.boolean()]).nullable()).nullish(),
  metadata: extra(z.object({ scorer_errors: extra(z.record(z.string(), anyJson)) })),
  tags: extra(z.array(z.string())),
  created: extraText,
  /** Its times are in seconds. */
  metrics: extra(z.record(z.string(), extraNumber)),
});

type Given = z.infer<typeof eventSchema>;
type Event = Omit<Given, keyof Span> & Span & { given: Given; trace: string; file: string };

const places = ['', 'events.*', 'data.*'];

const eventKeys = Object.keys(eventSchema.shape);
const downloaded = ['input', 'metrics', 'created'];
const identifyingKeys = [
  ['span_id', 'root_span_id'],
  ['input', 'output', 'expected', 'scores'],
  [...downloaded, 'scores'],
];

function placeIn(input: Input): string | undefined {
  return placeWhere(input, places, (has) => identifyingKeys.some((keys) => keys.every(has)));
}

/** One to which someone has added a column of grades is read as any other table. */
async function isCsv(input: Input, options: ReadOptions): Promise<boolean> {
  const names = await columnsOf(input, eventKeys, options);
  const isGraded = names.some((name) => /^(outcome|score)$/.test(roleOf(name, {}) ?? ''));
  return !isGraded && downloaded.every((name) => names.includes(name));
}

export const braintrust: Importer = {
  format: 'braintrust',
  name: 'Braintrust',
  namesScorers: true,
  recognises: (input, options) => placeIn(input) !== undefined || isCsv(input, options),
  read: (inputs, context) =>
    resultsOfTraces(
      {
        read: () => eventsIn(inputs, context),
        experimentOf: (root) => root.experiment_id,
        scoresOf: (event) => scoresOf([event]),
        resultOf,
        spanName: 'span',
      },
      inputs,
      context,
    ),
};

/** In the CSV, a cell is JSON, and an empty one is null. */
async function* recordsIn(input: Input, context: ReadContext): AsyncGenerator<{ value: Json }> {
  if (input.kind !== 'text') return yield* valuesAt(input, [placeIn(input) ?? '']);
  for await (const { names, rows } of downloadedSheets(input, eventKeys, 'metrics', context))
    for (const { cells } of rows)
      yield {
        value: Object.fromEntries(names.map((name, at) => [name, parsedArguments(cells[at] || null)])),
      };
}

async function* eventsIn(inputs: readonly Input[], context: ReadContext): AsyncGenerator<Event> {
  for (const input of inputs) {
    const { file } = input;
    let position = 0;
    for await (const { value } of recordsIn(input, context)) {
      const given = parsePart(eventSchema, value, { file, part: `event ${++position}`, tool: 'Braintrust' });
      yield eventOf(given, given.span_id ?? given.id ?? `${file} ${position}`, file);
    }
  }
}

function eventOf(given: Given, id: string, file: string): Event {
  const { span_attributes: { name, type } = {}, metrics = {} } = given;
  const counts = {
    input: metrics.prompt_tokens,
    output: metrics.completion_tokens,
    cacheRead: metrics.prompt_cached_tokens,
    cacheWrite: metrics.prompt_cache_creation_tokens,
    reasoning: metrics.completion_reasoning_tokens,
  };
  return {
    ...given,
    given,
    file,
    id,
    parent: given.span_parents?.[0],
    trace: given.root_span_id ?? id,
    kind: type === 'llm' ? 'model' : type === 'tool' ? 'tool' : 'other',
    name: name ?? type ?? 'span',
    start: msFrom(metrics.start) ?? undefined,
    end: msFrom(metrics.end) ?? undefined,
    input: given.input ?? null,
    output: given.output ?? null,
    error: given.error ? asText(given.error) : undefined,
    usage: usageFrom(counts, metrics.estimated_cost),
  };
}

/** Pages of a fetch can repeat an event, and the first is the latest. The SDK logs a span in parts, which add up. */
function merged(earlier: Event, { given }: Event): Event {
  if (!given._is_merge && !earlier._is_merge) return earlier;
  const { metrics, scores, metadata, span_attributes: span } = earlier.given;
  const whole = {
    ...earlier.given,
    ...Object.fromEntries(Object.entries(given).filter(([, value]) => value != null)),
    metrics: { ...metrics, ...given.metrics },
    scores: { ...scores, ...given.scores },
    metadata: { ...metadata, ...given.metadata },
    span_attributes: { ...span, ...given.span_attributes },
  };
  return eventOf(whole, earlier.id, earlier.file);
}

/** Scorers write to spans of their own. Where a trace has one name several times, Braintrust takes the mean. */
function scoresOf(events: readonly Event[]): Scores {
  const given = events
    .flatMap(({ scores }) => Object.entries(scores ?? {}))
    .filter(([, score]) => score !== null);
  const scores = scoresFrom(
    [...groupBy(given, ([name]) => name)].map(([name, all]) => [
      name,
      mean(all.map(([, score]) => Number(score))),
    ]),
  );
  // An error handler may have put a 0 in place of the score.
  for (const { metadata } of events)
    for (const [name, error] of Object.entries(metadata?.scorer_errors ?? {}))
      scores.set(name, { error: clipped(asText(error ?? '').trim(), 500) });
  return scores;
}

function resultOf(first: Event, found: readonly Event[], severalExperiments: boolean): Scored {
  const events = [...groupBy(found, ({ id }) => id).values()].map((versions) => versions.reduce(merged));
  const root = events.find(({ id }) => id === first.id) ?? first;
  const scores = scoresOf(events);
  const task =
    events.find(({ span_attributes: span, parent }) => span?.type === 'task' && parent === root.id) ?? root;
  return {
    ...activityOf(root, withoutScoring(events)),
    file: root.file,
    // Braintrust too takes rows with equal inputs for trials of one case.
    task: taskNamed(withoutMessageIds(root.input) ?? root.id),
    agent: severalExperiments ? root.experiment_id : undefined,
    scores,
    scoringError:
      events.find(({ span_attributes: span, error }) => span?.type === 'score' && error)?.error ??
      [...scores.values()].find(({ error }) => error)?.error,
    outcome: root.error && scores.size === 0 ? 'errored' : undefined,
    severity: root.error ? 'bounded' : null,
    reason: root.error,
    tags: root.tags,
    input: questionIn(root.input),
    answer: answerIn(root.output),
    startedAt: isoTime(root.start ?? root.created),
    resources: { durationMs: msBetween(task.start, task.end) },
  };
}

/** A judge's model calls are not the agent's. */
function withoutScoring(events: readonly Event[]): Event[] {
  const children = groupBy(events, ({ parent }) => parent);
  const scoring = new Set(
    events.filter(({ span_attributes: span }) => span?.type === 'score' || span?.purpose === 'scorer'),
  );
  for (const { id } of scoring) for (const child of children.get(id) ?? []) scoring.add(child);
  return events.filter((event) => !scoring.has(event));
}
