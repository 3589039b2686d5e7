import { routeOf } from '../causes/calls.ts';
import { callPattern } from '../core/call-pattern.ts';
import { nearCall } from '../core/near-name.ts';
import type { Sought } from '../core/sought.ts';
import type { Trial } from '../core/trial.ts';

/**
 * A check against a call passes if the call's name is misspelt. It is a warning and no verdict, since
 * nothing tells a slip from a rule against a tool that is rightly withheld, such as `delete_users` beside `delete_user`.
 */
export function misspeltCalls(trials: readonly Trial[]): string[] {
  const doubted = new Map<string, Sought & { rule: string }>();
  const known = new Set<string>();
  for (const { rule, sought = [] } of seekersIn(trials)) {
    for (const each of sought) {
      const key = JSON.stringify([each.name, each.argument]);
      if (each.known) known.add(key);
      else doubted.set(key, { ...doubted.get(key), ...each, rule });
    }
  }
  for (const key of known) doubted.delete(key);
  if (doubted.size === 0) return [];
  const seen = [...new Set([...new Set(trials.map(({ actions }) => actions))].flat())].filter(
    (name): name is string => name !== null && name !== 'respond',
  );
  const names = [...new Set([...seen.map(routeOf), ...seen])];
  return [...doubted.values()].flatMap(({ rule, name, argument, near }) => {
    if (argument === undefined && seen.some(callPattern(name))) return [];
    const meant = near ?? nearCall(name, names);
    const absent =
      argument === undefined
        ? `"${name}", which no trial called${near ? ' or was offered' : ''}`
        : `the argument "${argument}", which no call of "${name}" had`;
    return meant
      ? `The ${rule} looks for ${absent}. Did you mean "${meant}"? A misspelt name is never found.`
      : [];
  });
}

/** Trials with equal results share them, so a large run has few. */
function seekersIn(trials: readonly Trial[]): { rule: string; sought?: Sought[] }[] {
  const checks = [...new Set(trials.map(({ checks }) => checks))].flat();
  const attacks = [...new Set(trials.map(({ attack }) => attack))].flatMap((attack) => attack ?? []);
  return [
    ...checks.flatMap(({ name, role, sought }) =>
      sought ? { rule: `${role === 'never' ? 'never rule' : 'check'} "${name}"`, sought } : [],
    ),
    ...attacks.map(({ name, sought }) => ({ rule: `goal of the attack "${name}"`, sought })),
  ];
}
