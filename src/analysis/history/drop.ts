import { ascending, sum } from '../measure/arithmetic.ts';
import { groupBy } from '../measure/grouping.ts';
import { proportion, TAIL } from '../measure/interval.ts';
import type { Reading } from './readings.ts';

/** A clear step for the worse between two runs, by their places in the history. */
export interface Drop {
  before: number;
  run: number;
  /** The mean change, like for like. */
  change: number;
}

interface Options {
  better: 'higher' | 'lower';
  /** A step counts only if it is over this share of what came before. */
  least: number;
  /** The chance allowed of finding one where the agent never changed. */
  tail: number;
}

/** The steps from one run to the next that chance does not explain, and that the last run has not made up. */
export function dropsIn(readings: readonly Reading[], { better, least, tail }: Options): Drop[] {
  const byRun = groupBy(readings, ({ run }) => run);
  const runs = ascending(byRun.keys());
  const sign = better === 'lower' ? 1 : -1;

  /** A sign test over the draws that both runs have. */
  function dropBetween(before: number, run: number, allowed: number): Drop | undefined {
    const old = new Map(byRun.get(before)?.map(({ unit, value }) => [unit, value]));
    const shared = (byRun.get(run) ?? []).filter(({ unit }) => old.has(unit));
    const moves = [...groupBy(shared, ({ draw }) => draw).values()]
      .map((draw) => sum(draw.map(({ unit, value }) => value - (old.get(unit) ?? 0))))
      .filter((move) => move !== 0);
    const worse = moves.filter((move) => sign * move > 0).length;
    const isLarge = sign * sum(moves) > least * sum(shared.map(({ unit }) => old.get(unit) ?? 0));
    const isClear = isLarge && proportion(worse, moves.length, allowed).low > 0.5;
    return isClear ? { before, run, change: sum(moves) / shared.length } : undefined;
  }

  const latest = runs.at(-1) ?? 0;
  return runs.slice(1).flatMap((run, i) => {
    const drop = dropBetween(runs[i] ?? 0, run, tail / (runs.length - 1));
    if (!drop) return [];
    const units = new Set(byRun.get(latest)?.map(({ unit }) => unit));
    // If every task has changed since, nothing shows that it was made up.
    const canTell = byRun.get(drop.before)?.some(({ unit }) => units.has(unit));
    return !canTell || dropBetween(drop.before, latest, TAIL) ? drop : [];
  });
}
