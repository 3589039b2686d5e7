import { procFile, treeOf } from '../../core/processes.ts';

const unitBytes: Record<string, number> = { KB: 2 ** 10, MB: 2 ** 20, GB: 2 ** 30 };
export const sizeForm = /^(\d+(?:\.\d+)?) ?(KB|MB|GB)$/;

/** The keys of an agent's `limits` that bear on its processes. */
export interface Limits {
  memory?: string;
  processes?: number;
  output?: string;
}

export const defaultLimits = { memory: '4GB', processes: 512, output: '16MB', traffic: '256MB' };

/** Reads a size that has passed the schema. */
export function bytes(size: string): number {
  const [, amount, unit] = sizeForm.exec(size) ?? [];
  return Number(amount) * (unitBytes[unit ?? ''] ?? Number.NaN);
}

/** `went over limits.memory (4GB)`, to follow the program's name. */
export function wentOver(name: keyof Limits, limits: Limits): string {
  return `went over limits.${name} (${limits[name] ?? defaultLimits[name]})`;
}

/**
 * The limit that a process and its descendants are over just now. The first `ours` of them are the sandbox's own.
 * Measured, since an rlimit counts reserved address space, which V8, Go and the JVM take by the gigabyte, and would
 * end a program without saying why; and a cgroup is not an ordinary user's to make.
 */
export function limitPassed(pid: number, ours: number, limits: Limits): keyof Limits | undefined {
  const tree = treeOf(pid).slice(ours);
  if (tree.length > (limits.processes ?? defaultLimits.processes)) return 'processes';
  const most = bytes(limits.memory ?? defaultLimits.memory);
  const total = (measure: (pid: number) => number): number =>
    tree.reduce((sum, member) => sum + measure(member), 0);
  // The first is cheap, but counts a page once for each fork that shares it.
  return total(resident) > most && total(proportional) > most ? 'memory' : undefined;
}

function resident(pid: number): number {
  return sumOf(procFile(pid, 'status'), /^Rss(?:Anon|Shmem):\s*(\d+)/gm);
}

function proportional(pid: number): number {
  return sumOf(procFile(pid, 'smaps_rollup'), /^Pss_(?:Anon|Shmem):\s*(\d+)/gm) || resident(pid);
}

function sumOf(text: string, kilobytes: RegExp): number {
  return [...text.matchAll(kilobytes)].reduce((sum, [, amount]) => sum + Number(amount) * 1024, 0);
}
