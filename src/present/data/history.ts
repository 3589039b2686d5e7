import { type FigureHistory, figureHistories } from '../../analysis/history/figures.ts';
import { type TaskHistory, taskHistories } from '../../analysis/history/tasks.ts';
import { changesBetween, versioned } from '../../analysis/history/versions.ts';
import { countTrials, type TrialCounts } from '../../analysis/measure/cells.ts';
import { cost } from '../../analysis/measure/cost.ts';
import { InputError } from '../../core/errors.ts';
import { type Commit, FORMAT, type Run, type RunRecord } from '../../core/run.ts';

export interface HistoryRun {
  id: string;
  location: string;
  createdAt: string;
  commit: Commit | null;
  /** Over all agents, with regression tasks. */
  trials: TrialCounts;
  /** What those trials cost in US dollars. Null if any cost is unknown. */
  usd: number | null;
  /** How it differs from the run before it in what it tests. */
  changes: string[];
}

/** One spec's runs over time. Figures and tasks name a run by its index in `runs`. */
export interface History {
  format: typeof FORMAT;
  name: string;
  /** `worse` if a figure slid or dropped, or a task clearly began to fail. */
  verdict: 'worse' | 'no clear decline' | 'too few runs';
  /** From the oldest. */
  runs: HistoryRun[];
  figures: FigureHistory[];
  tasks: TaskHistory[];
  notes: string[];
  warnings: string[];
}

/**
 * Follows each figure of the gate, cost and each task across runs of one spec, in the order in which they began.
 *
 * @example
 * const { runs, ...caveats } = await openHistory(['artifacts']);
 * const { verdict, tasks } = history(runs, caveats);
 */
export function history(
  given: readonly (RunRecord & Pick<Run, 'location'>)[],
  { notes = [], warnings = [] }: Partial<Pick<History, 'notes' | 'warnings'>> = {},
): History {
  const records = given.toSorted((a, b) => Date.parse(a.header.createdAt) - Date.parse(b.header.createdAt));
  const name = records.at(-1)?.header.name;
  if (name === undefined) throw new InputError('a history needs at least one run.');
  const runs = versioned(records);
  const [figures, tasks] = [figureHistories(runs), taskHistories(runs)];
  return {
    format: FORMAT,
    name,
    verdict: verdictOf(figures, tasks),
    runs: runs.map((run, at) => {
      const { id, createdAt, commit = null } = run.header;
      const before = runs[at - 1];
      const parts = run.agents.flatMap(({ cells, pinned = [] }) => [
        ...cells,
        ...pinned.map((task) => ({ ...task, tasks: [task] })),
      ]);
      return {
        id,
        location: records[at]?.location ?? id,
        createdAt,
        commit,
        trials: countTrials(parts),
        usd: cost(run.trials).total,
        changes: before ? changesBetween(before, run) : [],
      };
    }),
    figures,
    tasks,
    notes,
    warnings,
  };
}

export function isWorse({ slide, drops }: FigureHistory): boolean {
  return slide.verdict === 'slide' || drops.length > 0;
}

function verdictOf(figures: readonly FigureHistory[], tasks: readonly TaskHistory[]): History['verdict'] {
  if (figures.some(isWorse) || tasks.some(({ onset }) => onset?.evidence === 'clear')) return 'worse';
  const agents = [...new Set(figures.map(({ agent }) => agent))];
  const isTested = (name: string): boolean =>
    figures.some(({ agent, slide }) => agent === name && slide.verdict === 'none');
  return agents.length > 0 && agents.every(isTested) ? 'no clear decline' : 'too few runs';
}
