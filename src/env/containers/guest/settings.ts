import { lchownSync, mkdirSync, readFileSync } from 'node:fs';
import { isWithin, orNothing, upFrom } from '../../../core/paths.ts';
import type { Handlers } from './handlers.ts';

/** Who runs the container's programs, and where. The guest itself is root. */
export const settings = { dir: '/', uid: 0, gid: 0 };

export const setUp: Handlers['setUp'] = ({ user, dir }) => {
  const [name, group] = (user || '0').split(':');
  const account = entryOf('/etc/passwd', name);
  const uid = Number(account?.[2] ?? name);
  const gid = Number(group ? (entryOf('/etc/group', group)?.[2] ?? group) : (account?.[3] ?? 0));
  if (Number.isNaN(uid + gid)) throw new Error(`the image has no user "${user}"`);
  Object.assign(settings, { dir, uid, gid });
  makeFolder(dir);
  const memory = cgroupFile('memory.max', 'memory/memory.limit_in_bytes');
  return {
    home: account?.[5] || (uid === 0 ? '/root' : '/'),
    // With no limit, a file says "max", -1, or a number near 2^63.
    limited: {
      memory: /^\d{1,15}$/.test(memory),
      cpus: /^\d/.test(cgroupFile('cpu.max', 'cpu/cpu.cfs_quota_us')),
    },
  };
};

/** The folders that this makes belong to the container's user. */
export function makeFolder(path: string): void {
  const first = mkdirSync(path, { recursive: true });
  for (const made of upFrom(path).filter((step) => first && isWithin(step, first))) giveToUser(made);
}

export function giveToUser(path: string): void {
  if (settings.uid !== 0) lchownSync(path, settings.uid, settings.gid);
}

/** How many processes the kernel has killed for going over the container's memory. */
export function memoryKills(): number {
  return Number(/oom_kill (\d+)/.exec(cgroupFile('memory.events', 'memory/memory.oom_control'))?.[1] ?? 0);
}

/** By its name in version 2 of cgroups, and in version 1. */
function cgroupFile(...names: [string, string]): string {
  return names.map((name) => textOf(`/sys/fs/cgroup/${name}`)).find(Boolean) ?? '';
}

/** The fields of the line with this name or number. */
function entryOf(file: string, key: string | undefined): string[] | undefined {
  const entries = textOf(file)
    .split('\n')
    .map((line) => line.split(':'));
  return entries.find(([name, , id]) => name === key || id === key);
}

function textOf(file: string): string {
  return orNothing(() => readFileSync(file, 'utf8').trim()) ?? '';
}
