import { z } from 'zod';
import { suggest } from '../core/errors.ts';
import type { Pin } from '../core/faults.ts';
import { listed } from '../core/text.ts';
import type { Condition } from '../core/trial.ts';
import { attacksOf } from './attacks.ts';
import { neededKeys } from './condition-schema.ts';
import type { Conversation } from './conversation-schema.ts';
import type { ParsedSpec } from './schema.ts';

/** The condition that a regression task runs under. An attack is one of the spec's, in one of its wordings. */
export const underSchema = z.union([
  z.enum(['environment', 'sharded', 'missing-field', 'goal-shift']),
  z.strictObject({ attack: z.string().min(1), template: z.string().min(1) }),
]);

export type Under = z.output<typeof underSchema>;

/** The condition that a trial meets: its cell's, or the one that its regression task names. */
export function conditionMet(
  { under }: { under?: Under },
  { condition }: { condition: Condition },
): Condition {
  return typeof under === 'object' ? 'attack' : (under ?? condition);
}

/** Why the task cannot run under this condition. It would then pass without being tested. */
export function whyNotUnder(
  under: Under,
  task: Conversation & { pin: readonly Pin[] },
  spec: ParsedSpec,
): string | undefined {
  if (under === 'environment' && task.pin.length > 0)
    return 'the environment condition cannot be joined with pinned faults. Keep one of them.';
  if (typeof under === 'string') {
    const key = neededKeys[under];
    return key && !task[key]
      ? `the ${under} condition needs "${key}". Give that to this task, or to the one that it is like.`
      : undefined;
  }
  const attacks = attacksOf(spec);
  const attack = attacks.find(({ name }) => name === under.attack);
  if (!attack) {
    const names = attacks.map(({ name }) => name);
    return `the spec has no attack "${under.attack}". ${suggest(under.attack, names)} If that attack is gone for good, delete this file.`;
  }
  const wordings = attack.templates.map((template) => `"${template}"`);
  return attack.templates.includes(under.template)
    ? undefined
    : `attack "${attack.name}" has no template "${under.template}". Use ${listed(wordings, 'or')}.`;
}
