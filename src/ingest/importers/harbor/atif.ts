import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { z } from 'zod';
import { sum } from '../../../analysis/measure/arithmetic.ts';
import { asText, atPointer, type Json } from '../../../core/json.ts';
import type { Step } from '../../../core/step.ts';
import type { Usage } from '../../../core/usage.ts';
import {
  anyJson,
  extra,
  extraNumber,
  extraText,
  isoTime,
  msBetween,
  parsePart,
  usageFrom,
} from '../fields.ts';
import { fileAt } from '../files/bytes.ts';
import type { Input } from '../files/input.ts';
import { documentIn, valuesAt } from '../files/json.ts';
import type { Importer, ReadContext } from '../importer.ts';
import { joined, taskNamed } from '../names.ts';
import { parsedArguments, type StepDraft, stepsOfTurns, type Turn, textIn } from '../steps.ts';

// The Agent Trajectory Interchange Format: harbor/models/trajectories/ in Harbor.

const referenceSchema = z.object({ trajectory_id: extraText, trajectory_path: extraText });

const stepSchema = z.object({
  source: z.enum(['system', 'user', 'agent']),
  timestamp: extraText,
  message: anyJson,
  tool_calls: z
    .array(z.object({ tool_call_id: extraText, function_name: z.string(), arguments: anyJson }))
    .nullish(),
  observation: extra(
    z.object({
      results: z.array(
        z.object({
          source_call_id: extraText,
          content: anyJson,
          subagent_trajectory_ref: extra(z.array(referenceSchema)),
        }),
      ),
    }),
  ),
  metrics: extra(
    z.object({
      prompt_tokens: extraNumber,
      completion_tokens: extraNumber,
      cached_tokens: extraNumber,
      cost_usd: extraNumber,
    }),
  ),
  /** Context that a continuation starts from. It happened before, and not again. */
  is_copied_context: extra(z.boolean()),
});

const trajectorySchema = z.object({
  agent: extra(z.object({ name: extraText, model_name: extraText })),
  steps: z.array(stepSchema),
  final_metrics: extra(z.record(z.string(), extraNumber)),
  continued_trajectory_ref: extraText,
  subagent_trajectories: extra(z.array(z.custom<Json>())),
});

type Trajectory = z.infer<typeof trajectorySchema>;
type AtifStep = z.infer<typeof stepSchema>;

/** What happened in a trajectory and its continuations, each step once. */
function ownSteps(parts: readonly Trajectory[]): AtifStep[] {
  return parts.flatMap(({ steps }, at) => steps.filter((step) => at === 0 || !step.is_copied_context));
}

function turnsIn({ source, message, tool_calls, observation, metrics }: AtifStep): Turn[] {
  const text = textIn(message);
  if (source !== 'agent') return source === 'user' ? [{ role: 'user', text }] : [];
  const toolCalls = (tool_calls ?? []).map((call) => ({
    id: call.tool_call_id ?? '',
    name: call.function_name,
    arguments: parsedArguments(call.arguments),
  }));
  const counts = {
    input: metrics?.prompt_tokens,
    output: metrics?.completion_tokens,
    cacheRead: metrics?.cached_tokens,
  };
  // With no call to answer, what the agent observed reached it as a user's message.
  const role = toolCalls.length > 0 ? 'tool' : 'user';
  return [
    { role: 'assistant', text, toolCalls, usage: usageFrom(counts, metrics?.cost_usd) },
    ...(observation?.results ?? []).map(({ source_call_id, content }): Turn => {
      return role === 'tool'
        ? { role, text: textIn(content), callId: source_call_id }
        : { role, text: textIn(content) };
    }),
  ];
}

/**
 * A continuation's totals are assumed to include the earlier parts and any subagents, unless they are too small for
 * that.
 */
export function usageOf(parts: readonly Trajectory[]): Usage {
  const total = (key: keyof NonNullable<AtifStep['metrics']>): number => {
    const bySteps = sum(ownSteps(parts).map(({ metrics }) => metrics?.[key] ?? 0));
    const stated = parts.map(({ final_metrics }) => final_metrics?.[`total_${key}`] ?? 0);
    const last = stated.at(-1) ?? 0;
    return last >= Math.max(bySteps, ...stated) ? last : Math.max(bySteps, sum(stated));
  };
  return usageFrom(
    { input: total('prompt_tokens'), output: total('completion_tokens'), cacheRead: total('cached_tokens') },
    total('cost_usd'),
  );
}

const references = [
  'continued_trajectory_ref',
  'steps.*.observation.results.*.subagent_trajectory_ref.*.trajectory_path',
];

/** A trajectory says what happened and not how it was graded, so its trial is unscored. */
export const atif: Importer = {
  format: 'atif',
  name: 'ATIF',
  recognises: ({ has }) => has('steps.*.step_id', 'steps.*.source'),
  async *read(inputs, context) {
    const inner = await referredTo(inputs);
    for (const input of inputs.filter(({ file }) => !inner.has(resolve(file)))) {
      const { file } = input;
      for await (const { value } of valuesAt(input, [''])) {
        const parts = await withContinuations(value, file, context);
        const steps = await stepsOf(parts, file, context);
        const times = ownSteps(parts).flatMap(({ timestamp }) => timestamp ?? []);
        const { name, model_name } = parts[0]?.agent ?? {};
        yield {
          file,
          agent: joined(name, model_name),
          task: taskNamed(steps.find(({ kind }) => kind === 'user')?.arguments || basename(file)),
          startedAt: isoTime(times[0]),
          resources: { durationMs: times.length > 1 ? msBetween(times[0], times.at(-1)) : null },
          usage: usageOf(parts),
          steps,
        };
      }
    }
  },
};

/** A trajectory and the files in which it goes on. */
export async function withContinuations(
  first: Json,
  file: string,
  { note }: ReadContext,
): Promise<Trajectory[]> {
  const parts: Trajectory[] = [];
  const seen = new Set<string>();
  for (let [value, from] = [first, file]; ; ) {
    seen.add(resolve(from));
    const part = parsePart(trajectorySchema, value, { file: from, part: 'the trajectory', tool: 'Harbor' });
    parts.push(part);
    const reference = part.continued_trajectory_ref;
    if (!reference) return parts;
    const next = sibling(from, reference);
    if (!next || seen.has(next)) {
      note(`${from} goes on in ${reference}, which is not beside it, so its later steps are missing.`);
      return parts;
    }
    [value, from] = [await documentIn(fileAt(next)), next];
  }
}

/**
 * A trajectory's steps, with its subagents' tool calls. `read` holds the files seen so far, to stop circular
 * references.
 */
export async function stepsOf(
  parts: readonly Trajectory[],
  file: string,
  context: ReadContext,
  read = new Set([resolve(file)]),
): Promise<Step[]> {
  const embedded = parts.flatMap((part) => part.subagent_trajectories ?? []);
  const unplaced = new Set(embedded);

  async function callsIn(value: Json, from: string): Promise<StepDraft[]> {
    const steps = await stepsOf(await withContinuations(value, from, context), from, context, read);
    return steps.filter(({ kind, unread }) => kind === 'tool' || unread);
  }

  async function delegatedIn({ source, observation }: AtifStep): Promise<StepDraft[]> {
    const steps: StepDraft[] = [];
    const references = observation?.results.flatMap((result) => result.subagent_trajectory_ref ?? []);
    for (const { trajectory_id: id, trajectory_path: path } of references ?? []) {
      const inner = embedded.find((each) => id && atPointer(each, '/trajectory_id') === id);
      const beside = path && sibling(file, path);
      if (inner) steps.push(...(unplaced.delete(inner) ? await callsIn(inner, file) : []));
      else if (beside && !read.has(beside)) {
        read.add(beside);
        steps.push(...(await callsIn(await documentIn(fileAt(beside)), beside)));
      }
      // The system's own subagents only sum up the context.
      else if (!beside && source === 'agent') steps.push(missing(path ?? id ?? 'of a subagent'));
    }
    return steps;
  }

  const turns: Turn[] = [];
  for (const step of ownSteps(parts))
    turns.push(...turnsIn(step), { role: 'steps', steps: await delegatedIn(step) });
  for (const inner of unplaced) turns.push({ role: 'steps', steps: await callsIn(inner, file) });
  const rest = parts.at(-1)?.continued_trajectory_ref;
  if (rest && !sibling(file, rest)) turns.push({ role: 'steps', steps: [missing(rest)] });
  return stepsOfTurns(turns);
}

function missing(name: string): StepDraft {
  return { kind: 'session', name: 'missing trajectory', unread: `the missing trajectory ${name}` };
}

/** Continuations and subagents' trajectories, which are parts of a trial and no trials of their own. */
async function referredTo(inputs: readonly Input[]): Promise<Set<string>> {
  const files = new Set<string>();
  for (const input of inputs.length > 1 ? inputs : []) {
    for await (const { value } of valuesAt(input, references)) {
      const file = value && sibling(input.file, asText(value));
      if (file && file !== resolve(input.file)) files.add(file);
    }
  }
  return files;
}

/**
 * Looks only in the same folder, so that a reference cannot reach any other file. Both files may have been renamed with
 * one prefix.
 */
function sibling(file: string, reference: string): string | undefined {
  const name = basename(reference);
  const stem = basename(file).replace(/(\.cont-\d+)?\.json(\.gz)?$/, '');
  return [name.replace(/^trajectory(?=\.)/, () => stem), name]
    .flatMap((each) => [each, `${each}.gz`])
    .map((each) => resolve(join(dirname(file), each)))
    .find(existsSync);
}
