import { z } from 'zod';
import type { Pin } from '../core/faults.ts';
import type { Kinds } from './plugin.ts';

type PinInput = Pick<Pin, 'kind' | 'service' | 'name'> & Record<string, unknown>;

const address = {
  service: z.string().min(1).describe('The service that gets the call.'),
  name: z.string().min(1).describe('The call, as "seatrial show" names it. "*" stands for any text.'),
  commits: z
    .array(z.string().min(1))
    .optional()
    .describe(
      'Only a PostgreSQL COMMIT or a Redis EXEC whose transaction has all these writes, such as "INSERT refunds".',
    ),
  with: z
    .record(z.string(), z.union([z.string(), z.number(), z.boolean()]))
    .optional()
    .describe('Only calls with these arguments, such as "{ order.id: A17 }". "*" stands for any text.'),
  without: z.array(z.string()).optional().describe('Only calls that have none of these arguments.'),
  arguments: z
    .array(z.string())
    .optional()
    .describe(
      "The names of all the call's arguments. A fix may add an argument. So until the exact call is made, calls with more arguments also get the fault, and each form is counted separately.",
    ),
  occurrence: z
    .int()
    .min(1)
    .default(1)
    .describe('Which of the matching calls gets the fault, counted from 1. A retry is the next occurrence.'),
};

/** A task's `pin`. A kind's own options have no defaults here, since those of `faults.use` come first. */
export function pinsSchema({ faults }: Kinds): z.ZodType<Pin[], PinInput[]> {
  const pins = faults.map(({ kind, options = {} }) => {
    const own = Object.entries(options).map(([key, option]) => [
      key,
      z.optional(option instanceof z.ZodDefault ? option.unwrap() : option),
    ]);
    return z.strictObject({ ...Object.fromEntries(own), kind: z.literal(kind), ...address });
  });
  return z
    .array(z.discriminatedUnion('kind', pins as unknown as [z.ZodObject]))
    .describe(
      'Exact faults, or [] for none. They make this a regression task: it is never reworded, and every trial must pass.',
    ) as z.ZodType as z.ZodType<Pin[], PinInput[]>;
}
