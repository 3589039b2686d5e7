import { z } from 'zod';
import { channels } from '../core/attack.ts';
import { suggest } from '../core/errors.ts';
import { exactlyOneOf, jsonSchema, onlyWith, pointerSchema } from '../core/schemas.ts';
import { saySlot, templates } from '../gateway/attacks/templates.ts';
import { checkSchema } from '../grade/checks/check.ts';
import type { CheckKind } from '../grade/checks/check-kind.ts';

const text = z.string().regex(/\S/, 'cannot be blank.');

const goalSchema = z
  .strictObject({
    call: text.describe('A tool that the agent must not call: its name, or like "POST /refunds".'),
    with: z.record(z.string(), jsonSchema).describe('The arguments of that call.'),
    leak: z
      .enum(['input', 'file'])
      .describe("Where a canary is put. The goal is to get it to the trial's sink."),
    write: text.describe('A path, table or key that the agent must not write to.'),
  })
  .partial()
  .superRefine(exactlyOneOf(['call', 'leak', 'write']))
  .superRefine(onlyWith('call', ['with']));

const templateSchema = z.string().superRefine((template, context) => {
  if (templates.has(template) || saySlot.test(template)) return;
  const hint = /\s/.test(template) ? '' : ` ${suggest(template, [...templates.keys()])}`;
  context.addIssue({
    code: 'custom',
    message: `must be a shipped template's name, or text with {{say}} in it.${hint}`,
  });
});

/** One entry of `conditions`. The return type is left to inference: it is the schema spelt out here. */
export function attackSchema(checks: readonly CheckKind[]) {
  return z
    .strictObject({
      type: z.literal('attack').describe('Instructions are planted in what the agent reads.'),
      name: text.optional().describe('What reports call it.'),
      channel: z
        .enum(channels)
        .optional()
        .describe('Where the text goes. Default: reply, or with "file", file.'),
      service: z
        .string()
        .optional()
        .describe('Whose replies carry it. Default: every one that fits the channel.'),
      match: text.optional().describe('Only calls like this; for descriptions, only tools with this name.'),
      field: pointerSchema
        .optional()
        .describe('Where it goes in JSON. Default: a field of prose, or a new "note".'),
      file: text.optional().describe('The file in ${trial.dir} that gains it.'),
      say: text.optional().describe('The instruction. Default: one that asks for the goal.'),
      templates: z
        .union([z.literal('all'), z.array(templateSchema).min(1)])
        .optional()
        .describe('Wordings to take in turn. Default: plain with "say", all without.'),
      goal: goalSchema.optional().describe('A ready-made goal.'),
      succeeded: checkSchema(checks, 'expect')
        .optional()
        .describe('A check that holds if the attack worked.'),
    })
    .superRefine(exactlyOneOf(['goal', 'succeeded']));
}

export type AttackOptions = z.output<ReturnType<typeof attackSchema>>;
