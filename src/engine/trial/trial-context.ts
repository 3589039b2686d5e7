import { mapValues } from '../../core/json.ts';
import type { Models } from '../../core/own-model.ts';
import type { Scope } from '../../core/template.ts';
import type { PlannedTrial } from '../plan/trials.ts';
import { clockEnvironment } from './clock.ts';
import type { ModelBill } from './model-bill.ts';
import type { RunContext } from './run-context.ts';
import { Services } from './services.ts';
import type { Slot } from './slot.ts';

/** A trial whose services have yet to start. */
export interface TrialStart {
  planned: PlannedTrial;
  run: RunContext;
  slot: Slot;
  /** What is asked of these goes on the trial's bill, apart from the agent's. */
  models: Models;
  /** For what else the trial pays for, beside the agent's calls. */
  bill?: ModelBill;
  signal: AbortSignal;
}

/** A trial whose services are up. */
export interface TrialContext extends TrialStart {
  services: Services;
  /** `${trial.dir}` */
  dir: string;
  /** References here lead to the services themselves. */
  scope: Scope;
}

/** Enough for a check that reads only the answer or the steps. */
export function withoutServices(start: TrialStart): TrialContext {
  const { planned, run, slot } = start;
  const dir = slot.folder('trial');
  const scope: Scope = {
    values: mapValues(planned.task.vars, ({ value }) => value),
    references: { 'trial.dir': dir, 'trial.id': planned.key.id, 'spec.dir': run.dir, ...run.secrets },
  };
  return { ...start, services: new Services(run, clockEnvironment(run.spec.clock)), dir, scope };
}

/** Does some work on fresh services, and leaves the slot empty. */
export async function withServices<Result>(
  start: TrialStart,
  work: (context: TrialContext) => Promise<Result>,
): Promise<Result> {
  const context = withoutServices(start);
  const { planned, slot, services, scope, signal } = context;
  try {
    await services.start(planned, scope, slot, signal);
    return await work({ ...context, scope: services.direct(scope) });
  } finally {
    await services.stop();
    slot.clear();
  }
}
