import picocolors from 'picocolors';
import type { Outcome } from '../core/trial.ts';

export interface Style {
  colour: boolean;
  /** The terminal's columns. */
  width: number;
}

type Colours = ReturnType<typeof picocolors.createColors>;

/** A style made ready to write with. */
export interface Pen extends Colours {
  width: number;
}

/** Tables fall apart below the least width, and prose is hard to read beyond the most. */
const [LEAST_WIDTH, MOST_WIDTH] = [40, 120];

export function penFor({ colour, width }: Style): Pen {
  return { ...picocolors.createColors(colour), width: Math.min(Math.max(width, LEAST_WIDTH), MOST_WIDTH) };
}

export type Signal = 'green' | 'red' | 'yellow';

export const outcomeColours: Record<Outcome | 'unknown', Signal> = {
  passed: 'green',
  failed: 'red',
  errored: 'yellow',
  unknown: 'yellow',
};

export const outcomeMarks: Record<Outcome | 'unknown', string> = {
  passed: '✓',
  failed: '✗',
  errored: '!',
  unknown: '?',
};
