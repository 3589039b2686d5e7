import { mean, standardError, sum } from '../../analysis/measure/arithmetic.ts';
import { groupBy } from '../../analysis/measure/grouping.ts';
import { pinnedCount } from '../../analysis/measure/pinned.ts';
import { type Design, tasksIn } from '../../core/run.ts';
import { type CellKey, replyGroupOf, type Trial } from '../../core/trial.ts';
import { totalUsage, type Usage } from '../../core/usage.ts';
import { billsOf } from '../scheduler/stop-conditions.ts';

/** What a trial used of something, or null if that is not known. */
type Meter = (trial: Trial) => number | null;

function metered(read: (usage: Usage) => number | null): Meter {
  return (trial) => {
    const bills = billsOf(trial);
    return bills.length === 0 ? 0 : read(totalUsage(bills));
  };
}

export const usdPaid = metered(({ usd }) => usd);

export const tokensPaid = metered(({ usd: _, ...buckets }) =>
  buckets.inputTokens === null ? null : sum(Object.values(buckets).map((tokens) => tokens ?? 0)),
);

export const pinnedCell: CellKey = { epsilon: 0, lambda: 0, condition: 'pinned' };

/** The cost of a trial that shares no reply. */
export const usdAlone: Meter = (trial) => usdPaid(alone(trial));

function alone({ paid: _, ...trial }: Trial): Trial {
  return trial;
}

/**
 * What one more trial in a cell would use, as a mean over the agents, going by the trials so far. Cells that differ only
 * in ε are taken to be alike. Where replies are shared, the first cell of a group in `order` pays in full, and the others
 * what such followers have paid so far. Null if some agent has no trial whose use is known.
 */
export function projectedPerTrial(
  { agents, sharesReplies }: Design,
  order: readonly CellKey[],
  trials: readonly Trial[],
  meter: Meter,
): ((cell: CellKey) => number) | null {
  const followers = new Set(sharesReplies ? followersAmong(trials, replyGroupOf) : []);
  const following = new Set(
    followersAmong(order, (cell) => replyGroupOf({ ...cell, id: '', agent: '', task: '', repeat: 1 })),
  );
  // A trial that broke may have broken before its first call.
  const byAgent = groupBy(
    trials.filter(({ outcome }) => outcome !== 'errored'),
    ({ agent }) => agent,
  );
  const known = agents.flatMap((agent) => {
    const own = byAgent.get(agent) ?? [];
    const inFull = meansByKind(own.map(alone), meter);
    const shared = meansByKind(
      own.filter((trial) => followers.has(trial)),
      meter,
    );
    return inFull ? (cell: CellKey): number => ((following.has(cell) && shared) || inFull)(cell) : [];
  });
  return known.length < agents.length ? null : (cell) => sum(known.map((each) => each(cell))) / agents.length;
}

/** All but the first of each group. */
function followersAmong<Item>(items: readonly Item[], groupOf: (item: Item) => string | undefined): Item[] {
  return [...groupBy(items, groupOf)].flatMap(([group, members]) => (group ? members.slice(1) : []));
}

/** The mean for a cell's λ and condition, or the highest mean for one that has no trial. Null if none is known. */
function meansByKind(trials: readonly Trial[], meter: Meter): ((cell: CellKey) => number) | null {
  const kindOf = ({ lambda, condition }: CellKey): string => `${lambda} ${condition}`;
  const means = new Map(
    [...groupBy(trials, kindOf)].map(([kind, alike]) => [
      kind,
      mean(alike.flatMap((trial) => meter(trial) ?? [])),
    ]),
  );
  const known = [...means.values()].filter((amount) => amount !== null);
  const highest = Math.max(...known);
  // Trials that called no model must not make an unpriced one look free.
  if (known.length === 0 || (highest === 0 && trials.some((trial) => meter(trial) === null))) return null;
  return (cell) => means.get(kindOf(cell)) ?? highest;
}

/** What every trial of a design would use in all. */
export function projected(design: Design, trials: readonly Trial[], meter: Meter): number | null {
  const each = projectedPerTrial(design, design.cells, trials, meter);
  if (!each) return null;
  const cells = design.cells.map((key) => each(key) * sum(tasksIn(design, key).map((task) => task.trials)));
  return design.agents.length * sum(cells) + pinnedCount(design) * each(pinnedCell);
}

/** Two standard errors of a price that rests on these trials, as a share of it. Null with too few to say. */
export function priceMargin(trials: readonly Trial[]): number | null {
  const samples = [...groupBy(trials, ({ task, repeat }) => `${repeat} ${task}`).values()].flatMap(
    (own) => mean(own.flatMap((trial) => usdPaid(trial) ?? [])) ?? [],
  );
  const [centre, error] = [mean(samples), standardError(samples)];
  return samples.length < 3 || !centre || error === null ? null : (2 * error) / centre;
}
