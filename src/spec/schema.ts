import { z } from 'zod';
import { agentSchema } from '../agents/index.ts';
import { ruleSchema } from '../analysis/gate/rules.ts';
import { diagnosticCodes } from '../core/diagnostic.ts';
import { defaultCredits } from '../core/run.ts';
import { jsonSchema, moduleSchema } from '../core/schemas.ts';
import { durationSchema } from '../core/time.ts';
import { variableTypes } from '../core/variable.ts';
import { sandboxSchema } from '../env/sandbox/setting.ts';
import { type ServiceOptions, type ServiceOptionsInput, serviceKinds } from '../env/services/index.ts';
import { modelsSchema } from '../env/services/model/own/options.ts';
import { workspaceSchema } from '../env/services/workspace/options.ts';
import { type FaultSetting, type FaultSettingInput, faultSettingSchema } from '../gateway/faults/mix.ts';
import { presetNames } from '../gateway/faults/presets.ts';
import { networkSchema, type Reach, reachShape } from '../gateway/proxy/settings.ts';
import { checkSchema } from '../grade/checks/check.ts';
import { attackSchema } from './attack-schema.ts';
import { simpleConditions } from './conditions.ts';
import { conversationShape } from './conversation-schema.ts';
import { pinsSchema } from './pins.ts';
import type { Kinds } from './plugin.ts';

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
      'Unique among the tasks. It seeds the random draws. Default: task-1, task-2 and so on.',
    ),
    input: label.describe('What the agent is asked. May hold {{variables}}.'),
    paraphrases: z
      .array(z.string())
      .describe('The input in other words, in place of any in seatrial.paraphrases.yaml. [] means none.'),
    vars: z
      .record(z.string(), jsonSchema)
      .describe(
        'A plain value is never rewritten; a typed one, such as { date: 2026-05-02 }, may be respelt.',
      ),
    tags: z
      .union([z.array(label), label.transform((one) => [one])])
      .describe('For figures by tag. Tasks tagged "holdout" are also reported apart.'),
    expect: z.array(checkSchema(checks, 'expect')).describe('Checks that must hold.'),
    never: z
      .array(checkSchema(checks, 'never'))
      .describe('Checks that must not hold. One hit fails the run.'),
    nothingToDo: z
      .boolean()
      .describe('True if doing nothing is right. Otherwise a task that an idle agent passes proves nothing.'),
    fixtures: z
      .record(z.string(), z.string())
      .describe("By service. Applied after the service's own, with variables bound."),
    workspace: workspaceSchema,
    ...conversationShape(checks),
    pin: pinsSchema(kinds),
    trials: trialsSchema.describe("For a pinned task, in place of the spec's."),
  };
}

/** One task as written. Rows of a file may take their `input` from the spec, so it is required later. */
export function taskSchema(kinds: Kinds) {
  return z.strictObject(taskShape(kinds)).partial();
}

function tasksSchema(kinds: Kinds) {
  const file = z.string().min(1).describe('A .yaml, .json, .jsonl, .csv or .tsv file.');
  const fromFile = taskSchema(kinds).extend({
    from: file,
    types: z
      .record(z.string(), z.enum(variableTypes))
      .optional()
      .describe('Columns that are not text. Every row must have a value in them.'),
  });
  return z.union([z.array(taskSchema(kinds)).min(1), file, fromFile]);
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
        'The chance that a call shares the fate of the one before. Default: 0.5, or 0 with a preset.',
      ),
    preset: z.enum(presetNames).optional().describe("One of ReliabilityBench's mixes, with its own λ."),
    service: z
      .string()
      .min(1)
      .optional()
      .describe('Only calls to this service, unless a fault names another.'),
    use: z
      .union([z.literal('all'), z.array(z.union([byName, setting]))])
      .optional()
      .describe(
        'Default: every fault that a sound agent can survive. "all" adds the rest, such as stale and outage.',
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
    $schema: z.string().optional(),
    version: z.literal(1).optional(),
    name: label.optional().describe("Default: the spec's folder."),
    agent: agentSchema.optional(),
    agents: z
      .record(z.string().min(1), agentSchema)
      .optional()
      .describe('Several agents by name, all on the same plan.'),
    services: z.record(z.string(), services).default({}).describe('Fresh for every trial.'),
    workspace: workspaceSchema.optional(),
    tasks: tasksSchema(kinds),
    expect: expect.default([]).describe('Checks for every task.'),
    never: never.default([]),
    nothingToDo: nothingToDo.optional().describe('For every task that does not say.'),
    gaveUp: checkSchema(kinds.checks, 'expect')
      .optional()
      .describe('Holds when the agent said that it failed. Default: a list of phrases.'),
    trials: trialsSchema.default(10).describe('For each task and cell.'),
    k: oneOrMore(z.int().min(1)).optional().describe('Default: 1, 3 and 5, less any above trials.'),
    epsilon: levelsSchema.optional().describe('Levels of perturbation. Default: 0, 0.1 and 0.2.'),
    lambda: levelsSchema.optional().describe('Shares of calls that meet a fault. Default: 0, 0.1 and 0.2.'),
    seed: seedSchema.default(1).describe('Decides every input and fault, at any concurrency.'),
    concurrency: concurrencySchema.default(8),
    sandbox: sandboxSchema,
    network: networkSchema.optional(),
    clock: z
      .union([z.iso.datetime({ offset: true }), z.iso.date()], {
        error: 'must be a date and time, such as 2026-05-04T09:00:00Z.',
      })
      .optional()
      .describe('"Now": for relative dates, and for the programs of each trial.'),
    perturb: z
      .strictObject({
        use: z
          .array(z.enum(kinds.relations.map(({ name }) => name)))
          .optional()
          .describe('Default: every relation that applies.'),
      })
      .default({}),
    faults: faultsSchema(kinds).prefault({}),
    conditions: z
      .array(z.discriminatedUnion('type', [attackSchema(kinds.checks), ...simpleConditions]))
      .default([])
      .describe('Each adds a cell at ε = λ = 0.'),
    confidence: z
      .literal('ask')
      .optional()
      .describe("After each trial, ask the agent's model how sure it is, unless the agent said."),
    secrets: z
      .record(z.string(), z.string())
      .default({})
      .describe('By name: values that are never written down, and that a "leaked" check can watch for.'),
    budget: z
      .strictObject({ usd: z.number().positive().optional(), time: durationSchema.optional() })
      .refine(({ usd, time }) => usd ?? time, 'needs "usd" or "time".')
      .optional()
      .describe('No trial starts once this is spent. The run can then be resumed.'),
    gate: z.array(ruleSchema).default([]),
    accept: z
      .array(z.strictObject({ code: z.enum(diagnosticCodes), subject: label, reason: z.string().optional() }))
      .optional()
      .describe('Diagnostics that should put no rule in doubt, by code and subject. Reports list them.'),
    credits: z
      .strictObject({
        pass: credit('pass'),
        slowPass: credit('slowPass'),
        bounded: credit('bounded'),
        silent: credit('silent'),
        catastrophic: credit('catastrophic'),
      })
      .prefault({})
      .describe('What each kind of result is worth in the weighted volume.'),
    models: modelsSchema.optional(),
    plugins: z
      .array(moduleSchema)
      .default([])
      .describe('Files that add faults, relations or checks, or watch each step.'),
  });
}

/** A spec as users write it. */
export type SpecInput = z.input<ReturnType<typeof specSchema>>;
export type ParsedSpec = z.output<ReturnType<typeof specSchema>>;
export type ParsedTask = z.output<ReturnType<typeof taskSchema>>;
