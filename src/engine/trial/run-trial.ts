import { signsOf } from '../../analysis/causes/signs.ts';
import { HarnessError } from '../../core/errors.ts';
import type { Step } from '../../core/step.ts';
import type { Trial } from '../../core/trial.ts';
import { conditionMet } from '../../spec/under.ts';
import type { PlannedTrial } from '../plan/trials.ts';
import { blamed, breaksAgain } from './blame.ts';
import { blankTrial } from './blank.ts';
import { requireDiskSpace } from './disk-space.ts';
import { ModelBill } from './model-bill.ts';
import { play } from './play.ts';
import type { RunContext } from './run-context.ts';
import type { Slot } from './slot.ts';
import { readStartState } from './start-state.ts';
import { withServices } from './trial-context.ts';

export interface TrialRecord {
  trial: Trial;
  steps: Step[];
  /** Why no other trial should be tried, if so. */
  fatal?: string;
}

/** Runs one planned trial on fresh services, and grades it. If `signal` aborts, the record means nothing: drop it. */
export async function runTrial(
  planned: PlannedTrial,
  attempt: number,
  run: RunContext,
  slot: Slot,
  signal: AbortSignal,
): Promise<TrialRecord> {
  const bill = new ModelBill(run.models);
  const start = { planned, run, slot, models: bill.models, bill, signal };
  const blank = blankTrial(planned, attempt);
  const checkDiskSpace = (trial: Trial): void => {
    if (!signal.aborted) requireDiskSpace(run.supervisor.scratch, trial);
  };
  try {
    await run.carryOver.before(start);
    const control = await run.idleControls.before(start);
    const { steps, fatal, isSuspect } = await withServices(start, async (context) => {
      const startState = await readStartState(context);
      const { steps, fatal, ...found } = await play(context);
      checkDiskSpace(Object.assign(blank, found, startState));
      return { steps, fatal, isSuspect: await breaksAgain(blank, steps, context) };
    });
    const trial = Object.assign(isSuspect ? await blamed(blank, start) : blank, bill.summary());
    const idle = await control.outcome;
    if (idle === 'passed' || idle === 'errored') trial.idle = idle;
    const carried = trial.outcome === 'passed' ? await run.carryOver.afterPass(start) : [];
    if (carried.length > 0) trial.diagnostics = [...(trial.diagnostics ?? []), ...carried];
    const { outcome, severity, input } = trial;
    const condition = conditionMet(planned.task, planned.key);
    trial.signs = signsOf({ outcome, severity, input, condition }, steps);
    return run.redact({ trial, steps, fatal: fatal ?? bill.fatal });
  } catch (error) {
    if (!(error instanceof HarnessError)) throw error;
    const { startedAt } = blank;
    const trial = { ...blankTrial(planned, attempt, error.message), startedAt, ...bill.summary() };
    checkDiskSpace(trial);
    return run.redact({ trial, steps: [], fatal: bill.fatal });
  }
}
