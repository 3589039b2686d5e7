export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function mean(values: readonly number[]): number | null {
  return values.length === 0 ? null : sum(values) / values.length;
}

export function median(values: readonly number[]): number | null {
  const middle = (values.length - 1) / 2;
  return mean(values.toSorted((a, b) => a - b).slice(Math.floor(middle), Math.ceil(middle) + 1));
}

/** Σ (value − mean)². */
export function squaredDeviations(values: readonly number[]): number {
  const centre = mean(values) ?? 0;
  return sum(values.map((value) => (value - centre) ** 2));
}

/** The standard error of the values' mean. Null for one value. */
export function standardError(values: readonly number[]): number | null {
  const { length } = values;
  return length === 1 ? null : Math.sqrt(squaredDeviations(values) / (length - 1) / length);
}

/** The distinct values, from the least up. */
export function ascending(values: Iterable<number>): number[] {
  return [...new Set(values)].sort((a, b) => a - b);
}

/** The value at `share` of the way through a sorted list, interpolated as NumPy does by default. */
export function quantile(sorted: ArrayLike<number>, share: number): number | null {
  const place = share * (sorted.length - 1);
  const [below, above] = [sorted[Math.floor(place)], sorted[Math.ceil(place)]];
  return below === undefined || above === undefined ? null : below + (above - below) * (place % 1);
}

/** The sample size of a plain mean of parts with these sizes: their sum when they are equal, and otherwise less. */
export function effectiveSize(sizes: readonly number[]): number {
  return sizes.length ** 2 / sum(sizes.map((size) => 1 / size));
}

/** Whether `a` is above `b` by more than rounding: sums taken in another order differ in their last bits. */
export function exceeds(a: number, b: number): boolean {
  return a - b > 1e-9 * Math.min(Math.abs(a), Math.abs(b)) + Number.EPSILON;
}
