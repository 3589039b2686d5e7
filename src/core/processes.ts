import { closeSync, existsSync, openSync, readdirSync, readlinkSync, readSync } from 'node:fs';
import { hostname } from 'node:os';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { codeOf } from './errors.ts';

/** Set for every process that we start. Children inherit it, so it still names them once they have left the group. */
export const markVariable = 'SEATRIAL_PROCESS';

interface ProcessEntry {
  pid: number;
  parent: number;
  group: number;
  /** In clock ticks since boot. */
  startTime: string | undefined;
}

/** Every process there is. Empty where there is no /proc, as on macOS: only process groups work there. */
export function processIds(): number[] {
  return numbersIn('/proc');
}

/**
 * Kills these process groups, their descendants in other groups, and orphans whose mark starts with `mark`.
 * `older` are processes from before ours, which need no look.
 */
export async function endTrees(
  groups: readonly number[],
  mark: string,
  older?: ReadonlySet<number>,
): Promise<void> {
  // A process may fork as it is being killed, so look again until none is found.
  for (let round = 0; round < 50; round++) {
    const doomed = membersIn(await nextTable(older), groups, mark, older);
    for (const target of [...groups.map((group) => -group), ...doomed]) killNow(target);
    if (doomed.length === 0) return;
    await sleep(2 + round);
  }
}

/** The live processes that `endTrees` would kill for this group. Without /proc, the group's id stands for them all. */
export async function membersOf(group: number, mark: string, older: ReadonlySet<number>): Promise<number[]> {
  const look = async (): Promise<number[]> => membersIn(await nextTable(older), [group], mark, older);
  const found = await look();
  if (found.length > 0 || !groupExists(group)) return found;
  // A process that forks and exits during a reading hides its child from it. A zombie keeps its group, and is not alive.
  return older.size > 0 ? look() : [group];
}

function groupExists(group: number): boolean {
  try {
    return process.kill(-group, 0);
  } catch {
    return false;
  }
}

let lastPidFile: number | null | undefined;

/** The id that the system last gave out, so that no process has started while it stays the same. Undefined if it is not told. */
export function lastPid(): string | undefined {
  try {
    if (lastPidFile === undefined) lastPidFile = openSync('/proc/sys/kernel/ns_last_pid', 'r');
    if (lastPidFile !== null)
      return page.toString('latin1', 0, readSync(lastPidFile, page, 0, 32, 0)) || undefined;
  } catch {
    lastPidFile = null;
  }
  return undefined;
}

/** Changes when a process has started another, and is far quicker to read than the table of all processes. */
export function forkStamp(pid: number): string {
  // Field 11 counts the page faults of the children that it has waited for.
  return `${statOf(pid)[8]} ${procFile(pid, `task/${pid}/children`)}`;
}

const comingTables = new Map<ReadonlySet<number> | undefined, Promise<ProcessEntry[]>>();

/** Callers in one turn of the event loop share one scan of /proc. Otherwise ending n programs would take n² reads. */
function nextTable(older?: ReadonlySet<number>): Promise<ProcessEntry[]> {
  const table =
    comingTables.get(older) ??
    nextTurn().then(() => {
      comingTables.delete(older);
      return processIds().flatMap((pid) => (older?.has(pid) ? [] : (entryOf(pid) ?? [])));
    });
  comingTables.set(older, table);
  return table;
}

function membersIn(
  table: readonly ProcessEntry[],
  groups: readonly number[],
  mark: string,
  older?: ReadonlySet<number>,
): number[] {
  const adopted = ({ parent }: ProcessEntry): boolean =>
    !older || parent === 1 || (older.has(parent) && parent !== process.pid);
  const members = new Set(
    table
      .filter((entry) => groups.includes(entry.group) || (adopted(entry) && hasMark(entry.pid, mark)))
      .map(({ pid }) => pid),
  );
  // A Set's iterator also visits what is added on the way, so this reaches every generation.
  for (const pid of members) for (const entry of table) if (entry.parent === pid) members.add(entry.pid);
  return [...members];
}

/** A negative id is a process group. */
export function killNow(target: number): void {
  try {
    process.kill(target, 'SIGKILL');
  } catch {
    // It is gone already.
  }
}

/** A process and its descendants. */
export function treeOf(root: number): number[] {
  // A kernel may be built without lists of children.
  const table = existsSync('/proc/thread-self/children')
    ? undefined
    : processIds().flatMap((pid) => entryOf(pid) ?? []);
  const childrenOf = (pid: number): number[] =>
    table?.filter(({ parent }) => parent === pid).map((entry) => entry.pid) ??
    numbersIn(`/proc/${pid}/task`).flatMap((thread) =>
      (procFile(pid, `task/${thread}/children`).match(/\d+/g) ?? []).map(Number),
    );
  const tree = new Set([root]);
  for (const pid of tree) for (const child of childrenOf(pid)) tree.add(child);
  return [...tree];
}

/** Whether a process and its descendants are all waiting for something. Undefined where there is no /proc. */
export function isAsleep(root: number): boolean | undefined {
  if (!existsSync('/proc/self')) return undefined;
  return treeOf(root).every((pid) => !['R', 'D'].includes(statOf(pid)[0] ?? ''));
}

/** Undefined for a process that has ended. */
export function startTimeOf(pid: number): string | undefined {
  return entryOf(pid)?.startTime;
}

// These files give no size, so `readFileSync` would allocate afresh for each read, and limits read hundreds a second.
const page = Buffer.alloc(4096);

/** Empty if it cannot be read. */
export function procFile(folder: number | string, name: string): string {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(`/proc/${folder}/${name}`, 'r');
    let text = '';
    for (let size = readSync(descriptor, page); size > 0; size = readSync(descriptor, page))
      text += page.toString('latin1', 0, size);
    return text;
  } catch {
    return '';
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/** From field 3 on. proc(5): "pid (name) state parent group …", where the name may itself hold spaces and brackets. */
function statOf(pid: number): string[] {
  const stat = procFile(pid, 'stat');
  return stat.slice(stat.lastIndexOf(')') + 2).split(' ');
}

function entryOf(pid: number): ProcessEntry | undefined {
  // Field 22 is the start.
  const [state, parent, group, ...rest] = statOf(pid);
  if (!state || state === 'Z') return undefined;
  return { pid, parent: Number(parent), group: Number(group), startTime: rest[16] };
}

function hasMark(pid: number, mark: string): boolean {
  return procFile(pid, 'environ').includes(`${markVariable}=${mark}`);
}

function numbersIn(folder: string): number[] {
  try {
    return readdirSync(folder).map(Number).filter(Number.isInteger);
  } catch {
    return [];
  }
}

/** Identifies one process. An id alone does not, since ids are reused. */
export interface Identity {
  pid: number;
  /** Only on Linux. */
  startTime: string | undefined;
  /** Where `pid` has a meaning: machines and containers may share a folder. */
  realm: string;
  boot: string;
}

export function ownIdentity(): Identity {
  const { pid } = process;
  const boot = procFile('sys', 'kernel/random/boot_id').trim();
  return { pid, startTime: startTimeOf(pid), realm: realm(), boot };
}

/** For a process of this realm and boot. */
export function isAlive({ pid, startTime }: Identity): boolean {
  const found = startTimeOf(pid);
  if (found) return !startTime || found === startTime;
  try {
    process.kill(pid, 0);
    // On Linux, this is a killed process that nobody has waited for.
    return process.platform !== 'linux';
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}

function realm(): string {
  try {
    return `${hostname()} ${readlinkSync('/proc/self/ns/pid')}`;
  } catch {
    return hostname();
  }
}
