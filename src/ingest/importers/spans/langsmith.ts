import { z } from 'zod';
import { groupBy } from '../../../analysis/measure/grouping.ts';
import { isObject, type Json, parseJson } from '../../../core/json.ts';
import { parsedArguments } from '../conversation.ts';
import { type Input, placeWhere } from '../files/input.ts';
import { valuesAt } from '../files/json.ts';
import type { Importer, Reading } from '../importer.ts';
import { taskNamed } from '../names.ts';
import { instantOf, isoTime, msBetween, usageFrom } from '../quantities.ts';
import { type Scored, type Scores, scoresFrom } from '../scorers.ts';
import { anyJson, extra, extraNumber, extraText, shaped } from '../shape.ts';
import { isLangsmithCsv, runsInCsv } from './langsmith-csv.ts';
import { activityOf, resultsOfTraces, type Span } from './trace.ts';
import { answerIn, questionIn, withoutMessageIds } from './words.ts';

// LangSmith's run format: `Run` in its SDK's schemas, as `list_runs`, the API, bulk export and its command give it.

const time = extra(z.union([z.string(), z.number()]));

const cacheCounts = z.object({ cache_read: extraNumber, cache_creation: extraNumber });

/** A decimal, which is often written as text. */
const cost = extra(z.coerce.number());

const runSchema = z.object({
  id: extraText,
  run_id: extraText,
  trace_id: extraText,
  parent_run_id: extraText,
  /** Version 2 of the API has only this list, from the root down, and calls a session a project. */
  parent_run_ids: extra(z.array(z.string())),
  project_id: extraText,
  name: extraText,
  run_type: extraText,
  start_time: time,
  end_time: time,
  duration_ms: extraNumber,
  inputs: anyJson,
  outputs: anyJson,
  error: extraText,
  reference_example_id: extraText,
  session_id: extraText,
  session_name: extraText,
  feedback_stats: anyJson,
  tags: extra(z.array(z.string())),
  prompt_tokens: extraNumber,
  completion_tokens: extraNumber,
  prompt_token_details: extra(cacheCounts.extend({ raw: extra(cacheCounts) })),
  total_cost: cost,
  /** Where the `langsmith` command puts the same figures. */
  token_usage: extra(z.object({ prompt_tokens: extraNumber, completion_tokens: extraNumber })),
  costs: extra(z.object({ total_cost: cost })),
  child_runs: extra(z.array(z.custom<Json>())),
});

type Given = z.infer<typeof runSchema>;
type Place = Pick<Span, 'id' | 'parent'> & { trace: string; file: string };
type Run = Given & Span & Place;

const places = ['', 'runs.*', 'items.*', 'traces.*', 'examples_with_runs.*.runs.*'];

function placeIn(input: Input): string | undefined {
  return placeWhere(
    input,
    places,
    (has) =>
      (has('id') || has('run_id')) &&
      (has('feedback_stats') ||
        (has('run_type') && ['trace_id', 'inputs', 'start_time', 'reference_example_id'].some(has))),
  );
}

export const langsmith: Importer = {
  format: 'langsmith',
  name: 'LangSmith',
  namesScorers: true,
  recognises: (input, options) => placeIn(input) !== undefined || isLangsmithCsv(input, options),
  read: (inputs, reading) =>
    resultsOfTraces(
      {
        read: () => runsIn(inputs, reading),
        experimentOf: sessionOf,
        scoresOf: (run) => (run.parent ? new Map() : scoresOf(run)),
        resultOf,
        spanName: 'run',
      },
      inputs,
      reading,
    ),
};

const sessionOf = (run: Run): string | undefined => run.session_id ?? run.project_id;

async function* runsIn(inputs: readonly Input[], reading: Reading): AsyncGenerator<Run> {
  for (const input of inputs) {
    let position = 0;
    const next = (value: Json): Run[] => withChildren(value, input.file, `run ${++position}`);
    if (input.kind === 'text') for await (const value of runsInCsv(input, reading)) yield* next(value);
    else for await (const { value } of valuesAt(input, [placeIn(input) ?? ''])) yield* next(value);
  }
}

function withChildren(value: Json, file: string, part: string, above?: Run): Run[] {
  const given = shaped(runSchema, value, { file, part, tool: 'LangSmith' });
  const id = given.id ?? given.run_id ?? `${file} ${part}`;
  const parent = given.parent_run_id ?? given.parent_run_ids?.at(-1) ?? above?.id;
  const trace = parent ? (above?.trace ?? given.trace_id ?? parent) : id;
  const run = runOf(given, { id, parent, trace, file });
  return [
    run,
    ...(given.child_runs ?? []).flatMap((child, at) => withChildren(child, file, `${part}.${at + 1}`, run)),
  ];
}

function runOf(given: Given, place: Place): Run {
  const { run_type, prompt_token_details: details } = given;
  const tokens = given.token_usage ?? given;
  const cache = details?.raw ?? details;
  const counts = {
    input: tokens.prompt_tokens,
    output: tokens.completion_tokens,
    cacheRead: cache?.cache_read,
    cacheWrite: cache?.cache_creation,
  };
  return {
    ...given,
    ...place,
    kind: run_type === 'llm' ? 'model' : run_type === 'tool' || run_type === 'retriever' ? 'tool' : 'other',
    name: given.name ?? run_type ?? 'run',
    start: instantOf(given.start_time),
    end: instantOf(given.end_time),
    input: parsedArguments(given.inputs),
    output: parsedArguments(given.outputs),
    error: given.error || undefined,
    usage: usageFrom(counts, given.total_cost || given.costs?.total_cost),
  };
}

/**
 * Each feedback key's average. Bulk export writes the statistics as JSON text. The command writes an average of 0
 * for feedback that has only words, where `n` is 0.
 */
function scoresOf({ feedback_stats: written }: Run): Scores {
  const stats = typeof written === 'string' ? parseJson(written) : written;
  const entries = Object.entries(isObject(stats) ? stats : {});
  const scores = scoresFrom(
    entries.map(([key, each]) => [key, isObject(each) ? (each.n === 0 ? null : each.avg) : each]),
  );
  for (const [key, each] of entries)
    if (isObject(each) && each.errors && !scores.has(key))
      scores.set(key, { error: 'its feedback is marked as an error' });
  return scores;
}

/** A run may come twice: as a copy, or once as it starts and once as it ends. */
function merged(first: Run, versions: readonly Run[]): Run {
  if (versions.length < 2) return first;
  const stated = versions.flatMap((run) => Object.entries(run).filter(([, value]) => value != null));
  const { id, parent, trace, file } = first;
  return runOf(Object.fromEntries(stated), { id, parent, trace, file });
}

function resultOf(first: Run, found: readonly Run[], severalSessions: boolean): Scored {
  const runs = [...groupBy(found, ({ id }) => id).values()].flatMap((versions) =>
    versions.slice(0, 1).map((run) => merged(run, versions)),
  );
  const root = runs.find(({ id }) => id === first.id) ?? first;
  const scores = scoresOf(root);
  return {
    ...activityOf(root, runs),
    file: root.file,
    task: root.reference_example_id ?? taskNamed(withoutMessageIds(root.input) ?? root.id),
    agent: root.session_name ?? (severalSessions ? sessionOf(root) : undefined),
    scores,
    outcome: root.error && scores.size === 0 ? 'errored' : undefined,
    severity: root.error ? 'bounded' : null,
    reason: root.error,
    tags: root.tags,
    input: questionIn(root.input),
    answer: answerIn(root.output),
    startedAt: isoTime(root.start),
    resources: { durationMs: msBetween(root.start, root.end) ?? root.duration_ms ?? null },
  };
}
