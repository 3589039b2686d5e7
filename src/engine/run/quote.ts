// What a run will take and what its budget buys, in numbers and in words.
import { decidable } from '../../analysis/gate/decidable.ts';
import { sum } from '../../analysis/measure/arithmetic.ts';
import { cellName } from '../../analysis/measure/cells.ts';
import { groupBy } from '../../analysis/measure/grouping.ts';
import type { Design } from '../../core/run.ts';
import { clock, count, dollars, listed, some } from '../../core/text.ts';
import { milliseconds } from '../../core/time.ts';
import type { Trial } from '../../core/trial.ts';
import type { Spec } from '../../spec/spec.ts';
import { type Batch, fitBatches, roundsAfter, tiersOf } from '../plan/fit.ts';
import { priceMargin, projected, projectedPerTrial, tokensPaid, usdAlone, usdPaid } from '../plan/price.ts';
import { plannedCount } from '../plan/trials.ts';

export type Budget = NonNullable<Spec['budget']>;

/** All that a forecast rests on. */
export interface Outlook {
  design: Design;
  /** The trials that show what one costs. */
  sample: readonly Trial[];
  /** The run's own trials so far. */
  done: readonly Trial[];
  spent: { usd: number; ms: number };
  /** How much longer each further trial makes the run. */
  msPerTrial: number;
}

/** What a sweep that must be cut anyway leaves of the budget to its probe. */
const probeShare = 0.25;

/** The trials still to run that the budget covers. A budget in dollars with no price to go by limits nothing here. */
export function affordable(
  { design, sample, done, spent, msPerTrial }: Outlook,
  { usd, time }: Budget,
): ReturnType<typeof fitBatches> {
  const priceIn = projectedPerTrial(design, tiersOf(design).flat(), sample, usdPaid);
  const within = (part: number): ReturnType<typeof fitBatches> => {
    const shareOf = (amount: number, limit: number | undefined, used: number): number =>
      limit === undefined || amount === 0 ? 0 : amount / Math.max(0, part * limit - used);
    const ofTime = shareOf(msPerTrial, time ? milliseconds(time) : undefined, spent.ms);
    return fitBatches(design, done, (cell) =>
      Math.max(ofTime, shareOf(priceIn?.(cell) ?? 0, usd ?? undefined, spent.usd)),
    );
  };
  const all = within(1);
  return all.isWhole || !design.probes || design.untilDecided ? all : within(1 - probeShare);
}

/** What the probe adds to the price. With no budget, it may spend what sharing saved, or half the unshared price. */
export function probeText({ design, sample }: Outlook, budget: Budget | undefined): string[] {
  if (!design.probes) return [];
  if (budget) return ['The probe then runs on what is left of the budget.'];
  const [paid, alone] = [usdPaid, usdAlone].map((meter) => projected(design, sample, meter));
  return paid && alone
    ? [`The probe then adds up to about ${dollars(Math.max(alone - paid, alone / 2))}.`]
    : ['The probe then adds some more; --no-probe leaves it out.'];
}

/** What the whole plan would take, what has been spent included. */
export function priceText({ design, sample, done, spent, msPerTrial }: Outlook): string {
  const planned = plannedCount(design);
  const time = `about ${clock(spent.ms + msPerTrial * (planned - done.length))}`;
  const all = `${design.untilDecided ? 'At most, its' : 'Its'} ${count(planned, 'trial')}`;
  const usd = projected(design, sample, usdPaid);
  if (usd !== null) {
    const margin = usd * (priceMargin(sample) ?? 0);
    const range = margin >= 0.005 ? `, give or take $${margin.toFixed(2)},` : '';
    return `${all} will cost about ${dollars(usd)}${range} and take ${time}.`;
  }
  const tokens = projected(design, sample, tokensPaid);
  if (tokens === null) {
    const why = sample.some(({ outcome }) => outcome !== 'errored')
      ? 'no reply gave its usage, or an agent has no graded trial'
      : 'every trial so far errored';
    return `${all} will take ${time}. The cost is unknown: ${why}.`;
  }
  return `${all} will use about ${count(Number(tokens.toPrecision(2)), 'token')} and take ${time}. The model has no known price: give it "prices" to see the cost.`;
}

export function budgetName({ usd, time }: Budget): string {
  return `The budget of ${listed([usd == null ? [] : `$${usd}`, time ?? []].flat())}`;
}

/** What a budget that is too small for the plan buys, and what that can decide. One sentence to a line. */
export function fitText({ design, done }: Outlook, budget: Budget, batches: readonly Batch[]): string[] {
  const total = done.length + sum(batches.map(({ trials }) => trials));
  const covers = `${budgetName(budget)} covers about ${total.toLocaleString('en-US')} of the ${count(plannedCount(design), 'trial')}`;
  if (design.untilDecided) return [`${covers}. They go to the cells that are still undecided.`];
  const rounds = roundsAfter(design, done, batches);
  const groups = [...groupBy([...rounds], ([, each]) => each)].sort(([a], [b]) => b - a);
  const parts = groups.map(([each, cells]) => {
    const names = some(cells.map(([key]) => `(${cellName(key)})`));
    const where = groups.length === 1 ? 'every cell' : cells.length > 2 ? count(cells.length, 'cell') : names;
    return each > 0 ? `${each} of each task in ${where}` : `no whole round in ${where}`;
  });
  return [
    `${covers}${parts.length > 0 ? `: ${listed(parts)}` : ''}.`,
    ...(design.probes ? ['A quarter of it is kept for the probe, unless you add --no-probe.'] : []),
    ...decidable(design, rounds),
  ];
}
