import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { HarnessError, messageOf } from '../../../core/errors.ts';
import { pause } from '../../../core/time.ts';
import { copyInto } from '../../containers/copies.ts';
import type { Engine } from '../../containers/engine.ts';
import { type Image, variablesIn } from '../../containers/images.ts';
import { removeLabelled } from '../../containers/leftovers.ts';
import type { StartContext } from '../service-kind.ts';
import { type ComposeProject, filesFor, isolated } from './compose-file.ts';

/** A compose file, with the image of each service found or built. */
export interface Plan {
  project: ComposeProject;
  images: Record<string, Image>;
}

interface Inspected {
  Id: string;
  State: { Status: string; ExitCode: number; Health?: { Status: string } | null };
  Config: { Env: string[] | null; Cmd: string[] | null; Labels: Record<string, string> };
}

export function serviceOf({ Config }: Inspected): string {
  return Config.Labels['com.docker.compose.service'] ?? '';
}

const stackLabel = 'seatrial.stack';
const healthPollMs = 250;

/** One trial's containers, networks and volumes. */
export class Stack {
  /** Resolves once every container has started, and is healthy if it has a way to say so. */
  readonly up: Promise<Inspected[]>;
  readonly #engine: Engine;
  readonly #name: string;
  #ids: string[] = [];
  #members = 0;
  #looking: Promise<Inspected[]> | undefined;

  constructor(engine: Engine, prepared: Plan, runtime: string, trial: StartContext, deadline: number) {
    this.#engine = engine;
    this.#name = engine.newName('stack');
    this.up = this.#start(prepared, runtime, trial, deadline);
  }

  /** Gives the way to leave. The last to leave removes it all. */
  join(): () => Promise<void> {
    this.#members++;
    return async () => {
      if (--this.#members === 0)
        await removeLabelled(`${stackLabel}=${this.#name}`, (args) => this.#engine.run(args));
    };
  }

  /** A container that has done its work and exited 0, as one that seeds a database does, has not died. */
  async death(containers?: Inspected[]): Promise<string | undefined> {
    const dead = (containers ?? (await this.#look())).find(
      ({ State }) => /exited|dead|stopped/.test(State.Status) && State.ExitCode !== 0,
    );
    return (
      dead &&
      `lost its container "${serviceOf(dead)}", which exited with code ${dead.State.ExitCode}\n${await this.log(dead)}`.trim()
    );
  }

  async log({ Id }: Inspected): Promise<string> {
    const child = this.#engine.start(['logs', '--tail', '20', Id]);
    await child.ended;
    return child.takeStderr();
  }

  async #start(
    { project, images }: Plan,
    runtime: string,
    { dir, signal }: StartContext,
    deadline: number,
  ): Promise<Inspected[]> {
    const engine = this.#engine;
    const labels = variablesIn([engine.label, `${stackLabel}=${this.#name}`]);
    const file = join(dir, 'compose.json');
    const ids = Object.fromEntries(Object.entries(images).map(([name, { id }]) => [name, id]));
    writeFileSync(file, JSON.stringify(isolated(project, ids, labels, runtime)), { mode: 0o600 });
    const compose = (...args: string[]): Promise<string> =>
      engine.run(['compose', '--project-name', this.#name, '--file', file, '--progress', 'quiet', ...args], {
        ms: Math.max(1, deadline - performance.now()),
        signal,
      });

    await compose('create').catch((error: unknown) => {
      if (!/connect.*podman\.sock/.test(messageOf(error))) throw error;
      throw new HarnessError(
        `Compose needs Podman's service. Start it with "systemctl --user start podman.socket", or "podman system service --time 0".\n${messageOf(error)}`,
      );
    });
    this.#ids = (
      await engine.run(['ps', '--all', '--quiet', '--filter', `label=${stackLabel}=${this.#name}`])
    ).split(/\s+/);
    for (const container of await this.#look()) {
      const items = filesFor(project.services[serviceOf(container)] ?? {}, project);
      if (items.length > 0) await copyInto(engine, container.Id, '/', items);
    }
    const failure = await compose('up', '--detach', '--no-recreate').then(() => undefined, messageOf);
    for (;;) {
      const containers = await this.#look();
      const death = await this.death(containers);
      if (death) throw new HarnessError(`it ${death}`);
      const ailing = containers.find(
        ({ State }) =>
          State.Status === 'running' && /^(starting|unhealthy)$/.test(State.Health?.Status ?? ''),
      );
      const isOver = failure !== undefined || signal.aborted || performance.now() > deadline;
      if (ailing && isOver)
        throw new HarnessError(
          `its container "${serviceOf(ailing)}" did not become healthy\n${await this.log(ailing)}`.trim(),
        );
      if (failure) throw new HarnessError(failure);
      if (!ailing) return containers;
      await pause(healthPollMs);
    }
  }

  /** Services that ask at the same time share one answer. */
  #look(): Promise<Inspected[]> {
    this.#looking ??= this.#engine
      .run(['container', 'inspect', ...this.#ids])
      .then((text) => JSON.parse(text) as Inspected[])
      .finally(() => {
        this.#looking = undefined;
      });
    return this.#looking;
  }
}
