import { z } from 'zod';
import type { Condition } from '../core/trial.ts';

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
