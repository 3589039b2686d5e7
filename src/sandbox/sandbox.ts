import type { Socket } from 'node:net';
import type { Child } from './child.ts';
import type { Launch, Supervisor } from './supervisor.ts';

/** What one trial's programs may reach. */
export interface Confines {
  /** Folders that they may read and write, at the same paths. */
  writable: readonly string[];
  /** Their only network: these ports on 127.0.0.1. A connection to one is handed to `adopt`. */
  gateway: { ports: readonly number[]; adopt(port: number, socket: Socket): void } | null;
}

/** Where the agent's programs, and those of checks, run. */
export interface Sandbox {
  /** Whether programs really are confined. */
  confined: boolean;
  /** What every report must say about it. */
  notes: string[];
  start(launch: Launch, confines: Confines): Promise<Child>;
}

export interface SandboxSettings {
  mode: 'auto' | 'off';
  specDir: string;
  /** Files and folders that no agent may see: the spec, its tasks, hidden tests, run folders. */
  hidden: readonly string[];
}

export async function openSandbox({ mode }: SandboxSettings, supervisor: Supervisor): Promise<Sandbox> {
  return {
    confined: false,
    notes: mode === 'auto' ? ['Agents ran as plain processes, with no sandbox.'] : [],
    start: async (launch) => supervisor.start(launch),
  };
}
