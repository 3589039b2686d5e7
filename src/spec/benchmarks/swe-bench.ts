import { resolve } from 'node:path';
import { z } from 'zod';
import { parseJson } from '../../core/json.ts';
import { pathFrom } from '../../core/paths.ts';
import { literal } from '../../core/template.ts';
import { logParsers } from '../../grade/checks/swe-bench-logs.ts';
import type { Benchmark } from './benchmark.ts';
import { readRecords } from './records.ts';

const options = {
  swebench: z
    .string()
    .min(1)
    .describe('A .jsonl or .json file of SWE-bench rows. Each runs on its own image.'),
};

/** Some data sets hold each list as JSON text. */
const testNames = z.preprocess(
  (given) => (typeof given === 'string' ? parseJson(given) : given),
  z.array(z.string()),
);

const sinceVersion5 = z.string({
  error:
    'is missing. Save the rows again from a data set made for SWE-bench 5, such as SWE-bench/SWE-bench_Verified.',
});

const rowSchema = z.object({
  instance_id: z.string().min(1),
  repo: z.string().optional(),
  problem_statement: z.string().min(1),
  patch: z.string().nullish(),
  image: sinceVersion5,
  eval_script: sinceVersion5,
  log_parser: sinceVersion5.refine(
    (name) => logParsers.includes(name),
    'is not that of a Python repository, and Seatrial reads no other test log. Leave the row out.',
  ),
  FAIL_TO_PASS: testNames.refine((names) => names.length > 0, 'names no test, so doing nothing would pass.'),
  PASS_TO_PASS: testNames,
});

const workdir = '/testbed';
const patchFile = '/tmp/solution.patch';
/** A variable, so that it is never reworded. */
const request = `Change the repository in ${workdir} so that this issue is resolved.`;

export const sweBench: Benchmark<typeof options> = {
  key: 'swebench',
  options,
  async read({ swebench: path }, { dir }) {
    const file = pathFrom(dir, path);
    const rows = (await readRecords(file, rowSchema)).map(({ row, placeOf }) => {
      const tests = {
        script: literal(row.eval_script),
        parser: row.log_parser,
        failToPass: row.FAIL_TO_PASS.map(literal),
        passToPass: row.PASS_TO_PASS.map(literal),
      };
      const task = {
        id: row.instance_id,
        input: `{{request}}\n\n${literal(row.problem_statement)}`,
        vars: { request },
        tags: row.repo ? [row.repo] : [],
        sandbox: { image: row.image, workdir },
        expect: [{ swebench: tests }],
        ...(row.patch && {
          solution: {
            command: `git apply ${patchFile} || patch -p1 -i ${patchFile}`,
            files: { [patchFile]: { text: row.patch } },
          },
        }),
      };
      return { task, placeOf };
    });
    return { rows, hidden: [resolve(file)] };
  },
};
