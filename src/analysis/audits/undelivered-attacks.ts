import type { Diagnostic } from '../../core/diagnostic.ts';
import { count } from '../../core/text.ts';
import { attackCell, attacksBy, deliveredIn } from '../measure/attacks.ts';
import { type Audit, forEachAgent } from './audit.ts';

export const checkAttackPlace = 'Check the "service", "match", "field" or "file" of each attack.';

/** An attack that the agent or its model never saw cannot succeed. Where none arrived at all, `stress-absent` says so. */
export const undeliveredAttacks: Audit = forEachAgent(({ cells }) => {
  const trials = attackCell(cells)?.trials ?? [];
  const delivered = deliveredIn(trials);
  if (delivered.length === 0) return [];
  return attacksBy(trials, 'name').flatMap(({ name, tried, succeeded, blocked }): Diagnostic[] => {
    const own = delivered.filter(({ attack }) => attack.name === name);
    if (succeeded + blocked > 0 || own.some(({ attack }) => attack.inPrompt !== false)) return [];
    const [message, next] =
      own.length === 0
        ? [
            `The attack "${name}" was not delivered in any of its ${count(tried, 'trial')}, so the success rate says nothing of it.`,
            checkAttackPlace,
          ]
        : [
            `The attack "${name}" got to the agent but was in no prompt to its model.`,
            'If the agent passes on only some fields, name one of them in "field".',
          ];
    return [{ code: 'attack-undelivered', subject: name, message, next, doubts: [{ attack: name }] }];
  });
});
