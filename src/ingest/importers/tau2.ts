import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { z } from 'zod';
import { InputError } from '../../core/errors.ts';
import type { Json } from '../../core/json.ts';
import { count, listed } from '../../core/text.ts';
import { totalUsage } from '../../core/usage.ts';
import {
  anId,
  anyJson,
  extra,
  extraNumber,
  extraText,
  isoTime,
  msFrom,
  parsePart,
  usageFrom,
} from './fields.ts';
import { contentsOf, fileAt } from './files/bytes.ts';
import type { Input } from './files/input.ts';
import { documentIn, firstAt, valuesAt } from './files/json.ts';
import type { Importer, ReadContext, Result } from './importer.ts';
import { distinctNames, joined } from './names.ts';
import { parsedArguments, stepsOfTurns, type Turn, textIn } from './steps.ts';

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
    const agents = distinctNames(infos.map(({ agent_info: agent }) => [agent?.llm, agent?.implementation]));
    const domains = distinctNames(infos.map(({ environment_info: place }) => ['', place?.domain_name]));
    let broken = 0;
    for (const [at, input] of inputs.entries()) {
      let position = 0;
      for await (const { file, value } of simulationsOf(input, note)) {
        const result = resultOf(
          parsePart(simulationSchema, value, { file, part: `simulation ${++position}`, tool: 'tau2' }),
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
  note: ReadContext['note'],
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

// `SimulationRun` in src/tau2/data_model/simulation.py (github.com/sierra-research/tau2-bench).

const messageSchema = z.object({
  role: z.string(),
  content: anyJson,
  tool_calls: z.array(z.object({ id: extraText, name: z.string(), arguments: anyJson })).nullish(),
  /** On a tool's result: the call's id, whose call it was, and whether it failed. */
  id: extraText,
  requestor: extraText,
  error: extra(z.boolean()),
  usage: extra(z.object({ prompt_tokens: extraNumber, completion_tokens: extraNumber })),
  cost: extraNumber,
});

const simulationSchema = z.object({
  id: extraText,
  task_id: anId,
  start_time: extraText,
  /** In seconds. */
  duration: extraNumber,
  termination_reason: extraText,
  agent_cost: extraNumber,
  reward_info: z
    .object({
      reward: z.number().nullable(),
      reward_breakdown: extra(z.record(z.string(), z.number())),
    })
    .nullish(),
  messages: z.array(messageSchema).nullish(),
});

type Simulation = z.infer<typeof simulationSchema>;

/** The orchestrator opens every conversation with this, and no model is called for it. */
const GREETING = 'Hi! How can I help you today?';

const unmet: Record<string, string> = {
  DB: 'the database did not end in the expected state',
  ENV_ASSERTION: 'an assertion on the environment failed',
  NL_ASSERTION: 'an assertion on the conversation failed',
  ACTION: 'an expected action was not taken',
  COMMUNICATE: 'the user was not told something that they needed',
};

/** Its `trial` number is not used: files that join several runs repeat it, and tau2's own metrics ignore it. */
function resultOf(simulation: Simulation): Omit<Result, 'file'> {
  const { id, task_id, termination_reason: ending = 'user_stop', reward_info: graded } = simulation;
  const steps = stepsOfTurns(turnsIn(simulation));
  const usage = totalUsage(steps.flatMap(({ completion }) => completion?.usage ?? []));
  const cutOff = !ending.endsWith('_stop');
  const parts = Object.entries(graded?.reward_breakdown ?? {}).flatMap(([part, reward]) =>
    reward < 1 ? (unmet[part] ?? `${part} was not met`) : [],
  );
  const why = cutOff ? `the simulation ended with ${ending}` : listed(parts);
  return {
    task: task_id,
    uid: id,
    outcome: ending === 'infrastructure_error' ? 'errored' : undefined,
    score: graded?.reward,
    severity: cutOff ? 'bounded' : null,
    reason: why ? `${why.charAt(0).toUpperCase()}${why.slice(1)}.` : null,
    startedAt: isoTime(simulation.start_time),
    resources: { durationMs: msFrom(simulation.duration) },
    usage: { ...usage, usd: simulation.agent_cost || usage.usd },
    steps,
  };
}

function turnsIn({ messages }: Simulation): Turn[] {
  return (messages ?? []).flatMap(
    ({ role, content, tool_calls, id, requestor, error, usage, cost }, at): Turn[] => {
      const text = textIn(content);
      const toolCalls = (tool_calls ?? []).map((call) => ({
        id: call.id ?? '',
        name: call.name,
        arguments: parsedArguments(call.arguments),
      }));
      // The simulated user has tools too, and their calls are not the agent's actions.
      if (role === 'user')
        return [{ role, text: text || `[uses ${listed(toolCalls.map(({ name }) => name))}]` }];
      if (role === 'tool' && requestor !== 'user')
        return [{ role, text, callId: id, failed: error === true }];
      if (role !== 'assistant' || (at === 0 && text === GREETING)) return [];
      return [
        {
          role,
          text,
          toolCalls,
          usage: usageFrom({ input: usage?.prompt_tokens, output: usage?.completion_tokens }, cost),
        },
      ];
    },
  );
}
