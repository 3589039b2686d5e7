import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { z } from 'zod';
import { InputError } from '../../core/errors.ts';
import { pathFrom } from '../../core/paths.ts';
import { literal } from '../../core/template.ts';
import type { Benchmark } from './benchmark.ts';
import { readRecords } from './records.ts';

const options = {
  gaia: z
    .string()
    .min(1)
    .describe("GAIA's metadata.jsonl, or the folder that holds it. The rows' files lie beside it."),
};

const text = z.union([z.string().trim().min(1), z.number().transform(String)]);

const rowSchema = z.object({
  task_id: text,
  Question: text,
  Level: text.optional(),
  'Final answer': text.refine(
    (answer) => answer !== '?',
    'is "?", as in the test split, whose answers are secret. Use the validation split.',
  ),
  file_name: z
    .string()
    .refine((name) => name === basename(name), 'must be a name, with no folder.')
    .nullish(),
});

/** What the rule for matching needs of an answer. It is a variable, so it is never reworded. */
const format =
  'End with one line, "FINAL ANSWER: …". Give a number, as few words as possible, or a list with commas between its items. Write a number in digits, with no separators or units. Use no articles or abbreviations.';

export const gaia: Benchmark<typeof options> = {
  key: 'gaia',
  options,
  async read({ gaia: path }, { dir }) {
    const given = pathFrom(dir, path);
    const file = statSync(given, { throwIfNoEntry: false })?.isDirectory()
      ? join(given, 'metadata.jsonl')
      : given;
    const folder = file === given ? dirname(path) : path;
    const rows = (await readRecords(file, rowSchema)).map(({ row, placeOf }) => {
      const { task_id: id, Question: question, Level: level, 'Final answer': answer, file_name: name } = row;
      if (name && !existsSync(join(dirname(file), name)))
        throw new InputError(
          `there is no file "${name}" beside ${basename(file)}. Download it too.`,
          placeOf([]),
        );
      const task = {
        id,
        input: [literal(question), ...(name ? ['{{attached}}'] : []), '{{format}}'].join('\n\n'),
        vars: { format, ...(name && { attached: `The file ${name} is in your working folder.` }) },
        tags: level ? [`level-${level}`] : [],
        ...(name && { workspace: { dir: literal(folder), only: [literal(name)] } }),
        expect: [{ gaia: literal(answer) }],
        solution: ['printf', 'FINAL ANSWER: %s', literal(answer)],
      };
      return { task, placeOf };
    });
    // The same answers come in Parquet files, whole and by level.
    const twins = ['', '.level1', '.level2', '.level3'].map((part) =>
      join(dirname(file), `metadata${part}.parquet`),
    );
    return { rows, hidden: [file, ...twins.filter(existsSync)].map((each) => resolve(each)) };
  },
};
