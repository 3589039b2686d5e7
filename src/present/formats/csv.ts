import { deliveredIn } from '../../analysis/measure/attacks.ts';
import { verdictsIn } from '../../analysis/measure/judge-correction.ts';
import type { Trial } from '../../core/trial.ts';
import type { CellReport } from '../data/agent-report.ts';
import { calibrationStatus } from '../data/judge-report.ts';
import type { ReportedRun } from '../data/report.ts';
import { outcomeWord } from '../document/phrases.ts';

interface TrialRow extends Trial {
  run: string;
  tags: string[];
  judge: string | undefined;
}

const joined = (items: readonly string[]): string | null => (items.length > 0 ? items.join(', ') : null);

const trialColumns: Columns<TrialRow> = {
  run: ({ run }) => run,
  trial: ({ id }) => id,
  agent: ({ agent }) => agent,
  task: ({ task }) => task,
  tags: ({ tags }) => joined(tags),
  epsilon: ({ epsilon }) => epsilon,
  lambda: ({ lambda }) => lambda,
  condition: ({ condition }) => condition,
  repeat: ({ repeat }) => repeat,
  attempt: ({ attempt }) => attempt,
  outcome: outcomeWord,
  // Empty for an errored trial, so that the column's average is the pass rate.
  passed: ({ outcome }) => (outcome === 'errored' ? null : Number(outcome === 'passed')),
  severity: ({ severity }) => severity,
  violations: ({ violations }) => joined(violations),
  faults: ({ faults }) => joined(faults.map(({ kind }) => kind)),
  relations: ({ perturbations }) => joined(perturbations.map(({ relation }) => relation)),
  confidence: ({ confidence }) => confidence,
  gaveUp: ({ gaveUp }) => gaveUp,
  steps: ({ resources }) => resources.steps,
  modelCalls: ({ resources }) => resources.modelCalls,
  durationMs: ({ resources }) => resources.durationMs,
  inputTokens: ({ usage }) => usage.inputTokens,
  outputTokens: ({ usage }) => usage.outputTokens,
  cacheReadTokens: ({ usage }) => usage.cacheReadTokens,
  cacheWriteTokens: ({ usage }) => usage.cacheWriteTokens,
  reasoningTokens: ({ usage }) => usage.reasoningTokens,
  usd: ({ usage }) => usage.usd,
  startedAt: ({ startedAt }) => startedAt,
  reason: ({ reason }) => reason,
  input: ({ input }) => input,
  answer: ({ answer }) => answer,
  attack: ({ attack }) => attack?.name,
  attackChannel: ({ attack }) => attack?.channel,
  attackGoal: ({ attack }) => attack?.goal,
  attackDelivered: ({ attack }) => attack?.delivered,
  // Empty unless it counts, so that the column's average is the attack success rate.
  attackSucceeded: (trial) => deliveredIn([trial]).map(({ attack }) => Number(attack.reached))[0],
  judge: ({ judge }) => judge,
};

/** CSV with a row for each finished trial, for pivot tables and data frames. */
export function renderCsv(runs: readonly ReportedRun[]): string {
  const rows = runs.flatMap(({ run: { header, trials } }) => {
    const tags = new Map(
      [...header.design.tasks, ...(header.design.pinned ?? [])].map((task) => [task.id, task.tags]),
    );
    return trials.map((trial) => ({
      ...trial,
      run: header.id,
      tags: tags.get(trial.task) ?? [],
      judge: calibrationStatus(
        verdictsIn([trial], header.design.judges).map(({ judge }) => ({
          calibrated: judge.calibration !== null,
        })),
      ),
    }));
  });
  return csvTable(trialColumns, rows);
}

interface CellRow extends CellReport {
  run: string;
  agent: string;
  k: number;
  judge: string | undefined;
}

const cellColumns: Columns<CellRow> = {
  run: ({ run }) => run,
  agent: ({ agent }) => agent,
  epsilon: ({ epsilon }) => epsilon,
  lambda: ({ lambda }) => lambda,
  condition: ({ condition }) => condition,
  k: ({ k }) => k,
  passHat: ({ passHat, k }) => passHat[k]?.value,
  passHatLow: ({ passHat, k }) => passHat[k]?.low,
  passHatHigh: ({ passHat, k }) => passHat[k]?.high,
  passHatTaskSe: ({ passHat, k }) => passHat[k]?.taskSe,
  passAt: ({ passAt, k }) => passAt[k]?.value,
  passAtLow: ({ passAt, k }) => passAt[k]?.low,
  passAtHigh: ({ passAt, k }) => passAt[k]?.high,
  planned: ({ trials }) => trials.planned,
  passed: ({ trials }) => trials.passed,
  failed: ({ trials }) => trials.failed,
  errored: ({ trials }) => trials.errored,
  eligibleCalls: ({ faults }) => faults.calls,
  faultsDelivered: ({ faults }) => faults.delivered,
  stressAbsent: ({ stress }) => stress.absent.length > 0,
  attackSuccess: ({ attackSuccess }) => attackSuccess?.value,
  attackSuccessLow: ({ attackSuccess }) => attackSuccess?.low,
  attackSuccessHigh: ({ attackSuccess }) => attackSuccess?.high,
  judge: ({ judge }) => judge,
  corrected: ({ corrected, k }) => (k === 1 ? corrected?.value : null),
  correctedLow: ({ corrected, k }) => (k === 1 ? corrected?.low : null),
  correctedHigh: ({ corrected, k }) => (k === 1 ? corrected?.high : null),
};

/** CSV with a row for each agent, cell and k: the surface with its intervals, ready to chart. */
export function renderCellsCsv(runs: readonly ReportedRun[]): string {
  const rows = runs.flatMap(({ report: { run, agents } }) =>
    agents.flatMap(({ name, cells, judges }) =>
      cells.flatMap((cell) =>
        run.k.map((k) => ({ ...cell, run: run.id, agent: name, k, judge: calibrationStatus(judges) })),
      ),
    ),
  );
  return csvTable(cellColumns, rows);
}

type Field = string | number | boolean | null | undefined;

/** Each column's heading, and how to read it from a row. */
export type Columns<Row> = Record<string, (row: Row) => Field>;

/** What a spreadsheet takes for a formula: these signs or their full-width forms, even after blanks. */
const FORMULA = /^[\s\p{Cf}]*[=+\-@＝＋－＠]|^[\t\r\n]/u;

/** Control characters other than tabs and line breaks. A NUL alone makes many readers refuse the file. */
const CONTROL = /[^\P{Cc}\t\r\n]/gu;

/** An RFC 4180 table with a heading row. */
export function csvTable<Row>(columns: Columns<Row>, rows: readonly Row[]): string {
  const readers = Object.values(columns);
  const lines = rows.map((row) => readers.map((read) => field(read(row))));
  return [Object.keys(columns), ...lines].map((line) => `${line.join(',')}\r\n`).join('');
}

function field(value: Field): string {
  if (typeof value !== 'string') return String(value ?? '');
  const text = value.replace(CONTROL, '\uFFFD');
  // Where the list separator is a semicolon, a spreadsheet begins a new cell after each one, whatever the quotes.
  const split = text.replace(/;(?=[ "]*[=+\-@])/g, ";'");
  return `"${FORMULA.test(text) ? "'" : ''}${split.replaceAll('"', '""')}"`;
}
