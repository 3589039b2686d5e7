import { setMaxListeners } from 'node:events';
import type { Outcome, Trial } from '../core/trial.ts';
import type { Plan } from '../plan/plan.ts';
import { planTrials } from '../plan/trials.ts';
import type { RunWriter } from '../store/writer.ts';
import { runTrial } from '../trial/run-trial.ts';
import { Slot } from '../trial/slot.ts';
import type { Stage } from '../trial/stage.ts';

/** How far a run has got. The counts include trials from before a resume. */
export interface Progress extends Record<Outcome, number> {
  planned: number;
}

export interface SweepOptions {
  /** Trials at once, in place of the spec's `concurrency`. */
  concurrency?: number;
  /** Stops the run. Trials under way are dropped, and the rest can be resumed. */
  signal?: AbortSignal;
  /** Called once before the first trial, and after each. */
  onProgress?(progress: Progress): void;
  onWarning?(warning: string): void;
}

/** After this many errors and no graded trial, the set-up is broken and going on would only repeat that. */
const errorsToGiveUp = 20;

/**
 * Runs each planned trial that is not among `earlier`, and records it as it ends. Those in `again` run once more,
 * as their next attempt. Returns the latest attempt at every trial.
 */
export async function sweep(
  { stage, plan, writer }: { stage: Stage; plan: Plan; writer: RunWriter },
  { earlier = [], again = [] }: { earlier?: readonly Trial[]; again?: readonly Trial[] },
  options: SweepOptions,
): Promise<Trial[]> {
  const latest = new Map(earlier.map((trial) => [trial.id, trial]));
  const settled = new Map(latest);
  for (const { id } of again) settled.delete(id);
  const progress: Progress = { planned: plan.trials, passed: 0, failed: 0, errored: 0 };
  for (const { outcome } of settled.values()) progress[outcome]++;
  const errorsBefore = progress.errored;
  options.onProgress?.({ ...progress });

  const queue = planTrials(stage, plan.design, new Set(settled.keys()));
  const halt = new AbortController();
  const signal = AbortSignal.any([halt.signal, ...(options.signal ? [options.signal] : [])]);
  setMaxListeners(0, signal);

  async function work(number: number): Promise<void> {
    const slot = await Slot.open(stage, number);
    try {
      for (let next = queue.next(); !next.done && !signal.aborted; next = queue.next()) {
        const attempt = (latest.get(next.value.key.id)?.attempt ?? 0) + 1;
        const { trial, steps } = await runTrial(next.value, attempt, stage, slot, signal);
        if (signal.aborted) return;
        writer.append(trial, steps);
        latest.set(trial.id, trial);
        progress[trial.outcome]++;
        options.onProgress?.({ ...progress });
        if (progress.errored - errorsBefore === errorsToGiveUp && progress.passed + progress.failed === 0)
          giveUp();
      }
    } finally {
      await slot.close();
    }
  }

  function giveUp(): void {
    if (progress.errored === plan.trials) return;
    options.onWarning?.(`The first ${errorsToGiveUp} trials all errored, so the run stopped early.`);
    halt.abort();
  }

  const takesTurns = stage.services.some(({ traits }) => traits.takesTurns);
  const width = Math.min(
    takesTurns ? 1 : (options.concurrency ?? stage.spec.concurrency),
    plan.trials - settled.size,
  );
  await Promise.all(
    Array.from({ length: width }, (_, index) =>
      work(index + 1).catch((error: unknown) => halt.abort({ error })),
    ),
  );
  // Thrown only now, once every other slot has ended its processes.
  if (halt.signal.reason?.error) throw halt.signal.reason.error;
  return [...latest.values()];
}
