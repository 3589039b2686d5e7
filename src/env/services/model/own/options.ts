import { z } from 'zod';
import type { ModelRole } from '../../../../core/own-model.ts';
import { jsonSchema, onlyWith } from '../../../../core/schemas.ts';
import { durationSchema } from '../../../../core/time.ts';
import type { Traits } from '../../service-kind.ts';
import { keysAmong } from '../keys.ts';
import { modelSourceSchema } from '../model.ts';

const ownModelSchema = modelSourceSchema
  .safeExtend({
    model: z.string().min(1).optional().describe("The model's name at the upstream."),
    settings: z
      .record(z.string(), jsonSchema)
      .optional()
      .describe('Added to the body of every request, such as { max_tokens: 300 }.'),
    timeout: durationSchema.optional().describe('The time limit for one request. Default: 2m.'),
  })
  .superRefine(onlyWith('upstream', ['settings']))
  .refine(({ upstream, model }) => !upstream || model, 'needs "model": its name at the upstream.');

export const modelsSchema = z
  .strictObject({
    judge: ownModelSchema.describe('The model that decides "judge" checks.'),
    user: ownModelSchema.describe('The model that plays a user who has a "goal".'),
    paraphrase: ownModelSchema.describe('The model that "seatrial paraphrase" asks.'),
  })
  .partial()
  .describe(
    'The models that Seatrial itself asks. They meet no fault. Their cost counts toward the budget, and is reported separately.',
  );

export type OwnModelOptions = z.output<typeof ownModelSchema>;
export type ModelsOptions = z.output<typeof modelsSchema>;

export function byRole(models: ModelsOptions = {}): [ModelRole, OwnModelOptions][] {
  return Object.entries(models).filter(([, options]) => options) as [ModelRole, OwnModelOptions][];
}

export function ownModelTraits(
  models: ModelsOptions | undefined,
): (Required<Pick<Traits, 'files' | 'secrets' | 'metered' | 'notes'>> & { role: ModelRole })[] {
  return byRole(models).map(([role, { script, ...options }]) => ({
    role,
    files: script ? [{ path: ['script'], file: script, hidden: true }] : [],
    secrets: keysAmong(options),
    // Paraphrases are written ahead of a run, not by its trials.
    metered: !script && role !== 'paraphrase',
    notes: script ? [`The ${role} model is a script (${script}), not a language model.`] : [],
  }));
}
