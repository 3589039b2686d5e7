import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { InputError, type Place } from '../../core/errors.ts';
import { realPath } from '../../core/paths.ts';
import { listed } from '../../core/text.ts';
import type { Child } from './child.ts';
import { Confinement, type Confines } from './confinement.ts';
import { isScript } from './installs.ts';
import { findBubblewrap } from './probe.ts';
import type { SandboxSetting } from './setting.ts';
import type { Launch, Supervisor } from './supervisor.ts';

/** Where the agent's programs, and those of checks, run. */
export interface Sandbox {
  /** Whether programs really are confined. */
  confined: boolean;
  /** What every report must say about it. */
  notes: string[];
  /** How to get one, where this machine has none. */
  remedy?: string;
  start(launch: Launch, confines: Confines): Promise<Child>;
}

export interface SandboxSettings {
  setting: SandboxSetting;
  /** Of the setting, for errors. */
  place: Place;
  specDir: string;
  /** Files and folders that no agent may see: the spec, its tasks, hidden tests, run folders. */
  hidden: readonly string[];
  /** The kinds of agent in the spec that no sandbox can hold, such as `url agents`. */
  unconfinable: readonly string[];
  /** Whether any agent or check would run in it. */
  needed: boolean;
}

export async function openSandbox(settings: SandboxSettings, supervisor: Supervisor): Promise<Sandbox> {
  const { setting, place, specDir, hidden, unconfinable, needed } = settings;
  const { mode, read } = typeof setting === 'string' ? { mode: setting, read: [] } : setting;
  const plain = (notes: string[]): Sandbox => ({
    confined: false,
    notes,
    async start(launch, { folder, serviceFiles }) {
      if (!folder) return supervisor.start(serviceFiles?.taken ? serviceFiles.moved(launch) : launch);
      // An agent's scripts move to its copy. Any other path that it is given is the user's own choice.
      const child = supervisor.start(folder.outside.moved(launch, isScript));
      folder.keepUntil(child.ended);
      return child;
    },
  });
  if (mode === 'off') return plain([]);

  const paths = { specDir, hidden, read: read.map((path) => located(path, settings)) };
  const free = listed([...new Set(unconfinable)]);
  if (free && mode === 'required')
    throw new InputError(
      `the sandbox is required, but ${free} are never sandboxed. Use another kind of agent, or "sandbox: auto".`,
      place,
    );
  const notes = free ? [`There is no sandbox for ${free}.`] : [];
  if (!needed) return plain(notes);

  const found = await findBubblewrap(supervisor);
  if (found.usable) {
    const confinement = new Confinement(paths, found.tools, supervisor);
    return { confined: true, notes, start: (launch, confines) => confinement.start(launch, confines) };
  }
  if (mode === 'required')
    throw new InputError(`the sandbox is required, but ${found.reason}. ${found.remedy}`, place);
  const note = `Agents and checks ran as plain processes, with no sandbox: ${found.reason}. ${found.remedy}`;
  return { ...plain([...notes, note]), remedy: found.remedy };
}

function located(written: string, { specDir, place }: SandboxSettings): string {
  const path = resolve(specDir, written.replace(/^~(?=\/|$)/, homedir));
  const real = realPath(path);
  if (!real)
    throw new InputError(
      `there is no "${written}" for the sandbox to show (looked for ${path}). Paths start from the spec's folder.`,
      place,
    );
  if (/^\/($|(proc|dev)(\/|$))/.test(real))
    throw new InputError(
      `the sandbox cannot show "${written}". Name a narrower folder, or use "sandbox: off".`,
      place,
    );
  return path;
}
