import { basename } from 'node:path';
import { z } from 'zod';
import { InputError } from '../../../core/errors.ts';
import type { Json } from '../../../core/json.ts';
import type { Input } from '../files/input.ts';
import type { Importer } from '../importer.ts';
import { joined, toldApart } from '../names.ts';
import { byScorer, type Scored, type Scores } from '../scorers.ts';
import { anyJson, extra, extraText, shaped } from '../shape.ts';
import { headerOf, isLog, samplesOf } from './log.ts';
import { resultOf, sampleSchema } from './sample.ts';
import { scoresOf } from './scores.ts';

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
  async *read(inputs, reading) {
    const headers: Header[] = [];
    for (const input of inputs) headers.push(headerSchema.parse(await headerOf(input)));
    // Samples of two evaluations are different tasks, though both number theirs from 1.
    const suites = toldApart(
      headers.map((header) => ['', header.eval?.task, settings(header.eval?.task_args)]),
    );
    const agents = agentsOf(headers, suites);
    for (const [at, input] of inputs.entries()) {
      const { status = 'success', eval: { model } = {} } = headers[at] ?? {};
      const names = { agent: joined(agents[at]), suite: suites[at], model };
      let empty = true;
      for await (const result of byScorer(survey(input), results(input, names), reading, input.file)) {
        empty = false;
        yield result;
      }
      if (empty && inputs.length === 1)
        throw new InputError(
          `this log has the status "${status}" and holds no samples. Run the evaluation again${status === 'success' ? ' without --no-log-samples' : ''}.`,
          { file: input.file },
        );
      if (empty) reading.note(`${input.file} holds no samples.`);
      else if (status !== 'success')
        reading.note(
          `${basename(input.file)} has the status "${status}", so it may lack samples. The figures cover those that it holds.`,
        );
    }
  },
};

/** One model may run different tasks with different solvers. Only on the same task do they make another agent. */
function agentsOf(headers: readonly Header[], suites: readonly string[]): string[] {
  const keys = headers.map((header, at) => JSON.stringify([suites[at], header.eval?.model]));
  const variants = toldApart(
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
    const sample = shaped(sampleSchema, value, { file, part: `sample ${++position}`, tool: 'Inspect' });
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
