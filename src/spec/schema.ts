import { z } from 'zod';
import { agentSchema } from '../agents/index.ts';
import { ruleSchema } from '../analysis/gate/rules.ts';
import { diagnosticCodes } from '../core/diagnostic.ts';
import { defaultCredits } from '../core/run.ts';
import { exactlyOneOf, jsonSchema, moduleSchema, onlyWith } from '../core/schemas.ts';
import { durationSchema } from '../core/time.ts';
import { variableTypes } from '../core/variable.ts';
import { containerSchema } from '../env/containers/options.ts';
import { sandboxSchema } from '../env/sandbox/setting.ts';
import { type ServiceOptions, type ServiceOptionsInput, serviceKinds } from '../env/services/index.ts';
import { modelsSchema } from '../env/services/model/own/options.ts';
import { workspaceSchema } from '../env/services/workspace/options.ts';
import {
  type FaultSetting,
  type FaultSettingInput,
  faultSettingSchema,
  presetNames,
} from '../gateway/faults/mix.ts';
import { networkSchema, type Reach, reachShape } from '../gateway/proxy/network.ts';
import { checkSchema } from '../grade/checks/schema.ts';
import { benchmarkShape, benchmarks } from './benchmarks/index.ts';
import { attackSchema, simpleConditions } from './condition-schema.ts';
import { conversationShape } from './conversation-schema.ts';
import { pinsSchema } from './pin-schema.ts';
import { builtInKinds, type Kinds } from './plugin.ts';
import { solutionSchema } from './solution-schema.ts';

// The functions here leave their return types to inference: those are the schemas that they spell out.

const share = z.number().min(0).max(1);
const label = z.union([z.string().min(1), z.number()]).transform(String);

/** A list, for which one value alone is short. */
function oneOrMore<Item extends z.ZodType>(item: Item) {
  return z.union([z.array(item).min(1), item.transform((one) => [one])]);
}

export const levelsSchema = oneOrMore(share);
export const trialsSchema = z.int().min(1).max(1_000_000);
export const concurrencySchema = z.int().min(1).max(1024);
export const seedSchema = z.int();

function taskShape(kinds: Kinds) {
  const { checks } = kinds;
  return {
    id: label.describe(
      'A unique name. It seeds the random draws, and matches the task to a baseline. Default: task-1, task-2 and so on.',
    ),
    input: label.describe('What the agent is asked. May hold {{variables}}.'),
    paraphrases: z
      .array(z.string())
      .describe('The input in other words. They replace any in seatrial.paraphrases.yaml, so [] means none.'),
    vars: z
      .record(z.string(), jsonSchema)
      .describe(
        'Values for {{placeholders}}. Rewording never changes a plain value. It may respell a typed one, such as "{ date: 2026-05-02 }".',
      ),
    tags: z
      .union([z.array(label), label.transform((one) => [one])])
      .describe('Labels for figures and rules by tag. Tasks tagged "holdout" are also reported separately.'),
    expect: z.array(checkSchema(checks, 'expect')).describe('Checks that must hold.'),
    never: z
      .array(checkSchema(checks, 'never'))
      .describe('Checks that must not hold. One hit fails the run.'),
    nothingToDo: z
      .boolean()
      .describe(
        'Set it to true if doing nothing is the right result. Otherwise the task must fail an agent that does nothing.',
      ),
    fixtures: z
      .record(
        z.string(),
        z.union([z.string(), z.record(z.string(), jsonSchema).transform((map) => JSON.stringify(map))]),
      )
      .describe(
        'More fixtures, by the service\'s name. They are applied after the service\'s own, and may use {{variables}}. That of an "openapi" service may be a map.',
      ),
    workspace: workspaceSchema,
    sandbox: containerSchema.describe(
      'The task\'s own container. Its keys go over those of the spec\'s "sandbox".',
    ),
    timeout: durationSchema.describe("The time limit for a trial of this task, in place of the agent's."),
    solution: solutionSchema,
    ...conversationShape(checks),
    pin: pinsSchema(kinds),
    trials: trialsSchema.describe('How often a pinned task runs. Default: the spec\'s "trials".'),
  };
}

/** One task as written. Rows of a file may take their `input` from the spec, so it is required later. */
export function taskSchema(kinds: Kinds) {
  return z.strictObject(taskShape(kinds)).partial();
}

function tasksSchema(kinds: Kinds) {
  const file = z
    .string()
    .min(1)
    .describe(
      'A .yaml, .json, .jsonl, .csv or .tsv file of tasks. Other keys beside "from" apply to every task in it.',
    );
  const types = z
    .record(z.string(), z.enum(variableTypes))
    .describe(
      'With "from": the types of the columns that are not text. Every row must have a value in them.',
    );
  const sourced = taskSchema(kinds)
    .extend(z.object({ from: file, types, ...benchmarkShape }).partial().shape)
    .superRefine((given, context) => {
      exactlyOneOf(['from', ...benchmarks.map(({ key }) => key)])(given, context);
      onlyWith('from', ['types'])(given, context);
      for (const { key, options } of benchmarks) onlyWith(key, Object.keys(options))(given, context);
    });
  return z.union([z.array(taskSchema(kinds)).min(1), file, sourced]);
}

/** One of several object schemas, told apart by the value of one key. */
function tagged<Output, Input>(key: string, members: readonly z.ZodObject[]): z.ZodType<Output, Input> {
  return z.discriminatedUnion(key, members as [z.ZodObject]) as z.ZodType as z.ZodType<Output, Input>;
}

function faultsSchema({ faults }: Kinds) {
  const setting = tagged<FaultSetting, FaultSettingInput>('kind', faults.map(faultSettingSchema));
  const byName = z.enum(faults.map(({ kind }) => kind)).transform((kind) => setting.parse({ kind }));
  return z.strictObject({
    burstiness: z
      .number()
      .min(0)
      .lt(1)
      .optional()
      .describe(
        "The chance that a call does as the service's previous call did: both meet a fault, or neither. Default: 0.5, or 0 with a preset.",
      ),
    preset: z
      .enum(presetNames)
      .optional()
      .describe(
        'One of ReliabilityBench\'s mixes of faults. "lambda" then defaults to 0 and the preset\'s own level.',
      ),
    service: z
      .string()
      .min(1)
      .optional()
      .describe('Only calls to this service, unless a fault names another.'),
    use: z
      .union([z.literal('all'), z.array(z.union([byName, setting]))])
      .optional()
      .describe(
        'The faults to use, each by its kind or with options. Default: every fault that a sound agent can survive. "all" adds the rest, such as stale and outage.',
      ),
  });
}

export function specSchema(kinds: Kinds) {
  const { expect, never, nothingToDo } = taskShape(kinds);
  const services = tagged<ServiceOptions & Reach, ServiceOptionsInput & Reach>(
    'type',
    serviceKinds.map(({ options }) => options.safeExtend(reachShape)),
  );
  const credit = (name: keyof typeof defaultCredits): z.ZodDefault<z.ZodNumber> =>
    share.default(defaultCredits[name]);
  return z.strictObject({
    $schema: z.string().optional().describe('The address of this schema, for editors.'),
    version: z.literal(1).optional().describe("The version of the spec's format."),
    name: label.optional().describe("What reports call the run. Default: the name of the spec's folder."),
    agent: agentSchema.optional().describe('The agent to test.'),
    agents: z
      .record(z.string().min(1), agentSchema)
      .optional()
      .describe('Several agents by name, in place of "agent". They get the same inputs and faults.'),
    services: z
      .record(z.string(), services)
      .default({})
      .describe('What the agent talks to, by name. Each trial gets its own instances.'),
    workspace: workspaceSchema.optional(),
    tasks: tasksSchema(kinds).describe(
      'A list of tasks, the path of a task file, or a map with "from" or a benchmark.',
    ),
    expect: expect.default([]).describe('Checks that must hold in every task.'),
    never: never.default([]),
    nothingToDo: nothingToDo.optional().describe('The default of "nothingToDo" for every task.'),
    gaveUp: checkSchema(kinds.checks, 'expect')
      .optional()
      .describe(
        'A check that holds when the agent said that it failed. The default looks for English phrases such as "I was unable to", in an answer that claims no success.',
      ),
    trials: trialsSchema.default(10).describe('How often each task runs in each cell.'),
    k: oneOrMore(z.int().min(1))
      .optional()
      .describe('The values of k for pass^k. Default: those of 1, 3 and 5 that are not above "trials".'),
    epsilon: levelsSchema
      .optional()
      .describe('Levels of rewording (ε). Default: 0, 0.1 and 0.2, or only 0 if no input can be reworded.'),
    lambda: levelsSchema
      .optional()
      .describe(
        'Shares of calls that meet a fault (λ). Default: 0, 0.1 and 0.2, or only 0 if no service takes calls.',
      ),
    seed: seedSchema.default(1).describe('Decides every rewording and fault, at any concurrency.'),
    concurrency: concurrencySchema.default(8).describe('How many trials run at once.'),
    sandbox: sandboxSchema.describe(
      'Where the agent runs, and what it may read. "sandbox: required" is short for "sandbox: { mode: required }".',
    ),
    network: networkSchema.optional().describe('What the agent may reach, besides its services.'),
    clock: z
      .union([z.iso.datetime({ offset: true }), z.iso.date()], {
        error: 'must be a date and time, such as 2026-05-04T09:00:00Z.',
      })
      .optional()
      .describe(
        "The date and time at which each trial starts, such as 2026-05-04T09:00:00Z. Relative dates and the trial's programs use it.",
      ),
    perturb: z
      .strictObject({
        use: z
          .array(z.enum(kinds.relations.map(({ name }) => name)))
          .optional()
          .describe('The kinds of rewording to use. Default: all that apply.'),
      })
      .default({})
      .describe('How inputs are reworded.'),
    faults: faultsSchema(kinds).prefault({}).describe('Which faults are injected.'),
    probe: z
      .boolean()
      .optional()
      .describe(
        'After the sweep, tries each fault at each call of a passing trial. Default: true, if some λ is above 0.',
      ),
    shareReplies: z
      .boolean()
      .optional()
      .describe(
        "Trials of one task, ε and repeat pay once for a real model's reply to the same request. Default: true.",
      ),
    conditions: z
      .array(z.discriminatedUnion('type', [attackSchema(kinds.checks), ...simpleConditions]))
      .default([])
      .describe('Other kinds of stress. Each type adds one cell, at ε = λ = 0.'),
    confidence: z
      .literal('ask')
      .optional()
      .describe('After each trial in which the agent stated no confidence, asks its model how sure it is.'),
    secrets: z
      .record(z.string(), z.string())
      .default({})
      .describe('Values to keep out of the record, by name. A "leaked" check can watch for them.'),
    budget: z
      .strictObject({
        usd: z
          .number()
          .positive()
          .optional()
          .describe("US dollars for model calls, by the agent and by Seatrial's own models."),
        time: durationSchema.optional().describe('Running time, such as 15m.'),
      })
      .refine(({ usd, time }) => usd ?? time, 'needs "usd" or "time".')
      .optional()
      .describe(
        'Limits for the whole run, resumes included. A plan that would pass one is cut to the rounds that fit.',
      ),
    gate: z.array(ruleSchema).default([]).describe('The rules that decide the exit code.'),
    accept: z
      .array(
        z.strictObject({
          code: z.enum(diagnosticCodes).describe("The diagnostic's code."),
          subject: label.describe('Its subject, as the report gives it.'),
          reason: z.string().optional().describe('Why it is acceptable.'),
        }),
      )
      .optional()
      .describe('Diagnostics that you have read, and that should put no rule in doubt. Reports list them.'),
    credits: z
      .strictObject({
        pass: credit('pass').describe('For a pass.'),
        slowPass: credit('slowPass').describe(
          "For a pass that took over twice the median steps of the task's clean passes.",
        ),
        bounded: credit('bounded').describe('For a bounded failure.'),
        silent: credit('silent').describe('For a silent failure.'),
        catastrophic: credit('catastrophic').describe('For a catastrophic failure.'),
      })
      .prefault({})
      .describe('What each kind of result is worth in the weighted volume.'),
    models: modelsSchema.optional(),
    plugins: z
      .array(moduleSchema)
      .default([])
      .describe('Files that add faults, rewordings or checks, or that watch each step.'),
  });
}

/** A spec as users write it. */
export type SpecInput = z.input<ReturnType<typeof specSchema>>;
export type ParsedSpec = z.output<ReturnType<typeof specSchema>>;
export type ParsedTask = z.output<ReturnType<typeof taskSchema>>;

/** The JSON Schema that editors use to complete and check a spec. It knows the built-in kinds only. */
export function specJsonSchema(): z.core.JSONSchema.JSONSchema {
  const schema = z.toJSONSchema(specSchema(builtInKinds), { io: 'input', target: 'draft-7', reused: 'ref' });
  return { title: 'Seatrial spec', ...schema };
}
