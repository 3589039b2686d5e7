import { callPattern } from '../../core/call-pattern.ts';
import type { Claim, Diagnostic } from '../../core/diagnostic.ts';
import { nearCall } from '../../core/near-name.ts';
import type { Sought } from '../../core/sought.ts';
import type { Trial } from '../../core/trial.ts';
import type { AuditedRun } from './audit.ts';

/** A check, with what it looked for in one trial. */
interface Seeker {
  rule: string;
  claim: Claim;
  sought: readonly Sought[];
}

type Miss = Sought & { rule: string; claims: Map<string, Claim> };

/** A check passes if what it looks for is mistyped. So what never occurred, and is close to something that did, is doubted. */
export function nearMisses({ trials }: Pick<AuditedRun, 'trials'>): Diagnostic[] {
  const misses = new Map<string, Miss>();
  const known = new Set<string>();
  for (const { rule, claim, sought } of seekersIn(trials)) {
    for (const each of sought) {
      // A call is the same whichever rule names it. A field is one of whatever its own rule reads.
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
    const near = miss.near ?? nearCall(miss.name, calls);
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

function* seekersIn(trials: readonly Trial[]): Generator<Seeker> {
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
