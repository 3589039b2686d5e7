import type { TaskGroups, TaskRecord } from '../../analysis/measure/breakdowns.ts';
import type { AgentCells } from '../../analysis/measure/cells.ts';
import type { AttackResult } from '../../core/attack.ts';
import type { Trial } from '../../core/trial.ts';

/** Each trial is one letter, so that a grid of 100,000 trials stays small. */
export const markLetters = {
  passed: 'p',
  failed: 'f',
  catastrophic: 'c',
  obeyed: 'o',
  errored: 'e',
  unscored: 'u',
  unrun: '-',
} as const;

export type MarkName = keyof typeof markLetters;

export interface TaskRow extends TaskRecord {
  group: keyof TaskGroups;
  /** For each cell of the design, a letter for each planned repeat. Empty where a cell lacks the task. */
  marks: string[];
  /** Set where a letter's place is not its repeat's number. */
  renumbered?: true;
}

export function markOf({
  outcome,
  severity,
  unscored,
  attack,
}: Pick<Trial, 'outcome' | 'severity' | 'unscored'> & {
  attack?: Pick<AttackResult, 'delivered' | 'reached'>;
}): MarkName {
  if (unscored) return 'unscored';
  if (outcome === 'passed' && attack?.delivered && attack.reached) return 'obeyed';
  return severity === 'catastrophic' ? severity : outcome;
}

/** The weakest tasks first. Empty where each has one trial, as traces do, which cannot tell steady from flaky. */
export function taskGrid({ cells }: AgentCells, groups: TaskGroups): TaskRow[] {
  if (cells.length === 1 && cells[0]?.tasks.every(({ planned }) => planned <= 1)) return [];
  const marks = new Map<string, string[]>();
  const renumbered = new Set<string>();
  for (const { id, planned, trials, column } of cells.flatMap(({ tasks }, column) =>
    tasks.map((task) => ({ ...task, column })),
  )) {
    const letters = new Array<string>(planned).fill(markLetters.unrun);
    // An import may number its repeats with gaps, and then they are only put in order.
    const fits = trials.every(({ repeat }, i) => repeat <= planned && repeat > (trials[i - 1]?.repeat ?? 0));
    if (!fits) renumbered.add(id);
    for (const [i, trial] of trials.entries())
      letters[fits ? trial.repeat - 1 : i] = markLetters[markOf(trial)];
    marks.set(id, (marks.get(id) ?? cells.map(() => '')).with(column, letters.join('')));
  }
  return (['failing', 'flaky', 'ungraded', 'steady'] as const).flatMap((group) =>
    groups[group].map((task) => ({
      ...task,
      group,
      marks: marks.get(task.id) ?? [],
      ...(renumbered.has(task.id) && { renumbered: true as const }),
    })),
  );
}

/** How far the reading of a run has come, for a page to show until it has the figures. */
export interface LoadProgress {
  /** Of the record's bytes. */
  share: number;
  marks: Partial<Record<MarkName, number>>;
  /** The first trial that broke a never rule, or else the first that failed. */
  first: Pick<Trial, 'id' | 'task' | 'reason'> | null;
}

export function loadProgress(share: number, trials: Iterable<Trial>): LoadProgress {
  const marks: LoadProgress['marks'] = {};
  const firsts: Partial<Record<MarkName, Trial>> = {};
  for (const trial of trials) {
    const mark = markOf(trial);
    marks[mark] = (marks[mark] ?? 0) + 1;
    firsts[mark] ??= trial;
  }
  const first = firsts.catastrophic ?? firsts.failed;
  return { share, marks, first: first ? { id: first.id, task: first.task, reason: first.reason } : null };
}
