import { type Bounds, clopperPearson } from '../measure/interval.ts';

/** No search goes beyond this many sets of k trials in a cell. */
const LARGEST_SAMPLE = 1e7;

/** The least whole number from 1 to `most` that is `enough`, given that every greater one is too. */
export function leastEnough(enough: (amount: number) => boolean, most: number): number | null {
  let [tooFew, plenty] = [0, 1];
  while (!enough(plenty)) {
    if (plenty >= most) return null;
    [tooFew, plenty] = [plenty, Math.min(plenty * 2, most)];
  }
  while (plenty - tooFew > 1) {
    const middle = Math.floor((tooFew + plenty) / 2);
    if (enough(middle)) plenty = middle;
    else tooFew = middle;
  }
  return plenty;
}

/** The fewest trials of each task at which the bounds around `rate` are `enough`. Null if that is out of reach. */
export function trialsForRate(
  { rate, k, tasks, tail }: { rate: number; k: number; tasks: number; tail?: number },
  enough: (bounds: Bounds) => boolean,
): number | null {
  const most = Math.ceil(LARGEST_SAMPLE / tasks);
  const sets = leastEnough((each) => enough(clopperPearson(rate, each * tasks, tail)), most);
  return sets === null ? null : sets * k;
}

/** The trials at which an interval's `arm` would shrink to `gap`, if it goes with their inverse square root. */
export function trialsForGap(trials: number, arm: number, gap: number): number | null {
  const needed = Math.max(trials + 1, Math.ceil(trials * (arm / gap) ** 2));
  return needed <= LARGEST_SAMPLE ? needed : null;
}
