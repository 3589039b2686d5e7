import { readFileSync } from 'node:fs';
import { delimiter, dirname, join, relative, resolve } from 'node:path';
import type { State } from '../../core/change.ts';
import { HarnessError, messageOf } from '../../core/errors.ts';
import { mapValues } from '../../core/json.ts';
import { packageDir } from '../../core/package.ts';
import { entryAt, isWithin, realPath } from '../../core/paths.ts';
import type { Container, EnvironmentSetup, Files, Role, WatchedFiles } from '../environment.ts';
import { portsOf } from '../sandbox/bubblewrap.ts';
import type { Child } from '../sandbox/child.ts';
import { mergeEnvironments } from '../sandbox/command-line.ts';
import { isWithheld } from '../sandbox/folder-copy.ts';
import type { Launch } from '../sandbox/supervisor.ts';
import type { Containers } from './containers.ts';
import { itemsOf, textItem } from './copies.ts';
import type { Guest } from './guest.ts';
import { copyOut, guestFiles, watchFiles } from './guest-files.ts';
import type { Image } from './images.ts';
import type { ContainerOptions } from './options.ts';
import type { Requests } from './protocol.ts';
import { startInside } from './remote-child.ts';
import { nodeInside, packageInside } from './runtime.ts';
import type { SharedFolder } from './shared-folder.ts';

/** What the containers of one run share. */
export interface ContainerRun {
  containers: Containers;
  specFolder: SharedFolder;
  /** Those of `sandbox.read`. */
  readable: readonly SharedFolder[];
  hidden: readonly string[];
  /** The files that trials start with, by their image and workspace. */
  firstStates: Map<string, State>;
  /** Starts a container, with the kernel's limits if it has any. */
  start(image: Image, limits: Pick<ContainerOptions, 'memory' | 'cpus'>): Promise<Guest>;
}

const usualPath = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';
const dist = join(packageDir, 'dist');

/** One trial's container. It starts when it is first needed, since some controls read only the answer. */
export class TrialContainer implements Container {
  readonly dir: string;
  readonly refusedHosts: string[] = [];
  readonly files: Files;
  readonly #run: ContainerRun;
  readonly #image: Image;
  readonly #options: ContainerOptions;
  readonly #setup: EnvironmentSetup;
  #started: Promise<{ guest: Guest } & Requests['setUp'][1]> | undefined;
  #gatewayOpen: Promise<unknown> | undefined;
  #hostsOpen: Promise<unknown> | undefined;
  /** For whom each folder was last copied in. */
  readonly #copied = new Map<SharedFolder, Role>();
  #shellUsed = false;

  constructor(run: ContainerRun, image: Image, options: ContainerOptions, setup: EnvironmentSetup) {
    this.#run = run;
    this.#image = image;
    this.#options = options;
    this.#setup = setup;
    this.dir =
      options.workdir ?? (resolve('/', image.workdir) === '/' ? '/workspace' : resolve('/', image.workdir));
    this.files = guestFiles(() => this.guest());
  }

  async guest(): Promise<Guest> {
    return (await this.#start()).guest;
  }

  async watch(origin: string, ignore: readonly string[] = []): Promise<WatchedFiles> {
    const guest = await this.guest();
    const { specFolder, readable, firstStates } = this.#run;
    await guest.put(itemsOf(this.#setup.dir, this.dir));
    const except = [dirname(dirname(this.#setup.dir)), specFolder.path, ...readable.map(({ path }) => path)];
    const key = JSON.stringify([this.#image.id, this.dir, origin]);
    const watched = await watchFiles(guest, { ignore, except }, firstStates.get(key));
    firstStates.set(key, watched.state());
    return watched;
  }

  async copyOut(folder: string): Promise<void> {
    await copyOut(await this.guest(), this.dir, folder);
  }

  async exec(launch: Launch, role: Role | 'shell'): Promise<Child> {
    const guest = await this.guest();
    const isCheck = role === 'check';
    this.#shellUsed ||= role === 'shell';
    if (!isCheck) this.#gatewayOpen ??= guest.listen(this.#setup.gateway);
    await this.#gatewayOpen;
    await this.#bringFiles(guest, launch, isCheck ? role : 'agent');
    const { checkProxy } = this.#setup;
    const hosts = isCheck && (launch.proxied || checkProxy?.allowsAny) ? checkProxy : undefined;
    if (hosts)
      this.#hostsOpen ??= guest.listen(
        hosts.serve({ dial: (port) => guest.dial(port), onRefused: (host) => this.refusedHosts.push(host) }),
      );
    await this.#hostsOpen;
    const closePorts = await guest.listen(portsOf(launch.addresses ?? []));
    const { program, args, cwd, terminal, ipc, keepStdout, keepLeftovers, limits } = launch;
    const detaches = role === 'shell' || (role === 'agent' && this.#options.keepProcesses && keepLeftovers);
    const child = await startInside(
      guest,
      {
        program: program === process.execPath ? nodeInside : program,
        args: args.map(movedInside),
        env:
          role === 'agent'
            ? mapValues(launch.env, movedInside)
            : await this.variables({ ...hosts?.env, ...launch.env }),
        ...{ cwd, terminal, ipc, keepStdout, keepLeftovers, limits, detaches },
      },
      (log) => this.#hint(launch, log),
    );
    void child.ended.then(closePorts);
    return child;
  }

  async agentEnded(): Promise<string[]> {
    const { guest, limited } = await this.#start();
    const { keepProcesses, ...options } = this.#options;
    const killed = keepProcesses ? 0 : await guest.ask('sweep', null);
    const unheld = (['memory', 'cpus'] as const).filter((key) => options[key] !== undefined && !limited[key]);
    return [
      ...(killed > 0 && this.#shellUsed
        ? [
            'The agent left processes running in the container, which were killed before the checks. To keep them, set "keepProcesses: true" in "sandbox".',
          ]
        : []),
      ...unheld.map(
        (key) =>
          `The engine has no cgroup for "sandbox.${key}" here, so the kernel did not hold the container to it.`,
      ),
    ];
  }

  /** Its ports are closed at once. Its removal takes longer, and is not waited for. */
  async stop(): Promise<void> {
    const started = await this.#started?.catch(() => undefined);
    if (started) this.#run.containers.later(started.guest.close());
  }

  #start(): Promise<{ guest: Guest } & Requests['setUp'][1]> {
    const { memory = this.#setup.agent?.memory, cpus, user = this.#image.user } = this.#options;
    this.#started ??= this.#run.start(this.#image, { memory, cpus }).then(async (guest) => {
      const found = await guest.ask('setUp', { user, dir: this.dir }).catch(async (error: unknown) => {
        await guest.close();
        throw new HarnessError(`the container could not be set up: ${messageOf(error)}`);
      });
      return { ...found, guest };
    });
    return this.#started;
  }

  /** The files of this machine that a program refers to go to the same paths in the container. */
  async #bringFiles(guest: Guest, launch: Launch, role: Role): Promise<void> {
    const { containers, specFolder, readable, hidden } = this.#run;
    const texts = [launch.program, ...launch.args, ...(launch.named ?? []), ...Object.values(launch.env)].map(
      movedInside,
    );
    const mentions = (path: string): boolean => texts.some((text) => text.includes(path));
    // Where the two have one path, what is meant is the image's folder.
    const usesSpec =
      (mentions(specFolder.path) && !isWithin(this.dir, specFolder.path)) || this.#copied.has(specFolder);
    for (const folder of [...(usesSpec ? [specFolder] : []), ...readable]) {
      // A check gets a new copy, since the agent may have changed its own. The agent must not find a check's.
      if (this.#copied.get(folder) !== role)
        await folder.copyTo(guest, await containers.runtime(this.#image));
      this.#copied.set(folder, role);
    }
    const named = usesSpec ? (launch.named ?? []).filter((word) => isWithin(word, specFolder.path)) : [];
    for (const path of named.map((word) => resolve(word))) {
      const isFile = entryAt(realPath(path) ?? path)?.isFile();
      const isHidden = hidden.some((each) => isWithin(path, each)) || isWithheld(path, hidden);
      // What lies in a large folder is there already, behind a link, and cannot be written.
      if (role === 'check' ? isFile || isHidden : isFile && !isHidden && !(await this.files.read(path)))
        await guest
          .put(itemsOf(this.#setup.serviceFiles.current(path), path))
          .catch(async (error: unknown) => {
            if (!(await this.files.read(path))) throw error;
          });
    }
    for (const folder of this.#setup.writable(role).filter(mentions)) {
      const items = [...itemsOf(folder, folder)];
      // The list of MCP servers names Node and the shim.
      await guest.put(
        items.map((item) =>
          item.path === join(folder, 'mcp.json') && item.type === 'file'
            ? textItem(item.path, movedInside(readFileSync(item.path, 'utf8')))
            : item,
        ),
      );
    }
  }

  /** The image's own path, home and locale take the place of this machine's. */
  async variables(given: Launch['env']): Promise<Record<string, string>> {
    const { home } = await this.#start();
    const slotDir = dirname(this.#setup.dir);
    const isThisMachines = ([name, value]: [string, string]): boolean =>
      /^(HOME|TMPDIR)$/.test(name)
        ? isWithin(value, slotDir)
        : /^(PATH|LANG|LC_)/.test(name) && value === process.env[name];
    const own = mapValues(
      Object.fromEntries(Object.entries(given).filter((pair) => !isThisMachines(pair))),
      movedInside,
    );
    const base: Record<string, string> = {
      PATH: usualPath,
      HOME: home,
      ...this.#image.env,
      ...this.#options.env,
    };
    const PYTHONPATH = [own.PYTHONPATH, base.PYTHONPATH].filter(Boolean).join(delimiter);
    return mergeEnvironments(base, own, PYTHONPATH ? { PYTHONPATH } : {});
  }

  #hint({ program, named = [] }: Launch, log: string): string | undefined {
    const specDir = this.#run.specFolder.path;
    if (!/ENOENT|not found|no such file|can(no|')t (open|find)/i.test(log)) return undefined;
    const file = named.find(
      (word) =>
        /^[\w.]/.test(word) &&
        log.includes(word.replace(/^\.\//, '')) &&
        entryAt(resolve(specDir, word))?.isFile(),
    );
    if (file)
      return `In a container, a program starts in ${this.dir}. For the file beside the spec, write \${spec.dir}/${relative(specDir, resolve(specDir, file))}.`;
    return log.includes(`spawn ${program} ENOENT`)
      ? `The image has no ${program}. Add it to the image, or give the agent "runs: outside" and a service of type "shell".`
      : undefined;
  }
}

/** With Seatrial's own files, and the Node that runs its MCP shim, where a container has them. */
function movedInside(text: string): string {
  const moved = text.replaceAll(dist, `${packageInside}/dist`);
  return moved === process.execPath
    ? nodeInside
    : moved.replaceAll(JSON.stringify(process.execPath), JSON.stringify(nodeInside));
}
