import { signsOf } from '../../analysis/causes/signs.ts';
import { HarnessError } from '../../core/errors.ts';
import type { Step } from '../../core/step.ts';
import type { Trial } from '../../core/trial.ts';
import { conditionMet } from '../../spec/under.ts';
import type { PlannedTrial } from '../plan/trials.ts';
import { blamed, breaksAgain } from './blame.ts';
import { blankTrial } from './blank.ts';
import { ModelBill } from './model-bill.ts';
import { play } from './play.ts';
import { requireRoom } from './scratch-room.ts';
import { withServices } from './setting.ts';
import type { Slot } from './slot.ts';
import type { Stage } from './stage.ts';
import { readStartState } from './start-state.ts';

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
  stage: Stage,
  slot: Slot,
  signal: AbortSignal,
): Promise<TrialRecord> {
  const bill = new ModelBill(stage.models);
  const start = { planned, stage, slot, models: bill.models, bill, signal };
  const blank = blankTrial(planned, attempt);
  const checkRoom = (trial: Trial): void => {
    if (!signal.aborted) requireRoom(stage.supervisor.scratch, trial);
  };
  try {
    await stage.carryOver.before(start);
    const control = await stage.idleControls.before(start);
    const { steps, fatal, isSuspect } = await withServices(start, async (setting) => {
      const startState = await readStartState(setting);
      const { steps, fatal, ...found } = await play(setting);
      checkRoom(Object.assign(blank, found, startState));
      return { steps, fatal, isSuspect: await breaksAgain(blank, steps, setting) };
    });
    const trial = Object.assign(isSuspect ? await blamed(blank, start) : blank, bill.summary());
    const idle = await control.outcome;
    if (idle === 'passed' || idle === 'errored') trial.idle = idle;
    const carried = trial.outcome === 'passed' ? await stage.carryOver.afterPass(start) : [];
    if (carried.length > 0) trial.diagnostics = [...(trial.diagnostics ?? []), ...carried];
    const { outcome, severity, input } = trial;
    const condition = conditionMet(planned.task, planned.key);
    trial.signs = signsOf({ outcome, severity, input, condition }, steps);
    return stage.redact({ trial, steps, fatal: fatal ?? bill.fatal });
  } catch (error) {
    if (!(error instanceof HarnessError)) throw error;
    const { startedAt } = blank;
    const trial = { ...blankTrial(planned, attempt, error.message), startedAt, ...bill.summary() };
    checkRoom(trial);
    return stage.redact({ trial, steps: [], fatal: bill.fatal });
  }
}
