import { existsSync, readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { z } from 'zod';
import { whyUnfaithful } from '../agents/rewording/faithful.ts';
import { clipped, some } from '../core/text.ts';
import { readDocument } from './files/document.ts';
import { inside, type Mistakes, type Origin } from './mistakes.ts';
import { parse } from './parse.ts';
import type { WrittenTask } from './spec.ts';
import { besideSpec } from './spec-file.ts';

const fileSchema = z
  .array(
    z.strictObject({
      task: z.union([z.string(), z.number()]).transform(String).optional(),
      input: z.string(),
      paraphrases: z
        .array(z.string())
        .nullable()
        .transform((list) => list ?? []),
    }),
  )
  .nullable();

/** The paraphrases of one input, which serve every task that has it. `task` is only for the reader. */
type ParaphraseEntry = NonNullable<z.output<typeof fileSchema>>[number] & Origin;

export function paraphraseFile(spec: { file: string | null; dir: string }): string {
  return besideSpec(spec, 'paraphrases.yaml');
}

export async function readParaphrases(file: string, mistakes: Mistakes): Promise<ParaphraseEntry[]> {
  if (!existsSync(file) || !readFileSync(file, 'utf8').trim()) return [];
  const origin = await readDocument(file);
  const entries = parse(fileSchema, origin.value, origin, mistakes, 'the file of paraphrases') ?? [];
  return entries.map((entry, index) => ({ ...entry, ...inside(origin, index) }));
}

/** Editors add and remove the line break at the end of a text. */
export function inputKey(input: string): string {
  return input.trim();
}

/** Gives each task its own paraphrases, or else those that the file has for its input. Returns a note on any that are stale. */
export async function addParaphrases(
  tasks: readonly WrittenTask[],
  file: string,
  mistakes: Mistakes,
): Promise<string[]> {
  const entries = await readParaphrases(file, mistakes);
  const inputs = new Set(tasks.map(({ task }) => inputKey(task.input)));
  const filed = new Map<string, string[]>();
  for (const entry of entries.filter(({ input }) => inputs.has(inputKey(input)))) {
    const key = inputKey(entry.input);
    filed.set(key, [...(filed.get(key) ?? []), ...checked(entry.input, entry.paraphrases, entry, mistakes)]);
  }

  for (const { task, layers } of tasks) {
    const from = layers.findLastIndex((layer) => layer.task.paraphrases);
    const layer = layers[from];
    // A list is no longer about an input that a later layer has replaced.
    const isOwn = layer && layers.slice(from + 1).every((later) => later.task.input !== task.input);
    const list = isOwn
      ? checked(task.input, layer.task.paraphrases ?? [], layer, mistakes)
      : filed.get(inputKey(task.input));
    if (isOwn || list?.length) task.paraphrases = list;
  }

  const stale = entries.filter(({ input }) => !inputs.has(inputKey(input)));
  const names = stale.map(({ task, input }) =>
    task === undefined ? `"${clipped(input, 40)}"` : `task ${task}`,
  );
  return stale.length > 0
    ? [
        `The paraphrases of ${some(names)} in ${basename(file)} are stale, and are not used: no task has that input now. Run "seatrial paraphrase" again, or correct the file.`,
      ]
    : [];
}

function checked(input: string, paraphrases: string[], origin: Origin, mistakes: Mistakes): string[] {
  for (const [index, paraphrase] of paraphrases.entries()) {
    const why = whyUnfaithful(input, paraphrase);
    if (why)
      mistakes.add(
        origin.placeOf(['paraphrases', index]),
        `this paraphrase is rejected: it ${why}. Reword it or delete it.`,
      );
  }
  return paraphrases;
}
