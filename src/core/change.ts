import { isObject, type Json } from './json.ts';

/** One difference between two snapshots of a service. */
export type Change = Difference & {
  /** A table, a key, or the path of an object or file. */
  target: string;
};

type Difference =
  /** A row, as an object of its columns. No `before` is an insert, and no `after` a delete. */
  | { type: 'row'; before: Json | null; after: Json | null }
  /** A table as a whole. Rows that this adds, removes or reshapes are `row` changes, listed after it. */
  | { type: 'table'; action: 'create' | 'alter' | 'truncate' | 'drop' }
  /** The whole of a key, object or file. Null is absent. */
  | { type: 'key' | 'object' | 'file'; before: Json | null; after: Json | null };

/** A change as a step records it. `direct`: the agent made it itself, past the gateway, once the step was over. */
export type StepChange = Change & { service: string; direct?: true };

/** All that a service holds, by target: a table's rows in any order, or the content of a key, object or file. */
export type State = Record<string, Json>;

const tableVerbs = { create: 'created', alter: 'altered', truncate: 'truncated', drop: 'dropped' };

/** One change in a line: `orders: deleted {"id":1}`. */
export function describeChange(change: Change): string {
  const { target } = change;
  if (change.type === 'table') return `${target}: table ${tableVerbs[change.action]}`;
  const { type, before, after } = change;
  if (before === null)
    return `${target}: ${type === 'row' ? 'inserted' : 'created'} ${JSON.stringify(after)}`;
  if (after === null) return `${target}: deleted ${JSON.stringify(before)}`;
  return `${target}: ${type === 'row' ? `updated ${update(before, after)}` : edit(before, after)}`;
}

/** Of two texts, only the lines from the first that differs to the last. */
function edit(before: Json, after: Json): string {
  if (typeof before !== 'string' || typeof after !== 'string') return arrow(before, after);
  const [old, now] = [before.split('\n'), after.split('\n')];
  const shortest = Math.min(old.length, now.length);
  let [head, tail] = [0, 0];
  while (head < shortest - 1 && old[head] === now[head]) head++;
  while (head + tail < shortest - 1 && old.at(-1 - tail) === now.at(-1 - tail)) tail++;
  const middle = (lines: string[]): string => lines.slice(head, lines.length - tail).join('\n');
  return `${head + tail > 0 ? `line ${head + 1} ` : ''}${arrow(middle(old), middle(now))}`;
}

/** The columns that changed, and then the rest, which say which row it was. */
function update(before: Json, after: Json): string {
  if (!isObject(before) || !isObject(after)) return arrow(before, after);
  const same = (column: string): boolean => JSON.stringify(before[column]) === JSON.stringify(after[column]);
  const changed = Object.keys({ ...before, ...after }).filter((column) => !same(column));
  const kept = Object.entries(after).filter(([column]) => same(column));
  const edits = changed.map((column) => `${column} ${arrow(before[column], after[column])}`).join(', ');
  return kept.length > 0 ? `${edits} in ${JSON.stringify(Object.fromEntries(kept))}` : edits;
}

function arrow(before: Json | undefined, after: Json | undefined): string {
  return `${JSON.stringify(before) ?? 'absent'} → ${JSON.stringify(after) ?? 'absent'}`;
}

/** For each file that these changes touch: what it held before the first, and after the last. */
export function netFileChanges(changes: readonly Change[]): { target: string; before: Json; after: Json }[] {
  const net = new Map<string, { target: string; before: Json; after: Json }>();
  for (const change of changes) {
    if (change.type !== 'file') continue;
    const { target, before } = net.get(change.target) ?? change;
    net.set(target, { target, before, after: change.after });
  }
  return [...net.values()];
}
