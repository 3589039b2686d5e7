import { digest } from '../../core/digest.ts';
import { type Json, mapValues } from '../../core/json.ts';
import { extended } from '../../core/template.ts';
import type { CheckResult, Trial } from '../../core/trial.ts';
import type { Traits } from '../../env/services/service-kind.ts';
import type { CheckKind } from '../../grade/checks/check-kind.ts';
import { evaluate } from '../../grade/checks/evaluate.ts';
import { matcherOf } from '../../grade/checks/matchers.ts';
import { sharedStateOf } from '../../spec/services.ts';
import { checksOf, idleEvidence, type RoleCheck } from './idle.ts';
import type { RunContext } from './run-context.ts';
import type { TrialContext } from './trial-context.ts';

/** Reads, before the agent begins, what the task's checks find in state that outlives the trial. */
export async function readStartState(context: TrialContext): Promise<Pick<Trial, 'startState'>> {
  const { planned, run, slot, scope } = context;
  if (planned.recorded && !planned.recorded.resendsShared) return {};
  const services = traitsIn(run);
  const found: Record<string, CheckedPart[]> = {};
  for (const { role, check } of checksOf(context)) {
    const name = sharedStateOf(check, services);
    if (name === undefined) continue;
    // A check that runs code may write files, hidden tests among them, which the agent must not find.
    const dir = 'file' in check ? context.dir : slot.folder('start-state');
    const apart = { ...context, dir, scope: extended(scope, { 'trial.dir': dir }) };
    found[name] = [...(found[name] ?? []), await checkedPart({ role, check }, apart)];
  }
  return Object.keys(found).length > 0 ? { startState: mapValues(found, digest) } : {};
}

export function traitsIn({ services }: RunContext): Record<string, Traits> {
  return Object.fromEntries(services.map(({ name, traits }) => [name, traits]));
}

export interface CheckedPart {
  outcome: CheckResult['outcome'];
  value: Json;
}

/**
 * Only what the check looks at, so that a time or a serial number beside it is no difference: its outcome, and the value
 * too where an `expect` is about the whole of that or its size.
 */
export async function checkedPart({ role, check }: RoleCheck, context: TrialContext): Promise<CheckedPart> {
  let value: Json = null;
  const noting = (kind: CheckKind): CheckKind => ({
    ...kind,
    async observe(...question) {
      const observation = await kind.observe(...question);
      value = observation.value ?? null;
      return observation;
    },
  });
  const { outcome } = await evaluate(
    check,
    role,
    context.run.kinds.checks.map(noting),
    idleEvidence(context),
  );
  const matcher = role === 'expect' ? matcherOf(check)?.name : undefined;
  const isSize = matcher === 'count' || matcher === 'atLeast' || matcher === 'atMost';
  return { outcome, value: matcher === 'equals' ? value : isSize ? sizeOf(value) : null };
}

function sizeOf(value: Json): Json {
  return Array.isArray(value) ? value.length : value;
}
