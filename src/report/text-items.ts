import { type Bounds, boundsText, rateText } from '../measure/interval.ts';
import type { AgentReport } from './agent-report.ts';
import { capped, oneLine } from './layout.ts';
import type { Pen } from './style.ts';

/** A pen for one agent's column of the summary. */
export interface Column extends Pen {
  /** Whether to show every row and every item. */
  full: boolean;
  /** The highest k of the run. */
  k: number;
  /** Whether the run ended early because its verdict was settled. */
  decided: boolean;
}

/** What one agent has to show in a row of the summary. A row in which no agent has anything is left out. */
export type Items = (agent: AgentReport, pen: Column) => string[];

const MOST_ITEMS = 3;
const NAME_WIDTH = 32;

export function few(items: readonly string[], pen: Column): string[] {
  return pen.full ? [...items] : capped(items, MOST_ITEMS, (hidden) => pen.dim(`${hidden} more`));
}

export function name(text: string): string {
  return oneLine(text, NAME_WIDTH);
}

/** `0.420 0.351–0.492`, with the bounds dimmed. */
export function bounded(value: number, bounds: Bounds, pen: Pen): string {
  return `${rateText(value)} ${pen.dim(boundsText(bounds))}`;
}

/** A drop as a signed change: `−0.120`. */
export function change(drop: number): string {
  return `${['+', '', '−'][Math.sign(drop) + 1]}${rateText(Math.abs(drop))}`;
}
