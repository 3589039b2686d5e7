import { provableCells } from '../../analysis/gate/decidable.ts';
import { exceeds, sum } from '../../analysis/measure/arithmetic.ts';
import { cellName } from '../../analysis/measure/cells.ts';
import { pinnedCount } from '../../analysis/measure/pinned.ts';
import { type Design, tasksIn } from '../../core/run.ts';
import type { CellKey, Trial } from '../../core/trial.ts';
import { pinnedCell } from './price.ts';

/** Trials that are worth running only together: one round of some cells, or the pinned tasks. */
export interface Batch {
  cells: CellKey[];
  round: number;
  /** How many of them have yet to run. */
  trials: number;
  /** The share of what is left of the budget that those would take. */
  share: number;
}

/** Estimates are rough, and a round that is cut short is wasted, so one begins only with this share of it to spare. */
const headroom = 0.1;

/**
 * The batches that a budget covers, the most useful first: pinned tasks, then every round of the cells that the gate's
 * bounds read, then the other cells. No task is ever left out, since a rate over the cheap ones would be another rate.
 * `shareOf` gives the share of the budget that one trial in a cell takes.
 */
export function fitBatches(
  design: Design,
  done: Iterable<Trial>,
  shareOf: (cell: CellKey) => number,
): { batches: Batch[]; isWhole: boolean } {
  const slotOf = (cell: CellKey, round: number): string =>
    cell.condition === 'pinned' ? 'pinned' : `${cellName(cell)} ${round}`;
  const ended = new Map<string, number>();
  for (const trial of done)
    ended.set(slotOf(trial, trial.repeat), (ended.get(slotOf(trial, trial.repeat)) ?? 0) + 1);
  const sizes = new Map(
    design.cells.map((cell) => [cell, design.agents.length * tasksIn(design, cell).length]),
  );

  const batches: Batch[] = [];
  for (const { cells, round } of byUsefulness(design)) {
    const left = cells.map(
      (cell) => (sizes.get(cell) ?? pinnedCount(design)) - (ended.get(slotOf(cell, round)) ?? 0),
    );
    const share = sum(cells.map((cell, at) => (left[at] ? left[at] * shareOf(cell) : 0)));
    if (sum(left) > 0) batches.push({ cells, round, trials: sum(left), share });
  }
  // Some rules pass only on the whole plan, so that is tried for with nothing to spare.
  if (!exceeds(sum(batches.map(({ share }) => share)), 1)) return { batches, isWhole: true };
  let taken = 0;
  const first = batches.findIndex(({ share }) => {
    taken += share;
    return taken + share * headroom > 1;
  });
  return { batches: batches.slice(0, first), isWhole: false };
}

/** The cells that the gate's bounds read, and the others. */
export function tiersOf(design: Design): CellKey[][] {
  const read = provableCells(design);
  return [read, design.cells.filter((cell) => !read.includes(cell))];
}

function* byUsefulness(design: Design): Generator<Pick<Batch, 'cells' | 'round'>> {
  const rounds = design.tasks[0]?.trials ?? 0;
  yield { cells: [pinnedCell], round: 1 };
  // The first cell is the clean one, which scouts for the others and shows whether a task can pass at all.
  const begun = new Set(design.cells.slice(0, 1));
  yield { cells: [...begun], round: 1 };
  for (const cells of tiersOf(design)) {
    for (const cell of cells) if (!begun.has(cell)) yield { cells: [cell], round: 1 };
    for (let round = 2; round <= rounds; round++) yield { cells, round };
  }
}

/** The part of a design that each run of batches with the same cells makes up. */
export function partsOf<Whole extends Design>(design: Whole, batches: readonly Batch[]): Whole[] {
  return batches
    .filter(({ cells }, at) => batches[at + 1]?.cells !== cells)
    .map(({ cells, round }) =>
      cells.includes(pinnedCell)
        ? { ...design, tasks: [], cells: [] }
        : { ...design, cells, pinned: [], tasks: design.tasks.map((task) => ({ ...task, trials: round })) },
    );
}

/** The rounds that each cell has once the batches have run. */
export function roundsAfter(
  design: Design,
  done: readonly Trial[],
  batches: readonly Batch[],
): Map<CellKey, number> {
  const ended = new Map<string, number>();
  for (const trial of done) ended.set(cellName(trial), (ended.get(cellName(trial)) ?? 0) + 1);
  return new Map(
    design.cells.map((cell) => {
      const size = design.agents.length * tasksIn(design, cell).length;
      const last = batches.findLast(({ cells }) => cells.includes(cell))?.round;
      return [cell, last ?? Math.floor((ended.get(cellName(cell)) ?? 0) / size)];
    }),
  );
}
