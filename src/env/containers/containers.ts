import { HarnessError } from '../../core/errors.ts';
import type { Supervisor } from '../sandbox/supervisor.ts';
import { Engine } from './engine.ts';
import { Guest } from './guest.ts';
import { type Image, Images } from './images.ts';
import { runtimeDir } from './protocol.ts';
import { guestCommand, installRuntime, type Runtime } from './runtime.ts';

const opened = new WeakMap<Supervisor, Promise<Containers>>();

/** What an image sets, or a client hands on from this machine, and the guest must not get. */
const cleared = [
  'NODE_OPTIONS',
  'LD_PRELOAD',
  ...['HTTP', 'HTTPS', 'FTP', 'ALL'].flatMap((kind) => [`${kind}_PROXY`, `${kind.toLowerCase()}_proxy`]),
];
const asGuest = [
  '--interactive',
  '--user',
  '0',
  '--workdir',
  '/',
  ...cleared.flatMap((name) => ['--env', `${name}=`]),
];

/** The engine as one run uses it, for its trials and for its services. */
export class Containers {
  readonly engine: Engine;
  readonly images: Images;
  readonly #removals = new Set<Promise<unknown>>();
  #runtime: Promise<Runtime> | undefined;

  /** It rejects, with the next step, if no engine answers. */
  static of(supervisor: Supervisor): Promise<Containers> {
    const containers =
      opened.get(supervisor) ??
      Engine.find(supervisor).then((found) => {
        if (found instanceof Engine) return new Containers(found, supervisor);
        throw new HarnessError(`containers need Docker or Podman, but ${found.reason}. ${found.remedy}`);
      });
    opened.set(supervisor, containers);
    return containers;
  }

  private constructor(engine: Engine, supervisor: Supervisor) {
    this.engine = engine;
    this.images = new Images(engine, supervisor.scratch);
    supervisor.onClose(async () => void (await Promise.all(this.#removals)));
  }

  /** Any image will do. */
  runtime(image: Image): Promise<Runtime> {
    this.#runtime ??= installRuntime(this.engine, this.images, image);
    return this.#runtime;
  }

  /** A new container with no network, whose first process is the guest. It is removed when the guest ends. */
  async start(image: Image, options: readonly string[] = []): Promise<{ name: string; guest: Guest }> {
    const { engine } = this;
    const { volume } = await this.runtime(image);
    const [program = '', ...args] = guestCommand;
    const name = engine.newName('trial');
    const client = engine.start(
      [
        ...['run', '--rm', '--name', name, '--label', engine.label, '--network', 'none', ...asGuest],
        ...['--log-driver', 'none', '--no-healthcheck', '--volume', `${volume}:${runtimeDir}:ro`, ...options],
        ...['--entrypoint', program, image.id, ...args],
      ],
      { rawStdout: true },
    );
    return { name, guest: await Guest.connect(client) };
  }

  /** A guest in a running container that has the runtime's volume. */
  enter(container: string): Promise<Guest> {
    return Guest.connect(
      this.engine.start(['exec', ...asGuest, container, ...guestCommand], { rawStdout: true }),
    );
  }

  /** For a removal that the next trial need not wait for. The run's end does. */
  later(removal: Promise<unknown>): void {
    const settled: Promise<unknown> = removal.catch(() => {}).then(() => this.#removals.delete(settled));
    this.#removals.add(settled);
  }
}
