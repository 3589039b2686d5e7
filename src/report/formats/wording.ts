import { count, figure, listed } from '../../core/text.ts';
import type { Trial } from '../../core/trial.ts';
import type { RuleResult, Verdict } from '../../gate/verdict.ts';
import { broken, cellName, notRun } from '../../measure/cells.ts';
import type { AgentReport, CellReport } from '../agent-report.ts';
import { exitCode } from '../exit-code.ts';
import { capped } from '../layout.ts';
import type { Report } from '../report.ts';
import { type Pen, penFor } from '../style.ts';
import { rows } from '../text-rows.ts';

// What the documents say, before any of them marks it up.

/** It follows the exit code, so that rules which passed cannot hide a broken cell or a spent budget. */
export type Status = Verdict | 'broken' | 'unscored' | 'no gate';

/** Wraps and colours nothing, so that the terminal's phrases can go into a document. */
export const plainPen: Pen = { ...penFor({ colour: false, width: 0 }), width: 1_000_000 };

export const passHatMeaning = 'pass^k is the chance that k tries at one task all pass.';
export const stressMeaning =
  'ε is how far the input is reworded, and λ the share of calls that meet a fault.';

const MOST_FAULTS = 3;

export function statusOf(report: Report): Status {
  const status = statusFor(exitCode(report, { allowInconclusive: false }), report.gate.verdict);
  // Imported trials that nobody graded leave a cell as empty as errors do, though nothing broke.
  return status === 'broken' && report.trials.unscored && broken(report.trials) === 0 ? 'unscored' : status;
}

export function statusFor(code: 0 | 1 | 3 | 4, verdict: Verdict | null): Status {
  return ({ 0: verdict ?? 'no gate', 1: 'fail', 3: 'inconclusive', 4: 'broken' } as const)[code];
}

export function gravestFirst(rules: readonly RuleResult[]): RuleResult[] {
  return ['fail', 'inconclusive', 'pass', null].flatMap((wanted) =>
    rules.filter(({ verdict }) => verdict === wanted),
  );
}

export function graded({ trials }: Pick<CellReport, 'trials'>): number {
  return trials.passed + trials.failed;
}

export function whyNoEstimate(cell: CellReport): string {
  return graded(cell) > 0 ? 'too few trials' : 'no graded trial';
}

/** The first few and the last, where there are more than `most`. */
export function someK(ks: readonly number[], most: number): number[] {
  return [...ks.slice(0, -1).slice(0, most - 1), ...ks.slice(-1)];
}

/** Why fewer trials were graded than planned. Whole sentences. */
export function shortfalls({ trials, gate, errors, stop }: Report): string[] {
  const left = count(notRun(trials), 'planned trial');
  const unrun = gate.stoppedEarly
    ? `Stopped early, as the verdict was settled: ${left} did not run.`
    : `This run is unfinished: ${left} never ran. ${stop?.message ?? ''}`.trimEnd();
  const cause = errors[0] ? ` The commonest cause: ${errors[0].reason.split('\n', 1).join('')}` : '';
  const errored = `${count(broken(trials), 'trial')} errored. That is not the agent's doing, so the rates leave them out.`;
  return [
    notRun(trials) > 0 ? unrun : [],
    broken(trials) > 0 ? errored + cause : [],
    trials.unscored
      ? `The source leaves ${count(trials.unscored, 'trial')} unscored, so the rates leave them out.`
      : [],
  ].flat();
}

/** Where a trial ran, and what it met there. */
export function circumstances(
  trial: Pick<Trial, 'task' | 'epsilon' | 'lambda' | 'condition' | 'faults'>,
  relations: readonly string[],
): string {
  const met = trial.faults.map(({ kind, name, step }) => `${kind} on ${name} at step ${step}`);
  return [
    `Task ${trial.task} at ${cellName(trial)}.`,
    met.length > 0 ? `Met ${listed(capped(met, MOST_FAULTS, (hidden) => `${figure(hidden)} more`))}.` : [],
    relations.length > 0 ? `Input reworded by ${listed(relations)}.` : [],
  ]
    .flat()
    .join(' ');
}

/** The rows of the terminal's summary that the agent has figures for, an item a line. */
export function summaryOf(
  { run, gate }: Report,
  agent: AgentReport,
  pen: Pen & { full: boolean },
): { label: string; lines: string[] }[] {
  const column = { ...pen, k: run.k.at(-1) ?? 1, decided: gate.stoppedEarly !== null };
  return rows
    .map(({ label, items }) => ({
      label,
      // An indented line continues the one before it.
      lines: items(agent, column).flatMap((item) => item.replaceAll('\n  ', ' ').split('\n')),
    }))
    .filter(({ lines }) => lines.length > 0);
}
