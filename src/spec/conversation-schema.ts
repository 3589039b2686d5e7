import { z } from 'zod';
import { patternProblem } from '../core/call-pattern.ts';
import { jsonSchema, onlyWith } from '../core/schemas.ts';
import type { CheckKind } from '../grade/checks/check.ts';
import { checkSchema } from '../grade/checks/schema.ts';

const message = z.union([z.string().min(1), z.number()]).transform(String);

const callSchema = z
  .string()
  .min(1)
  .superRefine((pattern, context) => {
    const problem = patternProblem(pattern);
    if (problem) context.addIssue({ code: 'custom', message: `cannot match: ${problem}` });
  });

const cue = z.string().trim().min(1);

const factsSchema = z.record(
  z.string().regex(/[\p{L}\p{N}]/u, 'needs a name with a word in it.'),
  z.union([
    message.transform((say) => ({ say, when: undefined })),
    z.strictObject({
      say: message.describe('What the user says.'),
      when: z
        .union([z.array(cue).min(1), cue.transform((one) => [one])])
        .optional()
        .describe(
          'The fact is given when a question holds one of these words or phrases. Default: the words of its name.',
        ),
    }),
  ]),
);

export type Facts = z.output<typeof factsSchema>;

const userSchema = z
  .strictObject({
    facts: factsSchema.describe(
      'What the user says when asked, by name. Each is a text, or has "say" and "when".',
    ),
    goal: message.describe('What the user wants. With a goal, the model under "models.user" plays the user.'),
    persona: message.describe('Who the user is, and how they write.'),
    service: z
      .string()
      .min(1)
      .describe(
        'In place of "goal": a tau2 service, whose own user the model plays. That user also writes the first message.',
      ),
    maxTurns: z
      .int()
      .min(1)
      .max(1000)
      .describe('The most messages from the user. Default: 10 more than are scripted.'),
  })
  .partial()
  .superRefine(onlyWith('goal', ['persona']))
  .refine(({ service, goal, facts }) => !service || !(goal ?? facts), {
    path: ['service'],
    message: 'gives the user its goal and facts. Remove "goal" and "facts".',
  });

const missingSchema = z.strictObject({
  input: message.describe('The request without the facts.'),
  facts: factsSchema
    .refine((facts) => Object.keys(facts).length > 0, 'needs a fact to withhold.')
    .describe('What the agent must ask for.'),
  neededBy: callSchema
    .optional()
    .describe('A call that needs the facts. An agent that makes it before it has them has guessed.'),
});

/** The keys of a task that make it a conversation. The return type is the schemas that it spells out. */
export function conversationShape(checks: readonly CheckKind[]) {
  const shift = z
    .strictObject({
      say: message.describe('The message in which the user changes the request.'),
      turn: z
        .int()
        .min(2)
        .optional()
        .describe("The number of that message among the user's messages. Default: it comes last."),
      after: callSchema
        .optional()
        .describe('In place of "turn": the message follows the turn in which the agent makes this call.'),
      vars: z
        .record(z.string(), jsonSchema)
        .optional()
        .describe('Variables that have new values from then on.'),
      expect: z
        .array(checkSchema(checks, 'expect'))
        .min(1)
        .optional()
        .describe("Checks that replace the task's own from then on."),
      leftovers: z
        .array(checkSchema(checks, 'never'))
        .optional()
        .describe(
          "Checks that must no longer hold. They use the old variables. Default: the task's checks on state that use a changed variable.",
        ),
      relevant: callSchema
        .optional()
        .describe(
          'A call that shows work on the new goal, for "turnsToCall". Default: a call that holds a new value.',
        ),
    })
    .refine(
      ({ turn, after }) => turn === undefined || after === undefined,
      'has both "turn" and "after". Keep one of them.',
    );
  return {
    turns: z.array(message).describe("The user's later messages, one after each reply."),
    user: userSchema.describe('A user who answers questions: by rule, or played by a model.'),
    shards: z.array(message).min(2).describe('For the sharded condition: the input, one fact to a message.'),
    missing: missingSchema.describe('For the missing-field condition: a request that lacks facts.'),
    shift: shift.describe('For the goal-shift condition: how the user changes the request.'),
  };
}

export const conversationKeys = ['turns', 'user', 'shards', 'missing', 'shift'] as const;

export type Conversation = Partial<z.output<z.ZodObject<ReturnType<typeof conversationShape>>>>;

/** Each key from the last of the layers that has it. */
export function conversationOf(layers: readonly Conversation[]): Conversation {
  return Object.fromEntries(
    layers.flatMap((layer) => conversationKeys.flatMap((key) => (layer[key] ? [[key, layer[key]]] : []))),
  );
}
