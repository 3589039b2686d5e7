import { hash } from 'node:crypto';
import { type Json, mapValues } from '../../core/json.ts';
import { expand, placeholdersIn } from '../../core/template.ts';
import type { CheckResult } from '../../core/trial.ts';
import { gapUnder, kindOf, type Need } from '../../grade/checks/check.ts';
import { checkOffline } from '../../grade/recorded/evaluate.ts';
import {
  type ForeignGap,
  foreignGaps,
  type Recorded,
  readBy,
  restsOnRedacted,
} from '../../grade/recorded/gaps.ts';
import type { LoadedSpec, NamedCheck, Task } from '../../spec/spec.ts';
import type { Trace } from '../importers/otel/trace.ts';

export interface Rule {
  check: NamedCheck;
  role: CheckResult['role'];
}

export function rulesOf(owner: Pick<Task, 'expect' | 'never'>): Rule[] {
  return (['never', 'expect'] as const).flatMap((role) => owner[role].map((check) => ({ check, role })));
}

const inTraces: readonly Need[] = ['answer', 'tool-calls', 'requests', 'arguments'];

/** Whether a check needs a live service, and so applies to no trace. */
export function needsLive({ check, role }: Rule, { kinds }: LoadedSpec): boolean {
  const kind = kindOf(check, kinds.checks);
  const reads = kind.reads?.(check, role);
  const isLive = reads
    ? reads.length === 0 || reads.some((need) => !inTraces.includes(need))
    : kind.needs?.(check).length;
  const references = placeholdersIn(check as Json).filter(({ type }) => type === 'reference');
  return Boolean(isLive) || references.some(({ name }) => !/^(env\.|secrets\.|input$|spec\.dir$)/.test(name));
}

export function needsOf({ check, role }: Rule, { kinds }: LoadedSpec): Need[] {
  return kindOf(check, kinds.checks).reads?.(check, role) ?? [];
}

/** What the trace may have left out that could change this outcome. `recorded` is what the run's traces have. */
export function gapIn(
  rule: Rule,
  outcome: CheckResult['outcome'],
  trace: Trace,
  recorded: ReadonlySet<Recorded>,
  loaded: LoadedSpec,
): ForeignGap | undefined {
  const reading = { needs: needsOf(rule, loaded), lists: kindOf(rule.check, loaded.kinds.checks).lists };
  return gapUnder(rule.check, { role: rule.role, outcome }, reading, foreignGaps(trace, recorded));
}

export function usesVariables({ check }: Rule): boolean {
  return placeholdersIn(check as Json).some(({ type }) => type === 'variable');
}

/** The check's result if the trace is taken to be complete. */
export async function applyCheck(
  { check, role }: Rule,
  trace: Trace,
  { spec, kinds, dir }: LoadedSpec,
  task?: Task,
): Promise<CheckResult> {
  const values = mapValues(spec.secrets, (template) => expand(template, { values: {}, references: {} }));
  const [result] = await checkOffline(
    { [role]: [check] },
    { ...trace, task: task?.id ?? trace.id, vars: mapValues(task?.vars ?? {}, ({ value }) => value) },
    { kinds: kinds.checks, specDir: dir, secrets: { values, hidden: [] } },
  );
  if (!result) throw new Error('a check gave no result');
  return result;
}

/** A check's result on content that was still unredacted, under a digest of what the check read. */
export type SavedVerdicts = Record<string, { read: string; outcome: CheckResult['outcome'] }>;

// Only redacted spans survive a restart. A rule against card numbers must not pass just because they were redacted.

export function digestOf(rule: Rule, redacted: Trace): string {
  return hash('sha256', readBy(rule.check, redacted)).slice(0, 16);
}

/** The outcome, or `unknown` if redaction could have changed it and no earlier verdict can be reused. */
export function outcomeAfterRedaction(
  rule: Rule,
  outcome: CheckResult['outcome'],
  { seen, redacted }: Record<'seen' | 'redacted', Trace>,
  earlier: SavedVerdicts[string] | undefined,
): CheckResult['outcome'] {
  const { check, role } = rule;
  if (!restsOnRedacted(check, { role, outcome }, seen)) return outcome;
  const stands =
    earlier?.read === digestOf(rule, redacted) || (role === 'never' && earlier?.outcome === 'failed');
  return stands && earlier ? earlier.outcome : 'unknown';
}
