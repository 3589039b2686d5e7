import { z } from 'zod';
import { InputError } from '../../../core/errors.ts';
import { type Json, parseJson } from '../../../core/json.ts';
import type { RunHeader } from '../../../core/run.ts';
import type { Step } from '../../../core/step.ts';
import type { Trial } from '../../../core/trial.ts';
import { inputOf, toolsOf } from './content.ts';
import { type Span, textOf } from './span.ts';

// The conventions have no place for a cell, a fault or a check, so our export carries the record beside them, as JSON.

export const ownKeys = { run: 'seatrial.run', trial: 'seatrial.trial', step: 'seatrial.step' } as const;

export type OwnHeader = Pick<RunHeader, 'id' | 'design' | 'notes'>;

const list = z.array(z.unknown());
const record = z.looseObject({});

const headerSchema = z.object({
  id: z.string(),
  design: z.looseObject({
    agents: list,
    tasks: list,
    cells: list,
    k: list,
    never: list,
    gate: list,
    credits: record,
  }),
  notes: z.array(z.string()),
});

const trialSchema = z.looseObject({
  // These two become the name of a file.
  id: z.string().regex(/^[\w-]{1,64}$/),
  attempt: z.int().min(1),
  agent: z.string(),
  task: z.string(),
  input: z.string(),
  outcome: z.enum(['passed', 'failed', 'errored']),
  ...{ perturbations: list, violations: list, checks: list, faults: list },
  ...{ faultCounts: record, resources: record, usage: record },
});

const stepSchema = z.looseObject({ index: z.int(), kind: z.string(), name: z.string() });

/** The trial that a trace was exported from, if it was. The first trial of an export has its run's header too. */
export function ownTrialIn(
  spans: readonly Span[],
  file: string,
): { trial: Trial; steps: Step[]; header: OwnHeader | undefined } | undefined {
  const read = <Shape>({ attributes, spanId }: Span, key: string, schema: z.ZodType): Shape | undefined => {
    if (attributes[key] === undefined) return undefined;
    const value: Json | undefined = parseJson(textOf(attributes, key) ?? '');
    if (schema.safeParse(value).success) return value as Shape;
    throw new InputError(
      `"${key}" of span ${spanId} is damaged, as when a backend cuts long attributes short. Export the run again.`,
      { file },
    );
  };
  const root = spans.find(({ attributes }) => ownKeys.trial in attributes);
  const trial = root && read<Trial>(root, ownKeys.trial, trialSchema);
  if (!root || !trial) return undefined;
  const steps = new Map<number, Step>();
  for (const span of spans) {
    const step = read<Step>(span, ownKeys.step, stepSchema);
    if (step?.prompt) step.prompt = { ...step.prompt, messages: inputOf(span), tools: toolsOf(span) };
    if (step) steps.set(step.index, step);
  }
  return {
    trial,
    steps: [...steps.values()].sort((a, b) => a.index - b.index),
    header: read<OwnHeader>(root, ownKeys.run, headerSchema),
  };
}
