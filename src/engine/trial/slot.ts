import { join } from 'node:path';
import type { Agent } from '../../agents/agent-kind.ts';
import { type AgentOptions, agentKindOf } from '../../agents/index.ts';
import { privateEnvironment } from '../../env/sandbox/environment.ts';
import { Gateway } from '../../gateway/gateway.ts';
import { Folder } from './folders.ts';
import type { RunContext } from './run-context.ts';

/**
 * A place where trials run, one after another. Its paths stay the same, and so do the ports of a module agent with
 * `isolate: false`, so those that the module captured when it was loaded are still right in the next trial.
 */
export class Slot {
  readonly gateway: Gateway;
  readonly number: number;
  readonly #run: RunContext;
  readonly #dir: string;
  #root: Folder | undefined;
  readonly #environments = new Map<string, Readonly<Record<string, string>>>();
  readonly #agents = new Map<AgentOptions, Agent>();

  static async open(run: RunContext, number: number): Promise<Slot> {
    const served = run.services.flatMap(({ name, traits: { wire, standInKey } }) =>
      wire ? [{ name, wire, standInKey }] : [],
    );
    return new Slot(run, await Gateway.open(served, run.network), number);
  }

  private constructor(run: RunContext, gateway: Gateway, number: number) {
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

  /** The private environment of a program whose own folder has this name. */
  environment(name: string): Readonly<Record<string, string>> {
    for (const own of ['home', 'tmp']) this.folder(name, own);
    const environment = this.#environments.get(name) ?? privateEnvironment(this.folder(name));
    this.#environments.set(name, environment);
    return environment;
  }

  clear(): void {
    if (!this.#root?.clear()) this.#root = undefined;
  }

  agent(options: AgentOptions): Agent {
    const { dir: specDir, supervisor, agentSources } = this.#run;
    const context = { specDir, supervisor, gateway: this.gateway, sources: agentSources.get(options) ?? [] };
    const agent = this.#agents.get(options) ?? agentKindOf(options).create(options, context);
    this.#agents.set(options, agent);
    return agent;
  }

  async close(): Promise<void> {
    await Promise.all([...this.#agents.values()].map((agent) => agent.close()));
    await this.gateway.close();
  }
}
