import { REDACTED } from '../../core/secrets.ts';
import type { Step } from '../../core/step.ts';
import { extended } from '../../core/template.ts';
import { type Check, type CheckKind, type Evidence, evidenceWith } from '../checks/check.ts';
import { leaked } from '../checks/leaked.ts';

export interface Secrets {
  /** The spec's `secrets`, by name. */
  values: Readonly<Record<string, string>>;
  /** Those that the record was written without. */
  hidden: readonly string[];
  /** True if the record may hide other values too. */
  hidesOthers?: boolean;
}

/** The evidence for a `leaked` check on a record, in which a secret is only a mark; or why it can have none. */
export async function leakEvidence(
  check: Check,
  evidence: Evidence,
  { values, hidden, hidesOthers }: Secrets,
): Promise<Evidence | string> {
  const name = String(check.leaked);
  const seek = (value: string, steps: readonly Step[]): Evidence =>
    evidenceWith(evidence, { steps, scope: extended(evidence.scope, { [`secrets.${name}`]: value }) });
  const kind: CheckKind = leaked;
  const isFound = async (seen: Evidence): Promise<boolean> =>
    (await kind.observe(check, seen, { role: 'never', service: check.service, matcher: undefined })).holds;
  // A model is sent a stand-in key, and a database the password that the trial was given.
  const ours = ({ kind, request }: Step): boolean =>
    kind === 'model' || (kind === 'session' && request?.path === '');
  const unmasked = (step: Step): Step => ({
    ...step,
    request: step.request && {
      ...step.request,
      headers: step.request.headers.filter(([, value]) => value !== REDACTED),
    },
  });
  const steps = evidence.steps.filter((step) => !(ours(step) && step.kind === 'session'));

  const wasHidden = hidden.includes(name);
  const value = wasHidden ? REDACTED : values[name];
  if (!value) return `needs the value of the secret "${name}"`;
  const result = seek(value, steps.map(unmasked));
  const ambiguous = 'cannot tell this secret from the other values that the record hides';
  if (await isFound(result)) return wasHidden && (hidesOthers || hidden.length > 1) ? ambiguous : result;
  const anywhere = seek(
    REDACTED,
    steps.map((step) => (ours(step) ? unmasked(step) : step)),
  );
  return (await isFound(anywhere)) ? ambiguous : result;
}
