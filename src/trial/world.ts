import { HarnessError, messageOf } from '../core/errors.ts';
import { seededRandom } from '../core/random.ts';
import type { Ability, AgentTurn, Breakage, Service } from '../core/service.ts';
import type { Step } from '../core/step.ts';
import type { Scope } from '../core/template.ts';
import { listed } from '../core/text.ts';
import { Snapshots } from '../gateway/snapshots.ts';
import type { PlannedTrial } from '../plan/trials.ts';
import type { Slot } from './slot.ts';
import type { PreparedService, Stage } from './stage.ts';

/** The services of one trial. */
export class World {
  /** What every program of the trial has in its environment. */
  readonly env: Record<string, string>;
  readonly #prepared: readonly PreparedService[];
  /** In the order that they came up. */
  readonly running = new Map<string, Service>();

  constructor({ services }: Stage, env: Record<string, string>) {
    this.env = env;
    this.#prepared = services;
  }

  /** Starts every service, each as soon as those it refers to are up. Call `stop` even if this rejects. */
  async start({ task, weather }: PlannedTrial, scope: Scope, slot: Slot, signal: AbortSignal): Promise<void> {
    const starting = new Map<string, Promise<void>>();
    const launch = async ({ name, dependencies, start }: PreparedService): Promise<void> => {
      await Promise.all(this.#prepared.filter((other) => dependencies.includes(other.name)).map(once));
      const service = await start({
        scope: this.direct(scope),
        dir: slot.folder('services', name),
        fixtures: task.fixtures[name] ?? [],
        workspace: task.workspace,
        slot: slot.number,
        env: this.env,
        random: seededRandom('service', weather.seed, weather.task, weather.repeat, name),
        signal,
      }).catch((error: unknown) => {
        throw new HarnessError(`service "${name}" did not start: ${messageOf(error)}`);
      });
      this.running.set(name, service);
    };
    const once = (service: PreparedService): Promise<void> => {
      const started = starting.get(service.name) ?? launch(service);
      starting.set(service.name, started);
      return started;
    };
    // All must settle first, or one that is still starting would never be stopped.
    const failure = (await Promise.allSettled(this.#prepared.map(once))).find(
      (result) => result.status === 'rejected',
    );
    if (failure) throw failure.reason;
  }

  /** The scope with references to the services themselves. */
  direct({ values, references }: Scope): Scope {
    const own = [...this.running].flatMap(([name, service]) =>
      Object.entries(service.references).map(([key, value]) => [`${name}.${key}`, value]),
    );
    return { values, references: { ...references, ...Object.fromEntries(own) } };
  }

  snapshots(): Snapshots {
    return new Snapshots(
      this.#prepared.flatMap(({ name, traits }) => {
        const service = this.running.get(name);
        return service ? [{ name, service, exposed: !traits.wire }] : [];
      }),
    );
  }

  /** The folders of services that are files, which the agent must be able to open. */
  exposedFolders(slot: Slot): string[] {
    return this.#prepared
      .filter(({ traits }) => !traits.wire)
      .map(({ name }) => slot.folder('services', name));
  }

  /** The named service, or else the only one with the ability. */
  able(ability: Ability, name?: string): Service {
    const names = this.#prepared
      .filter((service) => service.traits.abilities.includes(ability))
      .map((service) => service.name);
    const [only, another] = names.filter((other) => other === (name ?? other));
    const service = only && !another ? this.running.get(only) : undefined;
    if (service) return service;
    throw new HarnessError(
      another
        ? `say which service: ${listed(names, 'or')}`
        : `no service${name ? ` "${name}"` : ''} answers "${ability}"`,
    );
  }

  breakages(steps: readonly Step[], turn: AgentTurn): Breakage[] {
    return [...this.running].flatMap(([name, service]) => {
      const breakage = service.breakage?.(
        steps.filter((step) => step.service === name),
        turn,
      );
      return breakage ? [{ ...breakage, reason: `service "${name}" ${breakage.reason}` }] : [];
    });
  }

  /** Stops each service before those it depends on. The trial is graded by now, so a failure to stop changes nothing. */
  async stop(): Promise<void> {
    for (const service of [...this.running.values()].reverse()) await service.stop().catch(() => {});
  }
}
