import { basename } from 'node:path';
import { z } from 'zod';
import { InputError } from '../../../core/errors.ts';
import { asText, atPointer, isObject, type Json, type JsonObject } from '../../../core/json.ts';
import { anyJson, extra, extraText, parsePart } from '../fields.ts';
import { inNaturalOrder } from '../files/bytes.ts';
import type { Input } from '../files/input.ts';
import { documentIn, firstAt, valuesAt } from '../files/json.ts';
import { type Archive, openArchive } from '../files/zip.ts';
import type { Importer } from '../importer.ts';
import { distinctNames, joined } from '../names.ts';
import { byScorer, type Scored, type Scores } from '../scorers.ts';
import { resultOf, sampleSchema } from './sample.ts';

const headerSchema = z.object({
  status: extraText,
  eval: extra(z.object({ task: extraText, task_args: anyJson, model: extraText })),
  plan: extra(z.object({ steps: extra(z.array(z.object({ solver: z.string() }))), config: anyJson })),
});

type Header = z.infer<typeof headerSchema>;

export const inspect: Importer = {
  format: 'inspect',
  name: 'Inspect AI',
  namesScorers: true,
  recognises: isLog,
  async *read(inputs, context) {
    const headers: Header[] = [];
    for (const input of inputs) headers.push(headerSchema.parse(await headerOf(input)));
    // Samples of two evaluations are different tasks, though both number theirs from 1.
    const suites = distinctNames(
      headers.map((header) => ['', header.eval?.task, settings(header.eval?.task_args)]),
    );
    const agents = agentsOf(headers, suites);
    for (const [at, input] of inputs.entries()) {
      const { status = 'success', eval: { model } = {} } = headers[at] ?? {};
      const names = { agent: joined(agents[at]), suite: suites[at], model };
      let empty = true;
      for await (const result of byScorer(survey(input), results(input, names), context, input.file)) {
        empty = false;
        yield result;
      }
      if (empty && inputs.length === 1)
        throw new InputError(
          `this log has the status "${status}" and holds no samples. Run the evaluation again${status === 'success' ? ' without --no-log-samples' : ''}.`,
          { file: input.file },
        );
      if (empty) context.note(`${input.file} holds no samples.`);
      else if (status !== 'success')
        context.note(
          `${basename(input.file)} has the status "${status}", so it may lack samples. The figures cover those that it holds.`,
        );
    }
  },
};

/** One model may run different tasks with different solvers. Only on the same task do they make another agent. */
function agentsOf(headers: readonly Header[], suites: readonly string[]): string[] {
  const keys = headers.map((header, at) => JSON.stringify([suites[at], header.eval?.model]));
  const variants = distinctNames(
    headers.map(({ plan }, at) => [
      keys[at],
      plan?.steps?.map(({ solver }) => solver).join('+'),
      settings(plan?.config),
    ]),
  );
  return headers.map((header, at) => `${header.eval?.model ?? ''}${variants[at]?.slice(keys[at]?.length)}`);
}

/** Settings that change how fast a run goes, and not what is being tested. A retry may differ in them. */
const incidental = /^(max_connections|max_retries|timeout|attempt_timeout|seed)$/;

function settings(values: Json | undefined): string {
  return Object.entries(values ?? {})
    .filter(([key]) => !incidental.test(key))
    .map(([key, value]) => `${key}=${JSON.stringify(value)}`)
    .sort()
    .join(' ');
}

async function* survey(input: Input): AsyncGenerator<Scores> {
  for await (const sample of samplesOf(input)) yield scoresOf(sample);
}

async function* results(
  input: Input,
  { agent, suite, model }: Record<'agent' | 'suite' | 'model', string | undefined>,
): AsyncGenerator<Scored> {
  const { file } = input;
  let position = 0;
  for await (const value of samplesOf(input)) {
    const sample = parsePart(sampleSchema, value, { file, part: `sample ${++position}`, tool: 'Inspect' });
    const scores = scoresOf(value);
    const result = resultOf(sample, model, scores.size > 0);
    yield {
      ...result,
      file,
      agent,
      task: joined(suite, result.task) ?? '',
      scores,
      scoringError: sample.error?.message,
    };
  }
}

// The two ways in which Inspect stores a log: src/inspect_ai/log/_recorders/{json,eval}.py.

/** The second is all that a log has until its run ends. */
const headers = ['header.json', '_journal/start.json'];

async function isLog(input: Input): Promise<boolean> {
  if (input.kind !== 'zip')
    return input.has('eval.task', 'eval.model') || input.has('samples.*.epoch', 'samples.*.scores');
  return inArchive(input, async ({ members }) => headers.some((name) => members.has(name)));
}

async function headerOf(input: Input): Promise<Record<'eval' | 'plan' | 'status', Json | undefined>> {
  if (input.kind !== 'zip') {
    const part = async (path: string): Promise<Json | undefined> =>
      input.has(path) ? firstAt(input, path) : undefined;
    return { eval: await part('eval'), plan: await part('plan'), status: await part('status') };
  }
  return inArchive(input, async ({ members }) => {
    const [header] = headers.flatMap((name) => members.get(name) ?? []);
    if (!header) throw new InputError('the log has lost its header. Copy it again.', { file: input.file });
    return {
      eval: await firstAt(header, 'eval'),
      plan: await firstAt(header, 'plan'),
      status: (await firstAt(header, 'status')) ?? 'started',
    };
  });
}

async function* samplesOf(input: Input): AsyncGenerator<Json> {
  if (input.kind !== 'zip') {
    for await (const { value } of valuesAt(input, ['samples.*'])) yield value;
    return;
  }
  const { members, close } = await openArchive(input.file);
  try {
    const samples = [...members].filter(([name]) => /^samples\/.+\.json$/.test(name));
    for (const [, member] of samples.sort(([a], [b]) => inNaturalOrder(a, b))) yield await documentIn(member);
  } finally {
    close();
  }
}

async function inArchive<Value>({ file }: Input, read: (archive: Archive) => Promise<Value>): Promise<Value> {
  const archive = await openArchive(file);
  return read(archive).finally(archive.close);
}

/** As `value_to_float` in src/inspect_ai/scorer/_metric.py reads them: correct, partial, incorrect, no answer. */
const letters = new Map(Object.entries({ C: 1, P: 0.5, I: 0, N: 0 }));
const words = new Map(Object.entries({ yes: 1, true: 1, no: 0, false: 0 }));

/** A scorer that gives several values is several scorers: `name/key`. */
function scoresOf(sample: Json): Scores {
  const scores: Scores = new Map();
  if (!isObject(sample)) return scores;
  // A log of version 1 has one score, with no name.
  const all = isObject(sample.scores) ? sample.scores : { score: sample.score };
  for (const [scorer, entry] of Object.entries(all)) {
    if (!isObject(entry)) continue;
    const { value, explanation } = entry;
    if (hasBroken(entry)) {
      scores.set(scorer, { error: asText(explanation || entry.reason || 'it gave no grade') });
      continue;
    }
    const values: [string, Json | undefined][] = isObject(value)
      ? Object.entries(value).map(([key, each]) => [`${scorer}/${key}`, each])
      : [[scorer, value]];
    for (const [name, each] of values) {
      const score = numberFrom(each);
      const why = typeof explanation === 'string' && explanation ? `: ${explanation}` : '.';
      if (score !== undefined) scores.set(name, { score, reason: `${name} gave ${each}${why}` });
    }
  }
  return scores;
}

/** Before `reason` was added, a model's reply with no grade in it was scored as incorrect, with these words. */
function hasBroken(score: JsonObject): boolean {
  const reason = asText(score.reason ?? atPointer(score, '/metadata/unscored_reason') ?? '');
  if (reason) return /^(grader_failed|scoring_failed|grade_parse_failure)$/.test(reason);
  const isEdited = Array.isArray(score.history) && score.history.length > 0;
  return !isEdited && asText(score.explanation ?? '').startsWith('Grade not found in model output');
}

/** Inspect counts a value that it cannot read as 0. Here that is no score, since it may well mean a pass. */
function numberFrom(value: Json | undefined): number | undefined {
  if (typeof value === 'number' || typeof value === 'boolean') return Number(value);
  if (typeof value !== 'string' || value.trim() === '') return undefined;
  const number = letters.get(value) ?? words.get(value.toLowerCase()) ?? Number(value);
  return Number.isFinite(number) ? number : undefined;
}
