import { HarnessError, messageOf } from '../../core/errors.ts';
import { seededRandom } from '../../core/random.ts';
import { shortestSecret } from '../../core/secrets.ts';
import type { Ability, AgentTurn, Breakage, Service } from '../../core/service.ts';
import type { Step } from '../../core/step.ts';
import { extended, type Scope } from '../../core/template.ts';
import { listed } from '../../core/text.ts';
import { AgentFolder } from '../../env/sandbox/mirror.ts';
import type { TrialProject } from '../../env/services/project.ts';
import { ReplayState as Tape } from '../../gateway/replay/replay-state.ts';
import type { ReplayMode } from '../../gateway/replay/replayer.ts';
import { Snapshots } from '../../gateway/traffic.ts';
import { secretsOf } from '../../spec/secrets.ts';
import { inputText } from '../plan/input.ts';
import type { PlannedTrial } from '../plan/trials.ts';
import { replayModesOf } from './replay-modes.ts';
import type { PreparedService, RunContext } from './run-context.ts';
import type { Slot } from './slot.ts';
import { watchInPlace } from './stray-files.ts';

/** No connection to port 0 can succeed. */
const nowhere = 'http://127.0.0.1:0';

/** The services of one trial. */
export class Services {
  /** What every program of the trial has in its environment. */
  readonly env: Record<string, string>;
  readonly #prepared: readonly PreparedService[];
  /** In the order that they came up. */
  readonly running = new Map<string, Service>();
  /** The record that this trial replays, if it does. */
  tape: Tape | undefined;
  /** How often a check has asked for a service that a replay leaves alone. */
  refusals = 0;
  readonly agentFolder: AgentFolder;
  /** Set once the services start. */
  project: TrialProject | undefined;
  /** For an agent that works in the real folder: the changes there that its rules cannot judge. */
  writtenInPlace: (() => string[]) | undefined;
  readonly #run: RunContext;
  #replayModes = new Map<string, ReplayMode>();

  constructor(run: RunContext, env: Record<string, string>) {
    this.env = env;
    this.agentFolder = new AgentFolder(run.project.mirror);
    this.#run = run;
    this.#prepared = run.services;
  }

  /** Starts every service, each as soon as those it refers to are up. Call `stop` even if this rejects. */
  async start(planned: PlannedTrial, scope: Scope, slot: Slot, signal: AbortSignal): Promise<void> {
    const { task, weather, recorded } = planned;
    if (recorded) {
      const { redact, spec } = this.#run;
      // The record has one mark for all, and a named secret is the likeliest to be behind it.
      const named = Object.values(this.#run.secrets);
      const secrets =
        named.length > 0 ? named : secretsOf(spec).filter(({ length }) => length < shortestSecret);
      this.tape = new Tape(recorded, { input: inputText(planned), redact, secrets });
      this.#replayModes = replayModesOf(this.#prepared, recorded);
    }
    const project = this.#run.project.open((name) => slot.folder('modules', name));
    this.project = project;
    this.writtenInPlace = watchInPlace(planned, this.#run, scope);
    const starting = new Map<string, Promise<void>>();
    const launch = async ({ name, dependencies, start }: PreparedService): Promise<void> => {
      await Promise.all(this.#prepared.filter((other) => dependencies.includes(other.name)).map(once));
      const service = await start({
        scope: this.direct(scope),
        get dir() {
          return slot.folder('services', name);
        },
        project,
        fixtures: task.fixtures[name] ?? [],
        workspace: task.workspace,
        slot: slot.number,
        env: this.env,
        handsOff: this.replayMode(name) === 'shared',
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

  replayMode(name: string): ReplayMode {
    return this.#replayModes.get(name) ?? 'own';
  }

  /** The scope with references to the services themselves. Those that a replay must leave alone lead nowhere. */
  direct(scope: Scope): Scope {
    const own = [...this.running].flatMap(([name, service]) =>
      Object.entries(service.references).map(([key, value]) => [
        `${name}.${key}`,
        this.outOfReach(name) ? nowhere : value,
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
  able(ability: Ability, name?: string): Service {
    const names = this.#prepared
      .filter((service) => service.traits.abilities.includes(ability))
      .map((service) => service.name);
    const [only, another] = names.filter((other) => other === (name ?? other));
    const service = only && !another ? this.running.get(only) : undefined;
    if (only && this.replayMode(only) === 'shared') {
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
    const stranded = this.tape?.stranded;
    if (stranded) return [{ reason: stranded, survivable: false }];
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
    this.project?.close();
    void this.agentFolder.giveBack();
  }

  /** True for a service that this trial's checks and other services must not contact. */
  outOfReach(name: string): boolean {
    const replayMode = this.replayMode(name);
    return replayMode === 'shared' || (replayMode === 'model' && this.tape?.recorded.liveFrom === null);
  }
}
