import { evaluatePinned } from '../../analysis/gate/pinned.ts';
import type { Verdict } from '../../analysis/gate/verdict.ts';
import { type AgentCells, isGraded, type TrialCounts } from '../../analysis/measure/cells.ts';
import { violations, worstFailure } from '../../analysis/measure/failures.ts';
import { unfired } from '../../analysis/measure/pinned.ts';
import { wasObeyed } from '../../core/attack.ts';
import type { Pin } from '../../core/faults.ts';
import type { Design } from '../../core/run.ts';
import type { Outcome } from '../../core/trial.ts';

/** How one agent did on one regression task. */
export interface PinnedReport {
  task: string;
  pins: Pin[];
  verdict: Verdict;
  /** What the verdict rests on, in words. */
  detail: string;
  trials: TrialCounts;
  /** The graded trials in which every pin fired. */
  fired: number;
  violations: Record<string, number>;
  /** The id of its worst failed trial, or else of one that obeyed an attack. */
  worst: string | null;
}

export function pinnedReports({ pinned = [] }: AgentCells, design: Design): PinnedReport[] {
  return pinned.map((task) => {
    const { id, pins, planned, trials } = task;
    const { verdict, detail } = evaluatePinned(task, design);
    const ended = (wanted: Outcome): number => trials.filter(({ outcome }) => outcome === wanted).length;
    return {
      task: id,
      pins,
      verdict,
      detail,
      trials: { planned, passed: ended('passed'), failed: ended('failed'), errored: ended('errored') },
      fired: trials.filter((trial) => isGraded(trial) && unfired(pins, trial).length === 0).length,
      violations: Object.fromEntries(violations(trials, [])),
      worst: (worstFailure(trials, []) ?? trials.find(({ attack }) => wasObeyed(attack)))?.id ?? null,
    };
  });
}
