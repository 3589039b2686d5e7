import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { HarnessError, InputError, type Place } from '../../core/errors.ts';
import { realPath } from '../../core/paths.ts';
import { listed } from '../../core/text.ts';
import type { Driver } from '../environment.ts';
import { findBubblewrap } from './bubblewrap.ts';
import { BubblewrapDriver } from './bubblewrap-driver.ts';
import type { Mirror } from './mirror.ts';
import { processDriver } from './process-driver.ts';
import type { SandboxSetting } from './setting.ts';
import type { Supervisor } from './supervisor.ts';

/** The driver that a run uses. */
export interface ChosenDriver extends Driver {
  /** What every report must say about the choice. */
  notes: string[];
  /** How to get a sandbox, where this machine has none. */
  remedy?: string;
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
  /** `only` if every task has a container, and every agent that a sandbox can hold runs in it. */
  containers: 'none' | 'some' | 'only';
  /** Gives the agent its copy of the spec's folder. Undefined where it works in the folder itself, as for a debugger. */
  mirror: Mirror | undefined;
}

/** Picks containers for the tasks that have an image, and this machine for the rest. */
export async function chooseDriver(settings: SandboxSettings, supervisor: Supervisor): Promise<ChosenDriver> {
  const { setting, place, specDir, hidden, containers } = settings;
  if (containers === 'none') return localDriver(settings, supervisor);
  const local = await localDriver(
    { ...settings, needed: settings.needed && containers !== 'only' },
    supervisor,
  );
  const read = typeof setting === 'string' ? [] : setting.read.map((path) => located(path, settings));
  const { containerDriver } = await import('../containers/container-driver.ts');
  const { start } = await containerDriver({ setting, specDir, hidden, read }, local, supervisor).catch(
    (error: unknown) =>
      Promise.reject(error instanceof HarnessError ? new InputError(error.message, place) : error),
  );
  return {
    start,
    confined: containers === 'only' || local.confined,
    notes: local.notes,
    remedy: local.remedy,
  };
}

/** Bubblewrap where the spec and this machine allow it, and plain processes otherwise. */
async function localDriver(settings: SandboxSettings, supervisor: Supervisor): Promise<ChosenDriver> {
  const { setting, place, specDir, hidden, unconfinable, needed, mirror } = settings;
  const { mode, read } = typeof setting === 'string' ? { mode: setting, read: [] } : setting;
  const plain = (notes: string[]): ChosenDriver => ({ ...processDriver(supervisor, mirror), notes });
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
    const driver = new BubblewrapDriver(
      { ...paths, agentKeepsCopy: mirror !== undefined },
      found.tools,
      supervisor,
    );
    return Object.assign(driver, { notes });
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
