import { isDeepStrictEqual } from 'node:util';
import { mapValues } from '../../core/json.ts';
import { expand } from '../../core/template.ts';
import type { CheckResult, Trial } from '../../core/trial.ts';
import { withAccepted } from '../../core/unread.ts';
import { checkOffline } from '../../grade/recorded/evaluate.ts';
import type { Secrets } from '../../grade/recorded/secrets.ts';
import { asksTheSame, type Rules, runsCode } from '../../spec/rules.ts';
import { secretsOf } from '../../spec/secrets.ts';
import { asGraded, valuesOf } from '../../spec/shift.ts';
import type { NamedCheck, Spec, Task } from '../../spec/spec.ts';
import type { Archive } from './archive.ts';

type Role = CheckResult['role'];

export interface Rechecked {
  /** Every check that now bears on the trial, less those that the record cannot answer. */
  checks: CheckResult[];
  /** Those of them that were worked out anew. */
  fresh: CheckResult[];
  unknown: CheckResult[];
}

/** Applies a spec's checks to a run's trials. A check that the run made itself keeps the result that it had then. */
export class Rechecker {
  readonly #archive: Archive;
  readonly #rules: Rules;
  readonly #tasks: Map<string, Task>;
  readonly #secrets: Secrets;
  readonly #sameCode: (check: NamedCheck) => boolean;

  /** `sameCode` says whether the files that a check names are as they were in the run. */
  constructor(archive: Archive, rules: Rules, sameCode: (check: NamedCheck) => boolean) {
    this.#archive = archive;
    this.#rules = rules;
    this.#tasks = new Map(rules.tasks.map((task) => [task.id, task]));
    this.#secrets = secretsFor(rules, archive.spec);
    this.#sameCode = sameCode;
  }

  async apply(trial: Trial): Promise<Rechecked> {
    const { kinds, dir: specDir, whole } = this.#rules;
    const then = this.#archive.task(trial);
    const now = asGraded(this.#tasks.get(trial.task), trial, this.#rules, kinds);
    const sameVars = !now || isDeepStrictEqual(valuesOf(now), valuesOf(then));
    const outcome: Rechecked = { checks: [], fresh: [], unknown: [] };
    const wanted: { role: Role; check: NamedCheck; stored: CheckResult | undefined }[] = [];

    for (const role of ['never', 'expect'] as const) {
      const before = [...(then?.[role] ?? []), ...(this.#archive.spec?.[role] ?? [])];
      const own = trial.checks.filter((result) => result.role === role);
      const checks = [...(now?.[role] ?? []), ...this.#rules[role]];
      const replaced = whole ? (now ? before : (this.#archive.spec?.[role] ?? [])) : [];
      const gone = new Set([...replaced, ...checks].map(({ name }) => name));
      outcome.checks.push(...own.filter(({ name }) => !gone.has(name)));
      for (const check of checks) {
        const twin = before.find((other) => asksTheSame(check, other));
        const unchanged =
          this.#sameCode(check) &&
          (sameVars || !(JSON.stringify(check).includes('{{') || runsCode(check, kinds)));
        const stored = unchanged ? own.find(({ name }) => name === twin?.name) : undefined;
        wanted.push({ role, check, stored: stored && { ...stored, name: check.name } });
      }
    }

    // A module is run again if it can be, since what it imports may have changed.
    const open = wanted.filter(({ stored, check }) => !stored || runsCode(check, kinds));
    const of = (role: Role): NamedCheck[] =>
      open.filter((each) => each.role === role).map(({ check }) => check);
    const results =
      open.length === 0
        ? []
        : await this.#archive.visit(trial, (record) =>
            checkOffline(
              { expect: of('expect'), never: of('never') },
              {
                ...record,
                steps:
                  record.steps &&
                  withAccepted(record.steps, this.#rules.accept ?? this.#archive.spec?.accept),
                vars: { ...record.vars, ...valuesOf(now) },
              },
              { kinds, specDir, secrets: this.#secrets },
            ),
          );
    for (const { role, check, stored } of wanted) {
      const anew = results.find((other) => other.name === check.name && other.role === role);
      const fresh = anew?.outcome === 'unknown' ? undefined : anew;
      const result = fresh ?? stored;
      if (result) outcome.checks.push(result);
      else if (anew) outcome.unknown.push(anew);
      if (fresh) outcome.fresh.push(fresh);
    }
    return outcome;
  }
}

export function secretsFor({ secrets }: Pick<Rules, 'secrets'>, then: Spec | undefined): Secrets {
  const values = mapValues(secrets, (template) => expand(template, { values: {}, references: {} }));
  if (!then) return { values, hidden: [] };
  // A model's key never reaches the agent, so it cannot be what the agent sent.
  const services = Object.fromEntries(
    Object.entries(then.services).filter(([, { type }]) => type !== 'model'),
  );
  const others = secretsOf({ ...then, services, secrets: {} });
  const hidesOthers = others.some((other) => !Object.values(values).some((value) => value.trim() === other));
  return { values, hidden: Object.keys(then.secrets), hidesOthers };
}
