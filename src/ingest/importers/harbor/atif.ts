import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { asText, atPointer, type Json } from '../../../core/json.ts';
import type { Step } from '../../../core/step.ts';
import { stepsOfTurns, type Turn } from '../conversation.ts';
import { fileAt } from '../files/bytes.ts';
import type { Input } from '../files/input.ts';
import { documentIn, valuesAt } from '../files/json.ts';
import type { Importer, Reading } from '../importer.ts';
import { joined, taskNamed } from '../names.ts';
import { isoTime, msBetween } from '../quantities.ts';
import { shaped } from '../shape.ts';
import type { StepDraft } from '../steps.ts';
import {
  type AtifStep,
  ownSteps,
  type Trajectory,
  trajectorySchema,
  turnsIn,
  usageOf,
} from './trajectory.ts';

const references = [
  'continued_trajectory_ref',
  'steps.*.observation.results.*.subagent_trajectory_ref.*.trajectory_path',
];

/** A trajectory says what happened and not how it was graded, so its trial is unscored. */
export const atif: Importer = {
  format: 'atif',
  name: 'ATIF',
  recognises: ({ has }) => has('steps.*.step_id', 'steps.*.source'),
  async *read(inputs, reading) {
    const inner = await referredTo(inputs);
    for (const input of inputs.filter(({ file }) => !inner.has(resolve(file)))) {
      const { file } = input;
      for await (const { value } of valuesAt(input, [''])) {
        const parts = await withContinuations(value, file, reading);
        const steps = await stepsOf(parts, file, reading);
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
export async function withContinuations(first: Json, file: string, { note }: Reading): Promise<Trajectory[]> {
  const parts: Trajectory[] = [];
  const seen = new Set<string>();
  for (let [value, from] = [first, file]; ; ) {
    seen.add(resolve(from));
    const part = shaped(trajectorySchema, value, { file: from, part: 'the trajectory', tool: 'Harbor' });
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

/** A trajectory's steps, with its subagents' tool calls. `read` has the files so far, so that a ring of them ends. */
export async function stepsOf(
  parts: readonly Trajectory[],
  file: string,
  reading: Reading,
  read = new Set([resolve(file)]),
): Promise<Step[]> {
  const embedded = parts.flatMap((part) => part.subagent_trajectories ?? []);
  const unplaced = new Set(embedded);

  async function callsIn(value: Json, from: string): Promise<StepDraft[]> {
    const steps = await stepsOf(await withContinuations(value, from, reading), from, reading, read);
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

/** Only in the same folder, so that a file cannot have any other read. Both may have been renamed with one prefix. */
function sibling(file: string, reference: string): string | undefined {
  const name = basename(reference);
  const stem = basename(file).replace(/(\.cont-\d+)?\.json(\.gz)?$/, '');
  return [name.replace(/^trajectory(?=\.)/, () => stem), name]
    .flatMap((each) => [each, `${each}.gz`])
    .map((each) => resolve(join(dirname(file), each)))
    .find(existsSync);
}
