import { getEventListeners } from 'node:events';
import { type BigIntStats, lstatSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Agent, ServedApp } from '../../agents/agent-kind.ts';
import { type AgentOptions, agentKindOf } from '../../agents/index.ts';
import { privateEnv } from '../../env/sandbox/command-line.ts';
import { removeTree } from '../../env/sandbox/remove-tree.ts';
import type { Supervisor } from '../../env/sandbox/supervisor.ts';
import { FolderWatch } from '../../env/services/file-content.ts';
import type { Traits } from '../../env/services/service-kind.ts';
import { Gateway } from '../../gateway/gateway.ts';
import type { Network } from '../../gateway/proxy/network.ts';

/** What the slots of one run share. */
export interface SlotOptions {
  /** The spec's folder. */
  dir: string;
  supervisor: Supervisor;
  network: Network;
  services: readonly { name: string; traits: Traits }[];
  /** Absolute paths of each agent's own code. */
  agentSources: ReadonlyMap<AgentOptions, readonly string[]>;
}

interface Stopper {
  run: AbortSignal;
  /** Aborts with the run's, or at `stop`. */
  signal: AbortSignal;
  stop(reason: string): void;
}

/**
 * A place where trials run, one after another. Its paths stay the same, and so do the ports of a module agent with
 * `isolate: false`, so those that the module captured when it was loaded are still right in the next trial.
 */
export class Slot {
  readonly gateway: Gateway;
  readonly number: number;
  /** The app of the trial under way. It stays connected to the gateway until `stopServing`. */
  serving: ServedApp | undefined;
  readonly #run: SlotOptions;
  readonly #dir: string;
  #root: Folder | undefined;
  #stopper: Stopper | undefined;
  readonly #envs = new Map<string, Readonly<Record<string, string>>>();
  readonly #agents = new Map<AgentOptions, Agent>();

  static async open(run: SlotOptions, number: number): Promise<Slot> {
    const served = run.services.flatMap(({ name, traits: { wire, standInKey } }) =>
      wire ? [{ name, wire, standInKey }] : [],
    );
    return new Slot(run, await Gateway.open(served, run.network), number);
  }

  private constructor(run: SlotOptions, gateway: Gateway, number: number) {
    this.#run = run;
    this.gateway = gateway;
    this.number = number;
    this.#dir = join(run.supervisor.scratch, `slot-${number}`);
  }

  /** A folder that lasts until `clear`. */
  folder(...path: string[]): string {
    this.#root ??= new Folder(this.#dir);
    return path.reduce((folder, name) => folder.child(name), this.#root).path;
  }

  /** The environment variables of a program whose own folder has this name. */
  env(name: string): Readonly<Record<string, string>> {
    for (const own of ['home', 'tmp']) this.folder(name, own);
    const env = this.#envs.get(name) ?? privateEnv(this.folder(name));
    this.#envs.set(name, env);
    return env;
  }

  /** For stopping one trial's agent. Making a signal is slow, so one that was never used serves the next trial too. */
  stopper(run: AbortSignal): Stopper {
    const last = this.#stopper;
    if (last?.run === run && !last.signal.aborted && getEventListeners(last.signal, 'abort').length === 0)
      return last;
    const own = new AbortController();
    this.#stopper = { run, signal: AbortSignal.any([run, own.signal]), stop: (reason) => own.abort(reason) };
    return this.#stopper;
  }

  clear(): void {
    if (!this.#root?.clear()) this.#root = undefined;
  }

  agent(options: AgentOptions): Agent {
    const { dir: specDir, supervisor, agentSources } = this.#run;
    const context = {
      specDir,
      slotDir: this.#dir,
      supervisor,
      gateway: this.gateway,
      sources: agentSources.get(options) ?? [],
    };
    const agent = this.#agents.get(options) ?? agentKindOf(options).create(options, context);
    this.#agents.set(options, agent);
    return agent;
  }

  async stopServing(): Promise<void> {
    if (!this.serving) return;
    await this.serving.stop();
    this.serving = undefined;
    this.gateway.disconnect();
  }

  async close(): Promise<void> {
    await Promise.all([...this.#agents.values()].map((agent) => agent.close()));
    await this.gateway.close();
  }
}

/**
 * A folder, and the empty ones that were made in it. Making and removing folders would be most of the cost of a
 * light trial, so they are emptied and kept for the next.
 */
export class Folder {
  readonly path: string;
  readonly #children = new Map<string, Folder>();
  readonly #identity: string;
  readonly #watch: FolderWatch;

  constructor(path: string) {
    mkdirSync(path, { recursive: true });
    this.path = path;
    this.#watch = new FolderWatch(path);
    this.#identity = identityOf(lstatSync(path, { bigint: true }));
  }

  child(name: string): Folder {
    const child = this.#children.get(name) ?? new Folder(join(this.path, name));
    this.#children.set(name, child);
    return child;
  }

  /** Removes whatever is not as it was made. False if that was this folder itself. */
  clear(): boolean {
    if (!this.#restore()) {
      removeTree(this.path);
      return false;
    }
    for (const [name, child] of this.#children) if (!child.clear()) this.#children.delete(name);
    return true;
  }

  /** Removes what was added to this folder, and says whether it is then as it was made. */
  #restore(): boolean {
    if (this.#watch.isUntouched()) return true;
    const stats = lstatSync(this.path, { bigint: true, throwIfNoEntry: false });
    if (!stats || identityOf(stats) !== this.#identity) return false;
    const added = (): string[] => readdirSync(this.path).filter((name) => !this.#children.has(name));
    for (const name of added()) removeTree(join(this.path, name));
    // A name that is not UTF-8 cannot be removed by its text.
    return added().length === 0;
  }
}

function identityOf({ ino, mode, uid, gid }: BigIntStats): string {
  return `${ino} ${mode} ${uid} ${gid}`;
}
