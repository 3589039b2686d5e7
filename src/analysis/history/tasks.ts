import type { Trial } from '../../core/trial.ts';
import { cellName, everyTrial, gradedIn, tally } from '../measure/cells.ts';
import { groupBy } from '../measure/grouping.ts';
import { TAIL } from '../measure/interval.ts';
import type { Tally } from '../measure/pass-k.ts';
import { onsetIn } from './onset.ts';
import { type Reading, trialReading } from './readings.ts';
import type { VersionedRun } from './versions.ts';

/** Where a task began to fail. Runs go by their places in the history. */
export interface Onset {
  /** The cell that shows it best. */
  cell: string;
  /** The task in that cell, in the run before and in the run itself. */
  before: Tally & { run: number };
  after: Tally & { run: number };
  /** One that failed in that run. */
  trial: string;
  /** `clear`: chance does not explain it. `edited`: the task or the cell changed in that run. `few-trials`: neither. */
  evidence: 'clear' | 'edited' | 'few-trials';
}

export interface TaskHistory {
  agent: string;
  task: string;
  /** For each run, over all cells. Null if it has no graded trial. `edited` if it differs from when it last ran. */
  runs: ((Tally & { edited: boolean }) | null)[];
  /** Null unless it still fails. */
  onset: Onset | null;
}

/** One task's graded trials in one cell, for each run that has any. */
type Line = { at: number; run: VersionedRun; cell: string; trials: Trial[] }[];

/** Every task that any run has for an agent of the last. Those that began to fail come first, then the weakest. */
export function taskHistories(runs: readonly VersionedRun[]): TaskHistory[] {
  const tasks = (runs.at(-1)?.agents ?? []).flatMap(({ name }) =>
    [...linesOf(runs, name)].map(([task, lines]) => ({
      agent: name,
      task,
      lines: lines.map((line) => ({ line, found: onsetIn(failuresIn(line)) })),
    })),
  );
  // A line that never varied cannot raise a false alarm, so it takes no share of the tail (Tarone, 1990).
  const tail = TAIL / tasks.flatMap(({ lines }) => lines.filter(({ found }) => found)).length;
  const histories = tasks.map(({ agent, task, lines }): TaskHistory => {
    const latest = Math.max(...lines.map(({ line }) => line.at(-1)?.at ?? 0));
    const current = runs.at(-1)?.tasks.has(task)
      ? lines.filter(({ line }) => line.at(-1)?.at === latest)
      : [];
    const [clear] = current
      .flatMap(({ line, found }) => (found && found.p <= tail && stillFails(line) ? { line, ...found } : []))
      .sort((a, b) => a.p - b.p);
    const onset = clear
      ? onsetAt(clear.line, clear.run, true)
      : (current.flatMap(({ line }) => outrightOnset(line) ?? [])[0] ?? null);
    return {
      agent,
      task,
      runs: tallies(
        runs,
        task,
        lines.flatMap(({ line }) => line),
      ),
      onset,
    };
  });
  return histories.sort((a, b) => urgency(a) - urgency(b));
}

function linesOf(runs: readonly VersionedRun[], agent: string): Map<string, Line[]> {
  const parts = runs.flatMap((run, at) => {
    const trials = gradedIn(run.agents.filter(({ name }) => name === agent).flatMap(everyTrial));
    return [...groupBy(trials, ({ task }) => task)].flatMap(([task, own]) =>
      [...groupBy(own, cellName)].map(([cell, inCell]) => ({ task, at, run, cell, trials: inCell })),
    );
  });
  const byTask = [...groupBy(parts, ({ task }) => task)];
  return new Map(byTask.map(([task, own]) => [task, [...groupBy(own, ({ cell }) => cell).values()]]));
}

const hasFailed = ({ outcome }: Trial): boolean => outcome === 'failed';

function failuresIn(line: Line): Reading[] {
  return line.flatMap(({ run, at, trials }) =>
    trials.map((trial) => trialReading(run, at, trial, Number(hasFailed(trial)))),
  );
}

function stillFails(line: Line): boolean {
  return line.at(-1)?.trials.some(hasFailed) ?? false;
}

/** A task that passed every trial and has failed every one since is worth naming, however few its trials. */
function outrightOnset(line: Line): Onset | null {
  const last = line.findLastIndex(({ trials }) => !trials.every(hasFailed));
  const [before, after] = [line[last], line[last + 1]];
  return before && after && !before.trials.some(hasFailed) ? onsetAt(line, after.at, false) : null;
}

function onsetAt(line: Line, start: number, isClear: boolean): Onset | null {
  const [before, after] = [line.findLast(({ at }) => at < start), line.find(({ at }) => at === start)];
  const trial = after?.trials.find(hasFailed);
  if (!before || !after || !trial) return null;
  const { cell } = after;
  const versions = ({ run }: Line[number]): string => `${run.tasks.get(trial.task)} ${run.cells.get(cell)}`;
  return {
    cell,
    before: { run: before.at, ...tally(before.trials) },
    after: { run: start, ...tally(after.trials) },
    trial: trial.id,
    evidence: isClear ? 'clear' : versions(before) === versions(after) ? 'few-trials' : 'edited',
  };
}

function tallies(runs: readonly VersionedRun[], task: string, parts: Line): TaskHistory['runs'] {
  const byRun = groupBy(parts, ({ at }) => at);
  let known: string | undefined;
  return runs.map((run, at) => {
    const own = byRun.get(at);
    if (!own) return null;
    const version = run.tasks.get(task);
    const edited = (known ?? version) !== version;
    known = version;
    return { ...tally(own.flatMap(({ trials }) => trials)), edited };
  });
}

/** Lower is more urgent. A pass rate is from 0 to 1, and a task that no longer runs comes last. */
function urgency({ onset, runs }: TaskHistory): number {
  const last = runs.at(-1);
  return onset ? (onset.evidence === 'clear' ? -2 : -1) : last ? last.passed / last.graded : 2;
}
