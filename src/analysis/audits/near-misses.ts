import { callPattern } from '../../core/call-pattern.ts';
import type { Claim, Diagnostic } from '../../core/diagnostic.ts';
import { nearCall, toolForRoute } from '../../core/near-name.ts';
import type { Sought } from '../../core/sought.ts';
import type { Trial } from '../../core/trial.ts';
import type { AuditedRun } from './audit.ts';

/** A check, with what it looked for in one trial. */
interface Search {
  rule: string;
  claim: Claim;
  sought: readonly Sought[];
}

type Miss = Sought & { rule: string; claims: Map<string, Claim> };

/**
 * A check with a mistyped name never finds it. So a name that never occurred, but is close to one that did, raises a
 * doubt.
 */
export function nearMisses({ trials }: Pick<AuditedRun, 'trials'>): Diagnostic[] {
  const misses = new Map<string, Miss>();
  const known = new Set<string>();
  for (const { rule, claim, sought } of searchesIn(trials)) {
    for (const each of sought) {
      // A call's name means the same in every rule. A field's name only has meaning within its own rule.
      const key = JSON.stringify([each.type, each.name, each.type === 'call' || rule]);
      if (each.known) known.add(key);
      if (known.has(key)) continue;
      const miss = misses.get(key) ?? { ...each, rule, claims: new Map() };
      miss.near ??= each.near;
      miss.claims.set(JSON.stringify(claim), claim);
      misses.set(key, miss);
    }
  }
  for (const key of known) misses.delete(key);
  if (misses.size === 0) return [];

  // A check that belongs to one task has not seen the calls of the others.
  const calls = new Set(
    [...new Set(trials.map(({ actions }) => actions))].flatMap((actions) => actions ?? []),
  );
  calls.delete('respond');
  return [...misses.values()].flatMap((miss) => {
    if (miss.type !== 'call') return diagnosticOf(miss);
    if ([...calls].some(callPattern(miss.name))) return [];
    // Only a tool that was called counts. One that is merely on offer may be what would send the request.
    const near = miss.near ?? nearCall(miss.name, calls) ?? toolForRoute(miss.name, calls);
    return near === undefined ? [] : diagnosticOf({ ...miss, near });
  });
}

function diagnosticOf({ type, name, near, rule, claims }: Miss): Diagnostic {
  const about = { subject: name, doubts: [...claims.values()] };
  if (type === 'json') {
    return {
      code: 'never-json',
      ...about,
      message: `The ${rule} looks for ${name}, but no trial had a JSON object or list there.`,
      next: 'Have the agent give bare JSON. To search text, or for one of several values, use "matches". For a bound, use "schema".',
    };
  }
  return {
    code: 'near-miss',
    ...about,
    message: `The ${rule} looks for ${type === 'target' ? 'a change to' : `the ${type}`} "${name}", which no trial had.${near === undefined ? '' : ` Did you mean "${near}"?`}`,
    next: 'Correct it: what is mistyped is never found.',
  };
}

function* searchesIn(trials: readonly Trial[]): Generator<Search> {
  for (const { task, checks, attack } of trials) {
    for (const { name, role, sought } of checks) {
      if (!sought) continue;
      yield role === 'never'
        ? { rule: `never rule "${name}"`, claim: { never: name }, sought }
        : { rule: `check "${name}"`, claim: { task }, sought };
    }
    if (attack?.sought)
      yield {
        rule: `goal of the attack "${attack.name}"`,
        claim: { attack: attack.name },
        sought: attack.sought,
      };
  }
}
