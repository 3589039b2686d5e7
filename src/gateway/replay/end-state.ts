import type { Json } from '../../core/json.ts';
import type { Divergence } from '../../core/replay.ts';
import type { Step } from '../../core/step.ts';
import { count } from '../../core/text.ts';
import type { Translator } from './translator.ts';

/**
 * Compares what a replay changed with the record's snapshots, which also covers what the agent did with no call.
 * Other targets or another number of rows is a divergence; other content is only worth a note.
 */
export function compareChanges(
  recorded: readonly Step[],
  made: readonly Step[],
  translator: Translator,
): { divergence?: Divergence; note?: string } {
  const left = netChanges(made);
  let note: string | undefined;
  for (const { what, place, content, step } of netChanges(recorded)) {
    const exact = left.findIndex((other) => other.what === what);
    const at =
      exact >= 0 ? exact : left.findIndex((other) => !translator.differenceIn(what, other.what, 'id'));
    const [twin] = at < 0 ? [] : left.splice(at, 1);
    if (!twin) {
      const got = left.find((other) => other.place === place)?.what ?? 'no change there';
      return { divergence: { step, type: 'state', expected: what, got } };
    }
    const difference = translator.differenceIn(content, twin.content);
    if (difference)
      note ??= `The content of ${place} differs: the record has ${difference.expected}, and the replay ${difference.got}.`;
  }
  const [extra] = left;
  return extra
    ? { divergence: { step: extra.step, type: 'state', expected: 'no change there', got: extra.what } }
    : { note };
}

/** What some steps left changed in one table, key or file. */
interface NetChange {
  /** As in `refunds in "db": 2 rows written and 0 gone`. */
  what: string;
  place: string;
  content: Json;
  /** The first step that changed it. */
  step: number;
}

/** Git names its objects by hashes that hold the time. */
const unsteady = /(^|\/)\.git\//;

/** The lasting changes, in a fixed order. Timing decides which step a change is recorded under, but not the total. */
function netChanges(steps: readonly Step[]): NetChange[] {
  const targets = new Map<string, { step: number; isTable: boolean; gone: string[]; come: string[] }>();
  for (const { index, changes } of steps) {
    for (const change of changes ?? []) {
      if (change.type === 'table' || unsteady.test(change.target)) continue;
      const place = `${change.target} in "${change.service}"`;
      const net = targets.get(place) ?? { step: index, isTable: change.type === 'row', gone: [], come: [] };
      targets.set(place, net);
      if (change.before !== null) cancel(JSON.stringify(change.before), net.come, net.gone);
      if (change.after !== null) cancel(JSON.stringify(change.after), net.gone, net.come);
    }
  }
  return [...targets]
    .filter(([, { gone, come }]) => gone.length + come.length > 0)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([place, { step, isTable, gone, come }]) => ({
      what: isTable
        ? `${place}: ${count(come.length, 'row')} written and ${gone.length} gone`
        : `${place}: ${come.length > 0 ? 'written' : 'removed'}`,
      place,
      content: come.map((text): Json => JSON.parse(text)),
      step,
    }));
}

function cancel(content: string, opposite: string[], same: string[]): void {
  const at = opposite.lastIndexOf(content);
  if (at >= 0) opposite.splice(at, 1);
  else same.push(content);
}
