import { setMaxListeners } from 'node:events';
import type { RunHeader, RunRecord, Stop } from '../core/run.ts';
import type { Outcome, Trial } from '../core/trial.ts';
import { totalUsage } from '../core/usage.ts';
import { sum } from '../measure/arithmetic.ts';
import type { Plan } from '../plan/plan.ts';
import { type PlannedTrial, planTrials } from '../plan/trials.ts';
import type { LoadedSpec } from '../spec/spec.ts';
import type { SittingLog } from '../store/sittings.ts';
import type { RunWriter } from '../store/writer.ts';
import type { TrialRecord } from '../trial/run-trial.ts';
import { billsOf, brokenSetUp, moneyBudget, timeBudget, untilDecided } from './brakes.ts';
import type { Crew, CrewOptions } from './crew.ts';
import { Throttle } from './throttle.ts';

/** How far a run has got. The counts include trials from before a resume. */
export interface Progress extends Record<Outcome, number> {
  planned: number;
}

export interface SweepOptions extends CrewOptions {
  /** Stops the run. Trials under way are dropped, and the rest can be resumed. */
  signal?: AbortSignal;
  /** Called once before the first trial, and after each. */
  onProgress?(progress: Progress): void;
  /** The run that the gate will hold this one to, which bears on when `untilDecided` may stop. */
  baseline?: RunRecord;
}

interface Work {
  loaded: LoadedSpec;
  crew: Crew;
  plan: Plan;
  header: RunHeader;
  writer: RunWriter;
  sitting: SittingLog;
  /** From before a resume. */
  earlier?: readonly Trial[];
  /** Those of them that are to run once more, as their next attempt. */
  again?: readonly Trial[];
}

/** Runs each planned trial that has not run, and records it as it ends. Gives the latest attempt at every trial. */
export async function sweep(
  { loaded, crew, plan, header, writer, sitting, earlier = [], again = [] }: Work,
  options: SweepOptions,
): Promise<{ trials: Trial[]; stop?: Stop }> {
  const latest = new Map(earlier.map((trial) => [trial.id, trial]));
  const kept = new Map(latest);
  for (const { id } of again) kept.delete(id);
  const progress: Progress = { planned: plan.trials, passed: 0, failed: 0, errored: 0 };
  for (const { outcome } of kept.values()) progress[outcome]++;
  options.onProgress?.({ ...progress });

  const queue = planTrials(loaded, plan.design, new Set(kept.keys()));
  const throttle = new Throttle(() => crew.width);
  sitting.startTrials();
  const { usd, time } = loaded.spec.budget ?? {};
  const spent = (what: 'spentMs' | 'replacedUsd'): number => sum(sitting.earlier.map((each) => each[what]));
  const outOfTime = timeBudget(time, spent('spentMs'));
  const outOfMoney = moneyBudget(usd, spent('replacedUsd'));
  const brakes = [brokenSetUp(), outOfMoney, untilDecided(header, latest, options.baseline)];
  const halt = new AbortController();
  const signal = AbortSignal.any([halt.signal, ...(options.signal ? [options.signal] : [])]);
  setMaxListeners(0, signal);
  // A budget covers the whole run, so a resume may find it spent. Only the last bill shows all that was paid.
  let stop = sitting.earlier.length > 0 ? outOfTime() : undefined;
  stop ??= earlier
    .filter((trial) => billsOf(trial).length > 0)
    .map((trial) => outOfMoney({ trial, steps: [] }, 0))
    .at(-1);
  let throttled = false;

  function record(finished: TrialRecord): void {
    const trial = writer.append(finished);
    crew.saved?.(trial);
    const replaced = latest.get(trial.id);
    if (replaced) sitting.replacedUsd += totalUsage(billsOf(replaced)).usd ?? 0;
    latest.set(trial.id, trial);
    progress[trial.outcome]++;
    options.onProgress?.({ ...progress });
    for (const brake of brakes) stop ??= brake(finished, throttle.running);
    // Otherwise trials under way are let finish, since they are paid for.
    if (finished.fatal) halt.abort();
  }

  async function runOne(planned: PlannedTrial): Promise<void> {
    let finished: TrialRecord | undefined;
    throttle.enter();
    try {
      finished = await crew.run(planned, (latest.get(planned.key.id)?.attempt ?? 0) + 1, signal);
    } finally {
      if (throttle.leave(finished?.steps ?? []) && !throttled) {
        throttled = true;
        options.onWarning?.("The model's own endpoint is answering 429, so new trials start more slowly.");
      }
    }
    if (!signal.aborted) record(finished);
  }

  const errors: unknown[] = [];
  const fail = (error: unknown): void => {
    errors.push(error);
    halt.abort();
  };
  let wake = (): void => {};
  // Besides the end of a trial, time itself may open the throttle, bring workers or use up a budget.
  const clock = setInterval(() => {
    // Trials that no worker has begun might wait for ever.
    if (stop && crew.busy === 0) halt.abort();
    wake();
  }, 50);
  try {
    for (let next = queue.next(); ; stop ??= outOfTime()) {
      for (; !next.done && !stop && !signal.aborted && throttle.open; next = queue.next())
        void runOne(next.value)
          .catch(fail)
          .then(() => wake());
      if (throttle.running === 0 && (next.done || stop || signal.aborted)) break;
      await new Promise<void>((resolve) => {
        wake = resolve;
      });
    }
  } finally {
    clearInterval(clock);
  }
  // Thrown only now, once every other trial has ended its processes.
  if (errors.length > 0) throw errors[0];
  if (stop?.cause === 'budget')
    stop = { ...stop, message: `${stop.message} To go on, change "budget" in the spec, and resume.` };
  return {
    trials: [...latest.values()],
    stop: progress.passed + progress.failed + progress.errored < plan.trials ? stop : undefined,
  };
}
