import type { Scope } from '../core/template.ts';
import type { PlannedTrial } from '../plan/trials.ts';
import type { Slot } from './slot.ts';
import type { Stage } from './stage.ts';
import type { World } from './world.ts';

/** A trial whose services are up. */
export interface Setting {
  planned: PlannedTrial;
  stage: Stage;
  slot: Slot;
  world: World;
  /** `${trial.dir}` */
  dir: string;
  /** References here lead to the services themselves. */
  scope: Scope;
  signal: AbortSignal;
}
