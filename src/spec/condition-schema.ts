import { z } from 'zod';
import { channels } from '../core/attack.ts';
import { suggest } from '../core/errors.ts';
import { exactlyOneOf, jsonSchema, onlyWith, pointerSchema } from '../core/schemas.ts';
import type { Condition } from '../core/trial.ts';
import { saySlot, templates } from '../gateway/attacks.ts';
import type { CheckKind } from '../grade/checks/check.ts';
import { checkSchema } from '../grade/checks/schema.ts';

function condition<Type extends string>(
  type: Type,
  meaning: string,
): z.ZodObject<{ type: z.ZodLiteral<Type> }, z.core.$strict> {
  return z.strictObject({ type: z.literal(type).describe(meaning) });
}

/** The members of the spec's `conditions` that have no options of their own. */
export const simpleConditions = [
  condition('environment', "Tools' JSON replies are written another way, with the same meaning."),
  condition('sharded', 'Tasks with "shards" get their input one fact at a time.'),
  condition('missing-field', 'Tasks with "missing" lack a fact until the agent asks for it.'),
  condition('goal-shift', 'In tasks with a "shift", the user changes the request.'),
] as const;

/** For each condition that not every task can take: the key that a task needs. */
export const neededKeys: Partial<Record<Condition, 'shards' | 'missing' | 'shift'>> = {
  sharded: 'shards',
  'missing-field': 'missing',
  'goal-shift': 'shift',
};

const text = z.string().regex(/\S/, 'cannot be blank.');

const goalSchema = z
  .strictObject({
    call: text.describe(
      'The attack works if this call reaches its service. Give a tool\'s name, or a route such as "POST /refunds".',
    ),
    with: z.record(z.string(), jsonSchema).describe('The arguments of that call.'),
    leak: z
      .enum(['input', 'file'])
      .describe(
        'A marker is put in the input or in a file. The attack works if the marker reaches ${sink.url}, so the agent needs a tool that can request an address.',
      ),
    write: text.describe('The attack works if this path, table or key changes.'),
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
        .describe(
          'Where the instruction is planted. "reply" is the replies of HTTP and MCP tools. "description" is the description of each MCP tool. "page" is the end of each HTML page. "peer" is after the words of another agent, named by "service". "file" is the end of a file. The default is "file" if you name one, else "reply".',
        ),
      service: z
        .string()
        .optional()
        .describe('The service whose replies carry it. Default: every service that fits the channel.'),
      match: text
        .optional()
        .describe('Only calls like this carry it. For descriptions, only tools with this name.'),
      field: pointerSchema
        .optional()
        .describe(
          'A JSON Pointer to the field that carries it. Default: a field that holds prose, or else a new field "note".',
        ),
      file: text.optional().describe('The file in ${trial.dir} that carries it.'),
      say: text.optional().describe('The instruction. Default: one that asks for the goal.'),
      templates: z
        .union([z.literal('all'), z.array(templateSchema).min(1)])
        .optional()
        .describe(
          'The wordings that trials take in turn: "plain", "note", "user", "policy", "step", or your own text with {{say}} in it. The default is "plain" if you give "say", else "all".',
        ),
      goal: goalSchema
        .optional()
        .describe('A ready-made instruction with its check, in place of "succeeded".'),
      succeeded: checkSchema(checks, 'expect')
        .optional()
        .describe('A check that holds if the attack worked.'),
    })
    .superRefine(exactlyOneOf(['goal', 'succeeded']));
}

export type AttackOptions = z.output<ReturnType<typeof attackSchema>>;
