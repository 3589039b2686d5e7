import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { z } from 'zod';
import { InputError } from '../../core/errors.ts';
import type { Json } from '../../core/json.ts';
import { count } from '../../core/text.ts';
import { fileAt } from './files/bytes.ts';
import { contentsOf } from './files/folder.ts';
import type { Input } from './files/input.ts';
import { documentIn, firstAt, valuesAt } from './files/json.ts';
import type { Importer, Reading } from './importer.ts';
import { joined, toldApart } from './names.ts';
import { extra, extraText, shaped } from './shape.ts';
import { resultOf, simulationSchema } from './tau2-simulation.ts';

// `Results` in tau2: one file, or results.json beside a folder with a file for each simulation.

const FOLDER = 'simulations';

const infoSchema = z
  .object({
    agent_info: extra(z.object({ implementation: extraText, llm: extraText })),
    environment_info: extra(z.object({ domain_name: extraText })),
  })
  .catch({});

export const tau2: Importer = {
  format: 'tau2',
  name: 'tau2',
  recognises: ({ has }) =>
    has('info.agent_info') || has('simulations.*.task_id') || has('task_id', 'reward_info'),
  owns: (input, folder) => isIndex(input) && basename(folder) === FOLDER,
  async *read(inputs, { note }) {
    const infos: z.infer<typeof infoSchema>[] = [];
    for (const input of inputs) infos.push(infoSchema.parse(await firstAt(input, 'info')));
    const agents = toldApart(infos.map(({ agent_info: agent }) => [agent?.llm, agent?.implementation]));
    const domains = toldApart(infos.map(({ environment_info: place }) => ['', place?.domain_name]));
    let broken = 0;
    for (const [at, input] of inputs.entries()) {
      let position = 0;
      for await (const { file, value } of simulationsOf(input, note)) {
        const result = resultOf(
          shaped(simulationSchema, value, { file, part: `simulation ${++position}`, tool: 'tau2' }),
        );
        if (result.outcome === 'errored') broken++;
        yield {
          ...result,
          file: input.file,
          agent: joined(agents[at]),
          task: joined(domains[at], result.task) ?? '',
        };
      }
    }
    if (broken > 0)
      note(
        `${count(broken, 'simulation')} ended in an infrastructure error, which tau2 leaves out of its rates too.`,
      );
  },
};

function isIndex({ has }: Input): boolean {
  return has('info.agent_info') && !has('simulations.*');
}

async function* simulationsOf(
  input: Input,
  note: Reading['note'],
): AsyncGenerator<{ file: string; value: Json }> {
  const { file } = input;
  const listed: Json[] = [];
  let inline = false;
  const paths = input.has('reward_info') ? [''] : ['simulations.*', 'simulation_index.*.id'];
  for await (const { path, value } of valuesAt(input, paths)) {
    if (path.endsWith('id')) listed.push(value);
    else {
      inline = true;
      yield { file, value };
    }
  }
  if (inline) return;
  const folder = join(dirname(file), FOLDER);
  const files = existsSync(folder)
    ? contentsOf(folder).files.filter((name) => /\.json(\.gz)?$/.test(name))
    : [];
  if (files.length < listed.length) {
    throw new InputError(
      `it lists ${count(listed.length, 'simulation')}, but ${folder} holds ${files.length}. Copy the whole folder.`,
      { file },
    );
  }
  if (listed.length > 0 && files.length > listed.length)
    note(
      `${file} lists ${count(listed.length, 'simulation')}, but all ${files.length} in ${folder} are counted. Remove any that are of another run.`,
    );
  for (const each of files) yield { file: each, value: await documentIn(fileAt(each)) };
}
