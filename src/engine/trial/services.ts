import { createHash } from 'node:crypto';
import type { State } from '../../core/change.ts';
import { codeOf, HarnessError, messageOf } from '../../core/errors.ts';
import { tellsOfNoRoom } from '../../core/paths.ts';
import { seededRandom } from '../../core/random.ts';
import type { Ability, AgentTurn, Breakage, Service } from '../../core/service.ts';
import type { Step } from '../../core/step.ts';
import { extended, type Scope } from '../../core/template.ts';
import { listed } from '../../core/text.ts';
import type { TrialProject } from '../../env/services/project.ts';
import type { StartContext, StartService, Traits } from '../../env/services/service-kind.ts';
import { Snapshots } from '../../gateway/snapshots.ts';
import type { PlannedTrial } from '../plan/trials.ts';
import type { Slot } from './slot.ts';

/** No connection to port 0 can succeed. */
const nowhere = 'http://127.0.0.1:0';

/** A service whose fixtures and scripts are loaded, and which each trial starts afresh. */
export interface PreparedService {
  name: string;
  traits: Traits;
  dependencies: string[];
  start: StartService;
}

/** The services that a trial must leave alone, as a replay leaves those that other people share. */
export interface ServiceRestrictions {
  /** It must not be reset, and no check may read it. */
  handsOff(service: string): boolean;
  /** Checks and other services are not given its address. */
  outOfReach(service: string): boolean;
}

const unrestricted: ServiceRestrictions = { handsOff: () => false, outOfReach: () => false };

/** The services of one trial. */
export class Services {
  /** What every program of the trial has in its environment. */
  readonly env: Record<string, string>;
  readonly project: TrialProject;
  /** In the order that they came up. */
  readonly running = new Map<string, Service>();
  /** How often a check has asked for a service that it may not read. */
  refusals = 0;
  readonly #prepared: readonly PreparedService[];
  readonly #restrictions: ServiceRestrictions;

  constructor(
    prepared: readonly PreparedService[],
    project: TrialProject,
    env: Record<string, string>,
    restrictions = unrestricted,
  ) {
    this.#prepared = prepared;
    this.project = project;
    this.env = env;
    this.#restrictions = restrictions;
  }

  /** Starts every service, each as soon as those it refers to are up. Call `stop` even if this rejects. */
  async start(
    { task, faultSchedule }: PlannedTrial,
    scope: Scope,
    slot: Slot,
    signal: AbortSignal,
    container?: StartContext['container'],
  ): Promise<void> {
    const starting = new Map<string, Promise<void>>();
    const launch = async ({ name, dependencies, start }: PreparedService): Promise<void> => {
      await Promise.all(this.#prepared.filter((other) => dependencies.includes(other.name)).map(once));
      const service = await start({
        scope: this.direct(scope),
        get dir() {
          return slot.folder('services', name);
        },
        project: this.project,
        fixtures: task.fixtures[name] ?? [],
        workspace: task.workspace,
        container,
        slot: slot.number,
        env: this.env,
        handsOff: this.#restrictions.handsOff(name),
        random: seededRandom('service', faultSchedule.seed, faultSchedule.task, faultSchedule.repeat, name),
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

  /** The scope with references to the services themselves. Those that are out of reach lead nowhere. */
  direct(scope: Scope): Scope {
    const own = [...this.running].flatMap(([name, service]) =>
      Object.entries(service.references).map(([key, value]) => [
        `${name}.${key}`,
        this.#restrictions.outOfReach(name) ? nowhere : value,
      ]),
    );
    return own.length > 0 ? extended(scope, Object.fromEntries(own)) : scope;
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
  withAbility(ability: Ability, name?: string): Service {
    const names = this.#prepared
      .filter((service) => service.traits.abilities.includes(ability))
      .map((service) => service.name);
    const [only, another] = names.filter((other) => other === (name ?? other));
    const service = only && !another ? this.running.get(only) : undefined;
    if (only && this.#restrictions.handsOff(only)) {
      this.refusals++;
      throw new HarnessError(`"${only}" is shared, and a replay does not put it back in the trial's state`);
    }
    if (service) return service;
    throw new HarnessError(
      another
        ? `say which service: ${listed(names, 'or')}`
        : `no service${name ? ` "${name}"` : ''} answers "${ability}"`,
    );
  }

  async breakages(steps: readonly Step[], turn: AgentTurn): Promise<Breakage[]> {
    const found: Breakage[] = [];
    for (const [name, service] of this.running) {
      const breakage = await service.breakage?.(
        steps.filter((step) => step.service === name),
        turn,
      );
      if (breakage) found.push({ ...breakage, reason: `service "${name}" ${breakage.reason}` });
    }
    return found;
  }

  /** Stops each service before those it depends on. The trial is graded by now, so a failure to stop changes nothing. */
  async stop(): Promise<void> {
    for (const service of [...this.running.values()].reverse()) await service.stop().catch(() => {});
    await this.project.close();
  }
}

/** What a service held when the agent began. */
interface InitialState {
  /** Names it in the run's folder. */
  hash: string;
  /** Its tables, if it is a database. */
  tables: string[] | undefined;
}

/** Reads each service's state once for all the trials that start from it. */
export class InitialStates {
  readonly #keep: (state: State) => string;
  readonly #known = new Map<string, Promise<InitialState>>();

  /** `keep` stores a state, and gives its hash. */
  constructor(keep: (state: State) => string) {
    this.#keep = keep;
  }

  /** By service. Also takes the changes made so far, which are the work of set-up and not of the agent. */
  async of(task: string, services: ReadonlyMap<string, Service>): Promise<Record<string, InitialState>> {
    const entries = await Promise.all(
      [...services].map(async ([name, service]) => {
        const state = await this.#one([task, name], service).catch((error: unknown) => {
          if (codeOf(error) && tellsOfNoRoom(error)) throw error;
          throw new HarnessError(`the first snapshot of "${name}" failed: ${messageOf(error)}`);
        });
        return state ? [[name, state] as const] : [];
      }),
    );
    return Object.fromEntries(entries.flat());
  }

  async #one(owner: readonly string[], service: Service): Promise<InitialState | undefined> {
    // Set-up may differ between trials of one task, as when a service stamps its rows with the time.
    const setUp = await service.changes?.();
    if (!service.state) return undefined;
    const origin = JSON.stringify([owner, setUp]);
    const key = setUp?.length ? createHash('sha256').update(origin).digest('base64') : origin;
    const known =
      this.#known.get(key) ??
      service.state().then((state) => ({
        hash: this.#keep(state),
        tables: (service.query ?? service.hasTables) && Object.keys(state),
      }));
    this.#known.set(key, known);
    // A reading that failed is no reason for later trials to fail.
    known.catch(() => this.#known.delete(key));
    return known;
  }
}
