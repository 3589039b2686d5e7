// The order in which a probe tries its cells. It decides what a budget buys, and what is found first.
import { groupBy } from '../../analysis/measure/grouping.ts';
import { likeness, type ProbeCell } from '../../analysis/measure/probe/cells.ts';

/** For each trial that is forked, one cell of each set that has the same fault at like calls. */
export function firstOfEachKind(cells: readonly ProbeCell[]): ProbeCell[] {
  const sets = groupBy(cells, (cell) => `${cell.parent.id} ${likeness(cell)}`);
  return [...sets.values()].flatMap((alike) => alike.slice(0, 1));
}

/** Few agents are ready for a write that is done twice, or for a reply that looks whole. */
const oftenMishandled = [
  'lost-response',
  'crash-after-write',
  'redelivered',
  'duplicate-call',
  'token-cap',
  'empty',
];
/** Clients and SDKs handle these with no help. */
const seldomMishandled = ['latency', 'reset'];
const writesFirst = ['write', 'read', 'none'];

export function likeliestFirst(cells: readonly ProbeCell[]): ProbeCell[] {
  const tier = ({ pin: { kind } }: ProbeCell): number =>
    Number(seldomMishandled.includes(kind)) - Number(oftenMishandled.includes(kind));
  const effect = ({ call }: ProbeCell): number => writesFirst.indexOf(call.effect);
  return cells.toSorted((a, b) => tier(a) - tier(b) || effect(a) - effect(b));
}
