import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { earlierRun } from '../../analysis/gate/earlier-run.ts';
import { evaluateGate } from '../../analysis/gate/evaluate.ts';
import { inconclusive, overall, type RuleResult } from '../../analysis/gate/verdict.ts';
import { arrange } from '../../analysis/measure/cells.ts';
import { InputError } from '../../core/errors.ts';
import type { Json } from '../../core/json.ts';
import type { Design, Run } from '../../core/run.ts';
import { count, listed } from '../../core/text.ts';
import type { CheckResult, Trial } from '../../core/trial.ts';
import { parseSpecifier } from '../../core/user-code.ts';
import { type Check, kindOf } from '../../grade/checks/check.ts';
import { regraded } from '../../grade/grade.ts';
import { checkOffline } from '../../grade/recorded/evaluate.ts';
import { type Report, type ReportOptions, report } from '../../present/data/report.ts';
import { type Rules, rulesIn } from '../../spec/rules.ts';
import type { SpecInput } from '../../spec/schema.ts';
import { unknownRuleNames, unrunPins } from '../gate-spec.ts';
import { Archive } from './archive.ts';
import { type Rechecked, Rechecker, secretsFor } from './rechecker.ts';

export interface RecheckOptions extends ReportOptions {
  /** For a spec given as an object: the folder that its paths start from. */
  dir?: string;
  signal?: AbortSignal;
}

/**
 * Grades a finished run by a spec's checks, from its record and snapshots. The run's folder is left as it is.
 *
 * @example
 * const { report } = await recheck(await openRun(), { never: [{ wrote: 'orders' }] });
 */
export async function recheck(
  original: Run,
  spec: string | Partial<SpecInput>,
  options: RecheckOptions = {},
): Promise<{ run: Run; report: Report & { recheck: Recheck } }> {
  const rules = await rulesIn(spec, options.dir);
  const { header } = original;
  if (!rules.whole && rules.expect.length + rules.never.length === 0)
    throw new InputError('there is no check to apply. Add one under "expect" or "never".', rules.placeOf([]));
  // A rule for an unknown agent would drop out of the verdict. Other unknown names only make their rule inconclusive.
  unknownRuleNames(header, rules, 'agent').throwIfAny();
  const imported = header.source.type !== 'spec';
  const found = await applyRules(original, rules, options.signal);
  const results = [...found.values()];
  const applied = new Set(results.flatMap(({ fresh }) => fresh.map(({ name }) => name)));
  const needsLive = tallied(results.flatMap((each) => each.unknown));
  const ran = [...header.design.tasks, ...(header.design.pinned ?? [])];
  if (
    found.size > 0 &&
    rules.expect.length + rules.never.length === 0 &&
    !rules.tasks.some(({ id }) => ran.some((task) => task.id === id))
  )
    throw new InputError(
      `the spec has no check for any task of ${original.location}. Its tasks must have the run's ids.`,
    );

  const trials = regradeAll(original.trials, found, applied, imported);
  const probed = original.probe?.run;
  const probe = original.probe && {
    ...original.probe,
    run: probed && {
      ...probed,
      trials: regradeAll(probed.trials, await applyRules(probed, rules, options.signal), applied, false),
    },
  };
  const changed = original.trials.flatMap(({ id, outcome: from }, at) => {
    const to = trials[at]?.outcome ?? from;
    return to === from ? [] : { trial: id, from, to };
  });
  const summary: Recheck = { applied: [...applied], needsLive, changed };
  const notes = [noteOn(summary, imported), ...header.notes];
  const run: Run = {
    ...original,
    trials,
    probe,
    header: { ...header, notes, design: designWith(header.design, rules, trials, needsLive) },
  };
  const earlier =
    options.baseline ?? (original.baseline && (await recheck(original.baseline, spec, options)).run);
  const baseline = earlier && earlierRun(run, earlier, { rechecked: true });
  const unrun = unrunPins(header, rules, { rechecked: true });
  const gate = evaluateGate(run.header.design, arrange(run), { baseline, unrun });
  return { run, report: withGaps(report(run, { gate, ...options }), summary) };
}

function applyRules(run: Run, rules: Rules, signal: AbortSignal | undefined): Promise<Map<Trial, Rechecked>> {
  return withArchive(run, rules, signal, async (archive) => {
    const rechecker = new Rechecker(archive, rules, sameCodeAs(run, rules));
    const all = new Map<Trial, Rechecked>();
    for (const trial of run.trials.filter((each) => each.checks.length > 0 || each.ending.type !== 'broke'))
      all.set(trial, await rechecker.apply(trial));
    return all;
  });
}

function regradeAll(
  trials: readonly Trial[],
  found: ReadonlyMap<Trial, Rechecked>,
  applied: ReadonlySet<string>,
  imported: boolean,
): Trial[] {
  return trials.map((trial) => {
    const { checks, unknown } = found.get(trial) ?? {};
    if (!checks || !unknown) return trial;
    // If other trials were graded by a check, this one must not pass without it.
    const lacking = unknown.filter(({ name }) => applied.has(name));
    return regraded(trial, [...checks, ...lacking], imported);
  });
}

/** What one check says of each trial of a run. `needsLive` is why the record cannot answer, if it cannot. */
export async function tryCheck(
  run: Run,
  check: unknown,
  { role = 'never', dir, signal }: { role?: CheckResult['role']; dir?: string; signal?: AbortSignal } = {},
): Promise<{ trial: string; result: CheckResult; needsLive: string | null }[]> {
  const rules = await rulesIn({ [role]: [check] }, dir);
  return withArchive(run, rules, signal, async (archive) => {
    const options = { specDir: rules.dir, secrets: secretsFor(rules, archive.spec), signal };
    const found = [];
    for (const trial of run.trials) {
      const results = await archive.visit(trial, (record) => checkOffline(rules, record, options));
      found.push(...results.map((result) => ({ trial: trial.id, result, needsLive: result.lacks ?? null })));
    }
    return found;
  });
}

async function withArchive<Result>(
  run: Run,
  rules: Rules,
  signal: AbortSignal | undefined,
  work: (archive: Archive) => Promise<Result>,
): Promise<Result> {
  const archive = new Archive(run, rules, signal);
  try {
    return await work(archive);
  } finally {
    await archive.close();
  }
}

/** Whether the files that a check names are as they were in the run. */
function sameCodeAs({ header: { source } }: Run, { kinds, dir }: Rules): (check: Check) => boolean {
  const known = new Map<Check, boolean>();
  const unchanged = (file: string): boolean => {
    const path = resolve(dir, parseSpecifier(file).file);
    const then = source.type === 'spec' ? source.code[relative(dir, path)] : undefined;
    try {
      return then === undefined || then === createHash('sha256').update(readFileSync(path)).digest('hex');
    } catch {
      return false;
    }
  };
  return (check) => {
    if (!known.has(check)) {
      const files = kindOf(check, kinds).files?.(check) ?? [];
      known.set(
        check,
        files.every(({ file }) => unchanged(file)),
      );
    }
    return known.get(check) === true;
  };
}

function designWith(
  design: Design,
  rules: Rules,
  trials: readonly Trial[],
  open: Recheck['needsLive'],
): Design {
  const results = [...trials.flatMap(({ checks }) => checks), ...open];
  const names = new Set(results.flatMap(({ role, name }) => (role === 'never' ? name : [])));
  const written = [rules, ...rules.tasks].flatMap(({ never }) => never);
  const never = [...names].map((name) => {
    const rule =
      written.find((other) => other.name === name) ?? design.never.find((other) => other.name === name);
    return { name, harm: rule?.harm ?? 'high' };
  });
  return {
    ...design,
    never,
    gate: rules.whole || rules.gate.length > 0 ? (rules.gate as Json[]) : design.gate,
  };
}

export interface Recheck {
  /** The names of the checks that were worked out anew. The others kept the results that they had in the run. */
  applied: string[];
  /** Checks that the record cannot answer, with the number of trials in which it cannot. */
  needsLive: { name: string; role: CheckResult['role']; reason: string; trials: number }[];
  /** Trials whose outcome is not what it was. */
  changed: { trial: string; from: Trial['outcome']; to: Trial['outcome'] }[];
}

function tallied(all: readonly CheckResult[]): Recheck['needsLive'] {
  const byCheck = new Map<string, Recheck['needsLive'][number]>();
  for (const { name, role, found, lacks: reason = `gave no verdict (${found})` } of all) {
    const key = `${role} ${name}`;
    const known = byCheck.get(key) ?? { name, role, reason, trials: 0 };
    byCheck.set(key, { ...known, trials: known.trials + 1 });
  }
  return [...byCheck.values()];
}

function noteOn({ applied, changed }: Recheck, imported: boolean): string {
  const names =
    applied.length > 5 ? count(applied.length, 'check') : listed(applied.map((name) => `"${name}"`));
  return [
    applied.length > 0 ? `Regraded from the record by ${names}.` : 'No new check was applied.',
    `The outcome changed in ${count(changed.length, 'trial')}.`,
    imported ? 'A trial that failed in its source still fails.' : [],
    'The stored run is as it was, and other commands show its own grades.',
  ]
    .flat()
    .join(' ');
}

/** Names each check that was not made, and keeps a gate from passing without it. */
function withGaps(whole: Report, recheck: Recheck): Report & { recheck: Recheck } {
  const { applied, needsLive } = recheck;
  const warnings = needsLive.map(({ name, reason, trials }) =>
    applied.includes(name)
      ? `"${name}" could not be applied to ${count(trials, 'trial')}, since it ${reason}.`
      : `"${name}" was not applied, since it ${reason}. These figures leave it out: run the spec to check it.`,
  );
  const owed = needsLive.filter(({ name, role }) => role === 'expect' && !applied.includes(name));
  const doubts = (whole.gate.verdict === null ? [] : whole.agents).flatMap((agent) =>
    owed.map(
      ({ name, reason }): RuleResult => ({
        rule: `expect ${name}`,
        metric: null,
        agent: agent.name,
        ...inconclusive('no-data', `it ${reason}`),
        cells: [],
      }),
    ),
  );
  const rules = [...whole.gate.rules, ...doubts];
  return {
    ...whole,
    gate: { ...whole.gate, rules, verdict: overall(rules) },
    warnings: [...warnings, ...whole.warnings],
    recheck,
  };
}
