import type { Socket } from 'node:net';
import type { Change, State } from '../core/change.ts';
import type { Values } from '../core/trial.ts';
import type { ContainerOptions } from './containers/options.ts';
import type { Child } from './sandbox/child.ts';
import type { FolderCopy } from './sandbox/folder-copy.ts';
import type { TrialCopy } from './sandbox/mirror.ts';
import type { Launch } from './sandbox/supervisor.ts';

/**
 * Where one trial's programs run and its files lie. A driver starts one for each trial. The agent, `command` and `file`
 * checks, and attacks all go through it, so they work the same with any driver.
 */
export interface Environment extends Files {
  /** Starts a program. An agent reaches the gateway, and a check reaches the services that its command names. */
  exec(launch: Launch, role: Role): Promise<Child>;
  /**
   * As `exec` for the agent, but the program may outlast the trial, if it is at rest by the end. A later trial of the
   * slot hands it back as `kept`. It is then used again if it can see that trial's files, and is replaced otherwise.
   */
  keep?(launch: Launch, kept: Child | undefined): Promise<Kept>;
  /** Connects to a port on which one of the agent's programs listens. It rejects if none does. */
  connect(port: number): Promise<Socket>;
  /** The copy of the spec's folder that the agent worked in, if it had one. No service or check sees it. */
  agentCopy(): FolderCopy | undefined;
  /** Set if the trial has a container. Its checks then run there, and its files lie there. */
  container?: Container;
  /** Set with `container`. Starts one for a check alone, which gets copies of these files and folders from the trial's. */
  checkContainer?(options: ContainerOptions, paths: readonly string[]): Promise<CheckContainer>;
  /** Waits for the agent's programs to end, and frees what the trial held. */
  stop(): Promise<void>;
}

/** A program that outlasts its trials, with the folder and the variables that it would be started with in this one. */
export interface Kept extends Pick<Launch, 'cwd' | 'env'> {
  child: Child;
  confined: boolean;
}

/** A container that the agent has never been in. Its image may be built from files that are hidden from the agent. */
export interface CheckContainer extends Pick<Container, 'dir' | 'refusedHosts'> {
  files: Files;
  start(launch: Launch): Promise<Child>;
  stop(): Promise<void>;
}

/** What a trial's container adds to its environment. */
export interface Container {
  /** `${trial.dir}`, which is then no folder of this machine. */
  dir: string;
  /** A host for each connection that the checks' proxy has refused so far. */
  refusedHosts: readonly string[];
  /** Copies in what the workspace put in `EnvironmentSetup.dir`, and starts to track changes. `origin` names the workspace. */
  watch(origin: string, ignore?: readonly string[]): Promise<WatchedFiles>;
  /** The variables of an agent that runs in it, given those that it would have on this machine. */
  variables(env: Launch['env']): Promise<Record<string, string>>;
  /** Copies the watched files to an empty folder of this machine. */
  copyOut(folder: string): Promise<void>;
  /** Starts a command of the shell tool. What it leaves running goes on until the agent ends. */
  exec(launch: Launch, role: 'shell'): Promise<Child>;
  /** Ends what the agent left running, unless the spec keeps it. Gives sentences for the trial's warnings. */
  agentEnded(): Promise<string[]>;
}

export interface WatchedFiles {
  changes(): Promise<Change[]>;
  state(): State;
}

export type Role = 'agent' | 'check';

/** A trial's files. Paths are absolute, as the trial's programs see them. */
export interface Files {
  /** Undefined if nothing is at the path. */
  read(path: string): Promise<FileEntry | undefined>;
  /**
   * Writes within `${trial.dir}`, or anywhere in a container, and never through a link, which could lead to the user's own files. Content is
   * refused if a link is in the way, and counts as unread once written. A copy of a file or folder of this machine
   * replaces whatever is in the way.
   */
  write(path: string, source: { content: Buffer | string } | { copyOf: string }): Promise<void>;
  /** Removes a file within `${trial.dir}`, if it is there. Refused if a link is in the way. */
  remove(path: string): Promise<void>;
}

export interface FileEntry {
  type: 'file' | 'folder' | 'broken-link' | 'other';
  /** Whether the path is within `${trial.dir}`, but a link leads out of it. */
  leadsOutside: boolean;
  /** Whether a program has read the file since `write` gave it its content. False where that cannot be told. */
  wasRead: boolean;
  /** Its permissions, as for `chmod`. */
  mode: number;
  /** Of a file. */
  content(): Promise<Buffer>;
  /** Of a folder: the paths of all that is under it, from the folder. */
  list(): Promise<string[]>;
}

/** One way to run trials: as plain processes, in bubblewrap or in containers. It is made once for a run. */
export interface Driver {
  /** Whether programs run in a sandbox. */
  confined: boolean;
  start(setup: EnvironmentSetup): Environment | Promise<Environment>;
}

/** What one trial's programs may reach. */
export interface EnvironmentSetup {
  /** `${trial.dir}`, unless the trial has a container. */
  dir: string;
  /** The task's own container, and its variables. */
  task?: { sandbox?: ContainerOptions; values: Values };
  /** Whether the agent stays out of the container, and its `limits.memory`. */
  agent?: { outside?: boolean; memory?: string };
  /** The other folders that a program may read and write, at the same paths. */
  writable(role: Role): string[];
  /** The agent's only network. */
  gateway: Ports;
  checkProxy?: CheckProxy;
  /** Where the services' writes to the spec's folder went, which checks must see. */
  serviceFiles: TrialCopy;
}

/** For a check in a container: a proxy to the hosts of `network.allow`, and the variables that lead to it. */
export interface CheckProxy extends Pick<Launch, 'env'> {
  allowsAny: boolean;
  /** `dial` connects to a port of the container. A refused host is spelt as `network.allow` would name it. */
  serve(container: { dial(port: number): Promise<Socket>; onRefused(host: string): void }): Ports;
}

/** Ports on 127.0.0.1. A connection to one is handed to `adopt`. */
export interface Ports {
  ports: readonly number[];
  adopt(port: number, socket: Socket): void;
}
