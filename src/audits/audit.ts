import type { Diagnostic } from '../core/diagnostic.ts';
import type { Design } from '../core/run.ts';
import type { Trial } from '../core/trial.ts';
import type { AgentCells } from '../measure/cells.ts';

/** A run as audits see it. */
export interface AuditedRun {
  design: Design;
  agents: readonly AgentCells[];
  /** Of every agent, pinned tasks included. */
  trials: readonly Trial[];
}

/** Looks over a run for one reason why a pass or a figure might not be earned. */
export type Audit = (run: AuditedRun) => Diagnostic[];
