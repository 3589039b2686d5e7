import { z } from 'zod';
import { groupBy } from '../../../analysis/measure/grouping.ts';
import { atPointer, isObject, type Json, type JsonObject, parseJson } from '../../../core/json.ts';
import {
  anyJson,
  extra,
  extraNumber,
  extraText,
  instantOf,
  isoTime,
  msBetween,
  parsePart,
  usageFrom,
} from '../fields.ts';
import { type Input, placeWhere } from '../files/input.ts';
import { valuesAt } from '../files/json.ts';
import type { Importer, ReadContext, ReadOptions } from '../importer.ts';
import { taskNamed } from '../names.ts';
import { type Scored, type Scores, scoresFrom } from '../scorers.ts';
import { parsedArguments } from '../steps.ts';
import { dollars, durations, gradesIn, isBlank, isNumeric, numbersIn } from '../table/cells.ts';
import { roleOf } from '../table/columns.ts';
import type { Sheet } from '../table/sheet.ts';
import { refusing } from '../table/sheet.ts';
import { columnsOf, downloadedSheets } from './download.ts';
import { activityOf, answerIn, questionIn, resultsOfTraces, type Span, withoutMessageIds } from './trace.ts';

// LangSmith's run format: `Run` in its SDK's schemas, as `list_runs`, the API, bulk export and its command give it.

const time = extra(z.union([z.string(), z.number()]));

const cacheCounts = z.object({ cache_read: extraNumber, cache_creation: extraNumber });

/** A decimal, which is often written as text. */
const cost = extra(z.coerce.number());

/** What the SDK sends, from which the server works out a run's own counts. */
const sentUsage = extra(
  z.object({
    input_tokens: extraNumber,
    output_tokens: extraNumber,
    input_token_details: extra(cacheCounts),
  }),
);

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
  extra: extra(z.object({ metadata: extra(z.object({ usage_metadata: sentUsage })) })),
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
  read: (inputs, context) =>
    resultsOfTraces(
      {
        read: () => runsIn(inputs, context),
        experimentOf: sessionOf,
        scoresOf: (run) => (run.parent ? new Map() : scoresOf(run)),
        resultOf,
        spanName: 'run',
      },
      inputs,
      context,
    ),
};

const sessionOf = (run: Run): string | undefined => run.session_id ?? run.project_id;

async function* runsIn(inputs: readonly Input[], context: ReadContext): AsyncGenerator<Run> {
  for (const input of inputs) {
    let position = 0;
    const next = (value: Json): Run[] => withChildren(value, input.file, `run ${++position}`);
    if (input.kind === 'text') for await (const value of runsInCsv(input, context)) yield* next(value);
    else for await (const { value } of valuesAt(input, [placeIn(input) ?? ''])) yield* next(value);
  }
}

function withChildren(value: Json, file: string, part: string, above?: Run): Run[] {
  const given = parsePart(runSchema, value, { file, part, tool: 'LangSmith' });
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
  const output = parsedArguments(given.outputs);
  const sent = given.extra?.metadata?.usage_metadata ?? sentUsage.parse(atPointer(output, '/usage_metadata'));
  const cache = details?.raw ?? details ?? sent?.input_token_details;
  const counts = {
    input: tokens.prompt_tokens ?? sent?.input_tokens,
    output: tokens.completion_tokens ?? sent?.output_tokens,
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
    // The SDK's way of saying that a function gave nothing, as when it threw.
    output: isObject(output) && output.output === null && Object.keys(output).length === 1 ? null : output,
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

// An experiment's CSV. Its `status` says only whether a run ended without an exception, and is no outcome.

const identifyingKeys = ['id', 'inputs', 'outputs', 'run', 'status'];

/** Every other column is a feedback key. */
const fixed = [
  ...identifyingKeys,
  ...['reference_outputs', 'session_name', 'repetition', 'error', 'latency', 'tokens', 'total_cost'],
];

async function isLangsmithCsv(input: Input, options: ReadOptions): Promise<boolean> {
  const names = await columnsOf(input, fixed, options);
  return identifyingKeys.every((name) => names.includes(name)) || (isFrame(names) && !options.columns?.task);
}

/** A data frame from the SDK's `to_pandas` or `get_test_results`, which has a column for each key. */
function isFrame(names: readonly string[]): boolean {
  return [/^id$/, /^execution_time$/, /^feedback\./, /^inputs?\./].every((shape) =>
    names.some((name) => shape.test(name)),
  );
}

/** Its `id` is the run's. `get_test_results` drops the example's, so equal inputs are then one task. */
function* runsInFrame(sheet: Sheet, file: string, context: ReadContext): Generator<Json> {
  const { names, rows } = sheet;
  const onBad = refusing(sheet, file);
  const others = names.filter((name) => !name.startsWith('feedback.'));
  const feedback = gradedKeys(sheet, others, context).map(
    (key) => [key.slice('feedback.'.length), gradesIn(sheet, names.indexOf(key), onBad)] as const,
  );
  const times = numbersIn(sheet, names.indexOf('execution_time'), durations('execution_time'), onBad);
  for (const [at, { cells }] of rows.entries()) {
    const cell = (name: string): string | null => cells[names.indexOf(name)] || null;
    const under = (prefix: RegExp): JsonObject | null => {
      const own = names.filter((name) => prefix.test(name) && cell(name));
      return own.length > 0
        ? Object.fromEntries(own.map((name) => [name.replace(prefix, ''), cell(name)]))
        : null;
    };
    yield {
      id: cell('id'),
      reference_example_id: cell('example_id'),
      inputs: under(/^inputs?\./),
      outputs: under(/^outputs\./),
      error: cell('error'),
      duration_ms: times[at] ?? null,
      feedback_stats: Object.fromEntries(feedback.map(([key, scores]) => [key, scores[at] ?? null])),
    };
  }
}

/** Each row as the root run that the API would give. */
async function* runsInCsv(input: Input, context: ReadContext): AsyncGenerator<Json> {
  if (isFrame(await columnsOf(input, fixed, context))) {
    for await (const sheet of downloadedSheets(input, fixed, 'id', context))
      yield* runsInFrame(sheet, input.file, context);
    return;
  }
  for await (const sheet of downloadedSheets(input, fixed, 'status', context)) {
    const { names, rows } = sheet;
    const numbers = (name: string, units: Record<string, number>): (number | undefined)[] =>
      numbersIn(sheet, names.indexOf(name), units, refusing(sheet, input.file));
    const feedback = gradedKeys(sheet, fixed, context).map(
      (key) => [key, gradesIn(sheet, names.indexOf(key), refusing(sheet, input.file))] as const,
    );
    const [costs, times] = [numbers('total_cost', dollars), numbers('latency', durations('latency'))];
    for (const [at, { cells }] of rows.entries()) {
      const cell = (name: string): string | null => cells[names.indexOf(name)] || null;
      const run = parseJson(cell('run') ?? '');
      yield {
        id: (isObject(run) && run.id) || null,
        reference_example_id: cell('id'),
        session_id: cell('session_name'),
        inputs: cell('inputs'),
        outputs: cell('outputs'),
        error: cell('error'),
        total_cost: costs[at] ?? null,
        duration_ms: times[at] ?? null,
        feedback_stats: Object.fromEntries(feedback.map(([key, scores]) => [key, scores[at] ?? null])),
      };
    }
  }
}

/** Feedback in words, such as a category, is a grade only under a name such as `passed`. */
function gradedKeys({ names, rows }: Sheet, others: readonly string[], { note }: ReadContext): string[] {
  return names.filter((name, column) => {
    if (!name || others.includes(name)) return false;
    if (roleOf(name, {}) === 'outcome') return true;
    const cells = rows.map((row) => row.cells[column] ?? '').filter((cell) => !isBlank(cell));
    if (cells.filter((cell) => isNumeric(cell) || /^(true|false)$/i.test(cell)).length >= cells.length / 2)
      return true;
    note(`Left out "${name}", which holds words. If they are pass and fail, name it with --outcome-column.`);
    return false;
  });
}
