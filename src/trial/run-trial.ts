import { signsOf } from '../causes/signs.ts';
import { HarnessError } from '../core/errors.ts';
import { mapValues } from '../core/json.ts';
import type { Step } from '../core/step.ts';
import type { Scope } from '../core/template.ts';
import type { Trial } from '../core/trial.ts';
import type { PlannedTrial } from '../plan/trials.ts';
import { conditionMet } from '../spec/under.ts';
import { blankTrial } from './blank.ts';
import { clockEnvironment } from './clock.ts';
import { ModelBill } from './model-bill.ts';
import { play } from './play.ts';
import { requireRoom } from './scratch-room.ts';
import type { Slot } from './slot.ts';
import type { Stage } from './stage.ts';
import { World } from './world.ts';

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
  const { key, task } = planned;
  const dir = slot.folder('trial');
  const scope: Scope = {
    values: mapValues(task.vars, ({ value }) => value),
    references: { 'trial.dir': dir, 'trial.id': key.id, 'spec.dir': stage.dir, ...stage.secrets },
  };
  const world = new World(stage, clockEnvironment(stage.spec.clock));
  const bill = new ModelBill(stage.models);
  const blank = blankTrial(planned, attempt);
  const recorded = (record: TrialRecord): TrialRecord => {
    if (!signal.aborted) requireRoom(stage.supervisor.scratch, record.trial);
    return stage.redact(record);
  };
  try {
    await world.start(planned, scope, slot, signal);
    const { steps, fatal, ...found } = await play({
      planned,
      stage,
      slot,
      world,
      models: bill.models,
      dir,
      scope: world.direct(scope),
      signal,
    });
    const trial = Object.assign(blank, found, bill.summary());
    const { outcome, severity, input } = trial;
    trial.signs = signsOf({ outcome, severity, input, condition: conditionMet(task, key) }, steps);
    return recorded({ trial, steps, fatal: fatal ?? bill.fatal });
  } catch (error) {
    if (!(error instanceof HarnessError)) throw error;
    return recorded({
      trial: {
        ...blankTrial(planned, attempt, error.message),
        startedAt: blank.startedAt,
        ...bill.summary(),
      },
      steps: [],
      fatal: bill.fatal,
    });
  } finally {
    await world.stop();
    slot.clear();
  }
}
