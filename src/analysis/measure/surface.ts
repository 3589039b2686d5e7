import { ascending, mean } from './arithmetic.ts';
import { type Cell, cellAt, levels } from './cells.ts';
import { groupBy } from './grouping.ts';
import { allPass } from './pass-k.ts';

export type Axis = 'k' | 'epsilon' | 'lambda';

type Point = Record<Axis, number>;

export interface Surface {
  /** The lowest point measured; among equals, the one under least stress. */
  minimum: (Point & { value: number }) | null;
  /** At each level of an axis, the plain mean of R over the other two. Null where that slice has a hole. */
  means: Record<Axis, { level: number; value: number | null }[]>;
  /** R(1, 0, 0) less R at the top of all three axes. */
  gap: number | null;
  threshold: number;
  /** The first level at which R is under the threshold, with the other two axes at their lowest. */
  firstBelow: Record<Axis, number | null>;
}

const THRESHOLD = 0.8;

/** A mean of rates that equals the threshold can fall short of it by this much in floating point. */
const ROUNDING = 1e-12;

/** Summaries of R(k, ε, λ), which is pass^k in the cell (ε, λ). */
export function surface(cells: readonly Cell[], ks: readonly number[]): Surface {
  const keys = cells.map(({ key }) => key);
  const points = levels(keys, 'epsilon').flatMap((epsilon) =>
    levels(keys, 'lambda').flatMap((lambda) =>
      ascending(ks).map((k) => ({ k, epsilon, lambda, value: height(cells, { k, epsilon, lambda }) })),
    ),
  );
  const measured = points.flatMap(({ value, ...point }) => (value === null ? [] : [{ ...point, value }]));
  const clean = height(cells, { k: 1, epsilon: 0, lambda: 0 });
  const hardest = points.at(-1)?.value ?? null;
  const axes: Axis[] = ['k', 'epsilon', 'lambda'];
  return {
    minimum: measured.toSorted((a, b) => a.value - b.value)[0] ?? null,
    means: perAxis((axis) =>
      [...groupBy(points, (point) => point[axis])].map(([level, slice]) => {
        const values = slice.flatMap(({ value }) => value ?? []);
        return { level, value: values.length === slice.length ? mean(values) : null };
      }),
    ),
    gap: clean === null || hardest === null ? null : clean - hardest,
    threshold: THRESHOLD,
    firstBelow: perAxis((axis) => {
      const edge = measured.filter((point) =>
        axes.every((other) => other === axis || point[other] === points[0]?.[other]),
      );
      return edge.find(({ value }) => value < THRESHOLD - ROUNDING)?.[axis] ?? null;
    }),
  };
}

function height(cells: readonly Cell[], { k, epsilon, lambda }: Point): number | null {
  const tasks = cellAt(cells, epsilon, lambda)?.tasks ?? [];
  return mean(tasks.filter(({ graded }) => graded >= k).map((task) => allPass(task, k)));
}

function perAxis<Value>(valueOn: (axis: Axis) => Value): Record<Axis, Value> {
  return { k: valueOn('k'), epsilon: valueOn('epsilon'), lambda: valueOn('lambda') };
}
