import type { Design } from '../../../core/run.ts';
import type { AgentCells } from '../cells.ts';
import type { Bounds } from '../interval.ts';

/** A metric that had data. */
export interface Measured {
  value: number;
  /** With the chance `tail` left beyond each end. */
  bounds(tail: number): Bounds;
}

export interface Missing {
  value: null;
  /** What would provide it, as a sentence. */
  needs: string;
}

export type Reading = Measured | Missing;

export type Metric = (agent: AgentCells, design: Design) => Reading;

export function missing(needs: string): Missing {
  return { value: null, needs };
}
