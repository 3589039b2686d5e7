import { setMaxListeners } from 'node:events';
import type { RunHeader, RunRecord, Stop } from '../core/run.ts';
import type { Outcome, Trial } from '../core/trial.ts';
import type { Plan } from '../plan/plan.ts';
import { planTrials } from '../plan/trials.ts';
import type { RunWriter } from '../store/writer.ts';
import { runTrial, type TrialRecord } from '../trial/run-trial.ts';
import { Slot } from '../trial/slot.ts';
import type { Stage } from '../trial/stage.ts';
import { brokenSetUp, moneyBudget, timeBudget, untilDecided } from './brakes.ts';
import { Throttle } from './throttle.ts';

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
  /** The run that the gate will hold this one to, which bears on when `untilDecided` may stop. */
  baseline?: RunRecord;
}

interface Sitting {
  stage: Stage;
  plan: Plan;
  header: RunHeader;
  writer: RunWriter;
  /** From before a resume. */
  earlier?: readonly Trial[];
  /** Those of them that are to run once more, as their next attempt. */
  again?: readonly Trial[];
}

/** Runs each planned trial that has not run, and records it as it ends. Gives the latest attempt at every trial. */
export async function sweep(
  { stage, plan, header, writer, earlier = [], again = [] }: Sitting,
  options: SweepOptions,
): Promise<{ trials: Trial[]; stop?: Stop }> {
  const latest = new Map(earlier.map((trial) => [trial.id, trial]));
  const kept = new Map(latest);
  for (const { id } of again) kept.delete(id);
  const progress: Progress = { planned: plan.trials, passed: 0, failed: 0, errored: 0 };
  for (const { outcome } of kept.values()) progress[outcome]++;
  options.onProgress?.({ ...progress });

  const takesTurns =
    stage.network.fixedPorts.size > 0 || stage.services.some(({ traits }) => traits.takesTurns);
  const width = Math.min(
    takesTurns ? 1 : (options.concurrency ?? stage.spec.concurrency),
    plan.trials - kept.size,
  );
  const queue = planTrials(stage, plan.design, new Set(kept.keys()));
  const throttle = new Throttle(width);
  const brakes = [
    brokenSetUp(),
    moneyBudget(stage.spec.budget?.usd),
    untilDecided(header, latest, options.baseline),
  ];
  const halt = new AbortController();
  const signal = AbortSignal.any([halt.signal, ...(options.signal ? [options.signal] : [])]);
  setMaxListeners(0, signal);
  let stop: Stop | undefined;
  let throttled = false;
  let begun = false;
  const outOfTime = timeBudget(stage.spec.budget?.time);

  function isOver(): boolean {
    if (begun) stop ??= outOfTime();
    return stop !== undefined || signal.aborted;
  }

  function record(finished: TrialRecord): void {
    const { trial } = finished;
    writer.append(finished);
    latest.set(trial.id, trial);
    progress[trial.outcome]++;
    options.onProgress?.({ ...progress });
    for (const brake of brakes) stop ??= brake(finished, throttle.running);
    // Otherwise trials under way are let finish, since they are paid for.
    if (finished.fatal) halt.abort();
  }

  async function work(slot: Slot): Promise<void> {
    for (;;) {
      await throttle.enter(isOver);
      const { value: planned } = isOver() ? { value: undefined } : queue.next();
      begun = true;
      const finished =
        planned &&
        (await runTrial(planned, (latest.get(planned.key.id)?.attempt ?? 0) + 1, stage, slot, signal));
      if (throttle.leave(finished?.steps ?? []) && !throttled) {
        throttled = true;
        options.onWarning?.("The model's own endpoint is answering 429, so new trials start more slowly.");
      }
      if (!finished || signal.aborted) return;
      record(finished);
    }
  }

  const errors: unknown[] = [];
  await Promise.all(
    Array.from({ length: width }, async (_, index) => {
      try {
        const slot = await Slot.open(stage, index + 1);
        await work(slot).finally(() => slot.close());
      } catch (error) {
        errors.push(error);
        halt.abort();
      }
    }),
  );
  // Thrown only now, once every other slot has ended its processes.
  if (errors.length > 0) throw errors[0];
  return {
    trials: [...latest.values()],
    stop: progress.passed + progress.failed + progress.errored < plan.trials ? stop : undefined,
  };
}
