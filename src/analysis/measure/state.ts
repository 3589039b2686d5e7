import type { Change, State } from '../../core/change.ts';
import { isObject, type Json } from '../../core/json.ts';

/** Rows by their content, since a table is in no order and may hold the same row twice. */
type Bag = Map<string, Json[]>;

/** What a service holds once these changes are made. */
export function applyChanges(state: State, changes: readonly Change[]): State {
  const targets = new Map<string, Json | Bag>(Object.entries(state));
  for (const change of changes) {
    const { target } = change;
    if (change.type === 'table') {
      if (change.action === 'drop') targets.delete(target);
      else if (!targets.has(target)) targets.set(target, []);
    } else if (change.type === 'row') {
      const rows = targets.get(target);
      // The rows of a dropped table are listed after it is gone.
      if (rows === undefined && change.after === null) continue;
      const bag = rows instanceof Map ? rows : bagOf(Array.isArray(rows) ? rows : []);
      if (change.before !== null) bag.get(contentOf(change.before))?.pop();
      if (change.after !== null) add(bag, change.after);
      targets.set(target, bag);
    } else if (change.after === null) targets.delete(target);
    else targets.set(target, change.after);
  }
  return Object.fromEntries(
    [...targets].map(([target, held]) => [target, held instanceof Map ? [...held.values()].flat() : held]),
  );
}

function bagOf(rows: readonly Json[]): Bag {
  const bag: Bag = new Map();
  for (const row of rows) add(bag, row);
  return bag;
}

function add(bag: Bag, row: Json): void {
  const content = contentOf(row);
  const twins = bag.get(content) ?? [];
  twins.push(row);
  bag.set(content, twins);
}

/** The same in whatever order the columns come. */
function contentOf(row: Json): string {
  return JSON.stringify(isObject(row) ? Object.entries(row).sort(([a], [b]) => (a < b ? -1 : 1)) : row);
}
