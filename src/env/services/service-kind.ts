import type { z } from 'zod';
import type { Random } from '../../core/random.ts';
import type { FileUse } from '../../core/schemas.ts';
import type { Ability, Service } from '../../core/service.ts';
import type { Scope } from '../../core/template.ts';
import type { Container } from '../environment.ts';
import type { Child } from '../sandbox/child.ts';
import type { Launch, Supervisor } from '../sandbox/supervisor.ts';
import type { Project, TrialProject } from './project.ts';
import type { WorkspaceOptions } from './workspace/options.ts';

/** What can be said of a service from its options alone. */
export interface Traits {
  /** The names after the dot in `${NAME.url}`. */
  references: string[];
  abilities: Ability[];
  /** How the agent reaches it through the gateway. Without one it is a file, which the agent may change directly. */
  wire?: 'http' | 'tcp';
  files: FileUse[];
  /** Sentences that every report must carry. */
  notes?: string[];
  /** Variables set for the agent, as templates. The agent's own `env` wins over them. */
  agentEnv?: Record<string, string>;
  /** Files written for the agent, as templates, each by the variable that gets its path. */
  agentFiles?: Record<string, string>;
  /** What the agent holds in place of a real key that the service adds. The gateway then takes no stranger's call. */
  standInKey?: string;
  /** Templates whose values must never be written down. */
  secrets?: string[];
  /** Tasks may bring `fixtures` for it. Gives the file that a fixture names, if it names one. */
  fixtureFile?(fixture: string): string | undefined;
  /** It holds data that matters, so no fault may cause a write to be repeated. */
  precious?: boolean;
  /** It was already running, and outlives the trial. */
  shared?: boolean;
  /** Only one trial at a time can use it. */
  takesTurns?: boolean;
  /** Calls to it may cost money. */
  metered?: boolean;
}

export interface PrepareContext {
  name: string;
  specDir: string;
  /** A folder of this service's own, for the whole run. */
  dir: string;
  supervisor: Supervisor;
  project: Project;
  /** Queues work for the end of the run, such as stopping a server that all trials use. The last queued goes first. */
  defer(teardown: () => Promise<void>): void;
}

export interface StartContext {
  /** References here lead to the other services themselves, not to the gateway. */
  scope: Scope;
  /** A folder of this service's own, empty at the start of the trial. */
  dir: string;
  project: TrialProject;
  /** The task's own fixtures for this service. */
  fixtures: readonly string[];
  /** The task's own workspace, if it has one. */
  workspace?: WorkspaceOptions;
  /** Set if the trial has a container. */
  container?: TrialContainerAccess;
  /** The number of the slot that the trial runs in. No two trials use one slot at once. */
  slot: number;
  /** What every program of the trial gets in its environment, beside `privateEnv`: the spec's clock. */
  env: Record<string, string>;
  /** True in a replay, which must leave a shared service as it is. */
  handsOff?: boolean;
  random: Random;
  signal: AbortSignal;
}

/** The trial's container, as the workspace and the shell tool use it. */
export interface TrialContainerAccess extends Pick<Container, 'dir' | 'watch'> {
  /** The folder of this machine that `watch` copies in. */
  staging: string;
  /** Starts a command there for the agent, with the gateway as its network. */
  start(launch: Pick<Launch, 'program' | 'args' | 'keepStdout' | 'keepLeftovers' | 'limits'>): Promise<Child>;
}

export type StartService = (trial: StartContext) => Promise<Service>;

export interface ServiceKind<Options extends { type: string } = { type: string }> {
  type: Options['type'];
  options: z.ZodObject & z.ZodType<Options>;
  traits(options: Options, name: string): Traits;
  /** Every route that it has, such as `POST /refunds/{id}`, if a file lists them. */
  routes?(options: Options, specDir: string): Promise<string[] | undefined>;
  /** Does the work that is the same for every trial. A rejection means that the spec or one of its files is wrong. */
  prepare(options: Options, run: PrepareContext): Promise<StartService>;
}
