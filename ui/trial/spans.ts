import type { ShownStep } from '../../src/present/view/shown-step.ts';

/** Where a step lies on the timeline, as shares of its length. */
export interface Span {
  from: number;
  to: number;
}

export function isTimed(steps: readonly ShownStep[]): boolean {
  return steps.length > 0 && steps.every(({ startMs, kind }) => startMs !== null || kind === 'local');
}

export function endOf(steps: readonly ShownStep[]): number {
  return steps.reduce((end, { startMs, endMs }) => Math.max(end, endMs ?? startMs ?? 0), 1);
}

export function spansOf(steps: readonly ShownStep[], byTime: boolean): Span[] {
  const end = endOf(steps);
  return steps.map(({ startMs, endMs }, i) =>
    byTime
      ? { from: (startMs ?? 0) / end, to: (endMs ?? startMs ?? 0) / end }
      : { from: i / steps.length, to: (i + 1) / steps.length },
  );
}

/** The number of the step at a point, or else of the nearest. Where steps overlap, the last to begin. */
export function stepAt(spans: readonly Span[], point: number): number {
  const gaps = spans.map(({ from, to }) => Math.max(0, from - point, point - to));
  return gaps.lastIndexOf(gaps.reduce((a, b) => Math.min(a, b))) + 1;
}
