import { readdirSync, readFileSync } from 'node:fs';

/** Set for every process that we start. Children inherit it, so it still names them once they have left the group. */
export const markVariable = 'SEATRIAL_PROCESS';

interface ProcessEntry {
  pid: number;
  parent: number;
  group: number;
}

/** Every process there is. Empty where there is no /proc, as on macOS: only process groups work there. */
export function processIds(): number[] {
  try {
    return readdirSync('/proc').map(Number).filter(Number.isInteger);
  } catch {
    return [];
  }
}

/**
 * Kills these process groups, their descendants in other groups, and orphans whose mark starts with `mark`.
 * `older` are processes from before ours, which need no look. Returns how many were found alive.
 */
export function killTrees(groups: readonly number[], mark: string, older: ReadonlySet<number>): number {
  const table = processIds().flatMap((pid) => (older.has(pid) ? [] : (entryOf(pid) ?? [])));
  const adopted = ({ parent }: ProcessEntry): boolean =>
    parent === 1 || (older.has(parent) && parent !== process.pid);
  const doomed = new Set(
    table
      .filter((entry) => groups.includes(entry.group) || (adopted(entry) && hasMark(entry.pid, mark)))
      .map(({ pid }) => pid),
  );
  // A Set's iterator also visits what is added on the way, so this reaches every generation.
  for (const pid of doomed) for (const entry of table) if (entry.parent === pid) doomed.add(entry.pid);
  for (const target of [...groups.map((group) => -group), ...doomed]) {
    try {
      process.kill(target, 'SIGKILL');
    } catch {
      // It is gone already.
    }
  }
  return doomed.size;
}

function entryOf(pid: number): ProcessEntry | undefined {
  const stat = procFile(pid, 'stat');
  // proc(5): "pid (name) state parent group …", where the name may itself hold spaces and brackets.
  const [state, parent, group] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return stat && state !== 'Z' ? { pid, parent: Number(parent), group: Number(group) } : undefined;
}

function hasMark(pid: number, mark: string): boolean {
  return procFile(pid, 'environ').includes(`${markVariable}=${mark}`);
}

function procFile(pid: number, name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'latin1');
  } catch {
    return '';
  }
}
