import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { earlierRun } from '../../analysis/gate/earlier-run.ts';
import { judge } from '../../analysis/gate/judge.ts';
import { arrange } from '../../analysis/measure/cells.ts';
import { InputError } from '../../core/errors.ts';
import type { Json } from '../../core/json.ts';
import type { Design, Run } from '../../core/run.ts';
import type { CheckResult, Trial } from '../../core/trial.ts';
import { parseSpecifier } from '../../core/user-code.ts';
import { type Check, kindOf } from '../../grade/checks/check.ts';
import { checkOffline } from '../../grade/recorded/evaluate.ts';
import { regraded } from '../../grade/recorded/regrade.ts';
import { type Report, type ReportOptions, report } from '../../present/report.ts';
import { type Rules, rulesIn } from '../../spec/rules.ts';
import type { SpecInput } from '../../spec/schema.ts';
import { strayRules, unrunPins } from '../gate-spec.ts';
import { Archive } from './archive.ts';
import { type Rechecked, Rechecker, secretsFor } from './rechecker.ts';
import { noteOn, type Recheck, tallied, withGaps } from './summary.ts';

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
  // Any other stray name leaves its rule inconclusive, but an agent's would leave it out of the verdict.
  strayRules(header, rules, 'agent').throwIfAny();
  const imported = header.source.type !== 'spec';
  const found = await withArchive(original, rules, options.signal, async (archive) => {
    const rechecker = new Rechecker(archive, rules, sameCodeAs(original, rules));
    const all = new Map<Trial, Rechecked>();
    for (const trial of original.trials.filter(
      (each) => each.checks.length > 0 || each.ending.type !== 'broke',
    ))
      all.set(trial, await rechecker.apply(trial));
    return all;
  });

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

  const trials = original.trials.map((trial) => {
    const { checks, unknown } = found.get(trial) ?? {};
    if (!checks || !unknown) return trial;
    // Where a check was made in other trials, this one cannot be graded without it, or it would be let off.
    const lacking = unknown.filter(({ name }) => applied.has(name));
    return regraded(trial, [...checks, ...lacking], imported);
  });
  const changed = original.trials.flatMap(({ id, outcome: from }, at) => {
    const to = trials[at]?.outcome ?? from;
    return to === from ? [] : { trial: id, from, to };
  });
  const summary: Recheck = { applied: [...applied], needsLive, changed };
  const notes = [noteOn(summary, imported), ...header.notes];
  const run: Run = {
    ...original,
    trials,
    header: { ...header, notes, design: designWith(header.design, rules, trials, needsLive) },
  };
  const baseline = options.baseline && earlierRun(run, options.baseline, { rechecked: true });
  const unrun = unrunPins(header, rules, { rechecked: true });
  const gate = judge(run.header.design, arrange(run), { baseline, unrun });
  return { run, report: withGaps(report(run, { gate, ...options }), summary) };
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
