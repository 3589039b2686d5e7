import { mapValues } from '../../core/json.ts';
import type { Models } from '../../core/own-model.ts';
import type { Scope } from '../../core/template.ts';
import type { PlannedTrial } from '../plan/trials.ts';
import { clockEnvironment } from './clock.ts';
import type { ModelBill } from './model-bill.ts';
import type { Slot } from './slot.ts';
import type { Stage } from './stage.ts';
import { World } from './world.ts';

/** A trial whose services have yet to start. */
export interface TrialStart {
  planned: PlannedTrial;
  stage: Stage;
  slot: Slot;
  /** What is asked of these goes on the trial's bill, apart from the agent's. */
  models: Models;
  /** For what else the trial pays for, beside the agent's calls. */
  bill?: ModelBill;
  signal: AbortSignal;
}

/** A trial whose services are up. */
export interface Setting extends TrialStart {
  world: World;
  /** `${trial.dir}` */
  dir: string;
  /** References here lead to the services themselves. */
  scope: Scope;
}

/** Enough for a check that reads only the answer or the steps. */
export function withoutServices(start: TrialStart): Setting {
  const { planned, stage, slot } = start;
  const dir = slot.folder('trial');
  const scope: Scope = {
    values: mapValues(planned.task.vars, ({ value }) => value),
    references: { 'trial.dir': dir, 'trial.id': planned.key.id, 'spec.dir': stage.dir, ...stage.secrets },
  };
  return { ...start, world: new World(stage, clockEnvironment(stage.spec.clock)), dir, scope };
}

/** Does some work on fresh services, and leaves the slot empty. */
export async function withServices<Result>(
  start: TrialStart,
  work: (setting: Setting) => Promise<Result>,
): Promise<Result> {
  const setting = withoutServices(start);
  const { planned, slot, world, scope, signal } = setting;
  try {
    await world.start(planned, scope, slot, signal);
    return await work({ ...setting, scope: world.direct(scope) });
  } finally {
    await world.stop();
    slot.clear();
  }
}
