import type { Socket } from 'node:net';
import { basename, dirname, join } from 'node:path';
import { HarnessError, messageOf } from '../../core/errors.ts';
import { homes, isBroad, isWithin, realPath } from '../../core/paths.ts';
import type { Driver, Environment, EnvironmentSetup, Ports, Role } from '../environment.ts';
import {
  type Bubblewrap,
  type Network,
  openNetwork,
  portsOf,
  startSandboxed,
  trySandbox,
} from './bubblewrap.ts';
import type { Child } from './child.ts';
import { Dialler } from './dialler.ts';
import { bulkOf, FolderCopies, type FolderCopy, packedIn, survey } from './folder-copy.ts';
import { hostFiles } from './host-files.ts';
import { type BaseView, namedInSpecDir, searchPaths, viewFor } from './needs.ts';
import type { Launch, Supervisor } from './supervisor.ts';
import { hintFor, mountOptions, simplified, systemView, type View } from './view.ts';

interface Options extends Pick<BaseView, 'specDir' | 'hidden' | 'read'> {
  /** Whether all of the agent's programs in a trial share one copy of the spec's folder. Otherwise each gets its own. */
  agentKeepsCopy: boolean;
}

/** The copy of the spec's folder that the agent's programs share in one trial. */
interface AgentFolder {
  copy?: FolderCopy;
  /** What the sandbox has mounted in the copy. Each leaves an empty file behind, which is not the agent's. */
  mounted: Set<string>;
  /** Each settles when a program that may write to the copy has ended. */
  running: Promise<unknown>[];
}

interface Layout {
  base: BaseView;
  own: FolderCopies | undefined;
  overlays: boolean;
}

/**
 * Runs each of a trial's programs in a sandbox of its own. The slow work is done once for the run: a view of the file
 * system for each command, and a network for each gateway.
 */
export class BubblewrapDriver implements Driver {
  readonly confined = true;
  readonly #options: Options;
  readonly #tools: Bubblewrap;
  readonly #supervisor: Supervisor;
  readonly #views = new Map<string, View>();
  readonly #networks = new Map<Ports, Network>();
  readonly #diallers = new Map<Network, Dialler>();
  /** Those of each program that outlasts its trials. */
  readonly #mounts = new WeakMap<Child, string>();
  #layout: Promise<Layout> | undefined;

  constructor(options: Options, tools: Bubblewrap, supervisor: Supervisor) {
    this.#options = options;
    this.#tools = tools;
    this.#supervisor = supervisor;
    supervisor.onClose(async () => {
      await Promise.all([...this.#diallers.values()].map((dialler) => dialler.close()));
      for (const network of this.#networks.values()) network.close();
    });
  }

  start(setup: EnvironmentSetup): Environment {
    const folder: AgentFolder = { mounted: new Set(), running: [] };
    const { read, write, remove } = hostFiles(setup.dir);
    return {
      exec: (launch, role) =>
        this.#exec(
          launch,
          role,
          setup,
          role === 'agent' && this.#options.agentKeepsCopy ? folder : undefined,
        ),
      keep: this.#options.agentKeepsCopy
        ? async (launch, kept) => {
            const child = await this.#exec(launch, 'agent', setup, folder, { kept });
            return { child, cwd: launch.cwd, env: launch.env, confined: true };
          }
        : undefined,
      connect: (port) => this.#connect(setup.gateway, port),
      read,
      write,
      remove,
      agentCopy() {
        const { copy, mounted } = folder;
        return copy && { ...copy, changed: () => copy.changed().filter((path) => !mounted.has(path)) };
      },
      async stop() {
        await Promise.allSettled(folder.running);
        folder.copy?.giveBack();
      },
    };
  }

  async #exec(
    launch: Launch,
    role: Role,
    setup: EnvironmentSetup,
    folder?: AgentFolder,
    lasting?: { kept: Child | undefined },
  ): Promise<Child> {
    const writable = [setup.dir, ...setup.writable(role)];
    // Not before the first trial, so that files which services make as they are prepared are there.
    this.#layout ??= this.#layOut();
    const { base, own, overlays } = await this.#layout;
    const isCheck = role === 'check';
    const view = this.#viewFor(launch, base, isCheck);
    const copy = folder?.copy ?? copyOf(own, folder && setup.gateway);
    if (folder) folder.copy = copy;
    for (const [path, { type }] of view) if (type === 'shown' || type === 'link') folder?.mounted.add(path);
    const current = (path: string): string => setup.serviceFiles.current(path);
    const mounts = [
      ...mountOptions(view, copy?.at(base.realSpecDir), overlays),
      // A copy could be out of date, and a check must not judge by an earlier trial's file.
      ...(isCheck ? namedInSpecDir(launch, base, view, current) : []).flatMap((file) => [
        '--ro-bind-try',
        current(file),
        file,
      ]),
      ...writable.flatMap((dir) => ['--bind', dir, dir]),
    ];
    const kept = lasting?.kept;
    if (kept && this.#mounts.get(kept) === mounts.join('\0')) return kept;
    await kept?.kill();
    const hint = (log: string): string | undefined =>
      hintFor(log, { view, writable, cwd: launch.cwd, specDir: base.specDir, isCheck });
    const network = await (isCheck
      ? this.#open(portsOf(launch.addresses ?? []))
      : this.#networkOf(setup.gateway));
    const child = await startSandboxed(launch, { mounts, network, hint }, this.#tools, this.#supervisor);
    if (lasting) this.#mounts.set(child, mounts.join('\0'));
    else folder?.running.push(child.ended);
    void child.ended.then(() => {
      if (!folder) copy?.giveBack();
      if (isCheck) network?.close();
    });
    return child;
  }

  async #connect(gateway: Ports, port: number): Promise<Socket> {
    const network = await this.#networkOf(gateway);
    if (!network) throw new HarnessError('the sandbox has no network');
    const dialler = this.#diallers.get(network) ?? new Dialler(network, this.#supervisor);
    this.#diallers.set(network, dialler);
    return dialler.connect(port);
  }

  #viewFor(launch: Launch, base: BaseView, isCheck: boolean): View {
    const key = JSON.stringify([
      isCheck,
      launch.named,
      launch.cwd,
      searchPaths.map((name) => launch.env[name]),
    ]);
    const view = this.#views.get(key) ?? viewFor(launch, base, isCheck);
    this.#views.set(key, view);
    return view;
  }

  async #networkOf(gateway: Ports): Promise<Network | undefined> {
    const network = this.#networks.get(gateway) ?? (await this.#open(gateway));
    if (network) this.#networks.set(gateway, network);
    return network;
  }

  async #open(target: Ports): Promise<Network | undefined> {
    if (target.ports.length === 0) return undefined;
    return this.#supervisor.limiter.pass(() => openNetwork(target, this.#tools, this.#supervisor));
  }

  async #layOut(): Promise<Layout> {
    const { scratch } = this.#supervisor;
    const dir = realPath(this.#options.specDir) ?? this.#options.specDir;
    const hidden = [...this.#options.hidden, scratch]
      .flatMap((path) => [
        realPath(path) ?? path,
        join(realPath(dirname(path)) ?? dirname(path), basename(path)),
      ])
      .filter((path) => !isWithin(dir, path));
    // Of a home, or the like, a program sees only what its command names.
    const { top, withheld = [] } = isBroad(dir) ? {} : survey(dir, hidden);
    const own = top && new FolderCopies(top, scratch, bulkOf(top));

    const view = systemView();
    for (const path of [...homes().filter(isOwnHome), ...hidden, ...withheld])
      view.set(path, { type: 'hidden' });
    if (own) view.set(dir, { type: 'own' });
    for (const { path, stats } of own?.bulk.values() ?? [])
      view.set(path, { type: 'bulk', folder: stats.isDirectory() });
    const base = {
      specDir: this.#options.specDir,
      read: this.#options.read,
      realSpecDir: dir,
      view,
      hidden,
      scratch,
      packed: top ? packedIn(top) : [],
    };
    return { base, own, overlays: own?.bulk.size ? await this.#canOverlay(view, own, dir) : false };
  }

  /** That takes a recent bubblewrap, and a kernel and file system that allow it. */
  async #canOverlay(view: View, own: FolderCopies, dir: string): Promise<boolean> {
    const copy = copyOf(own);
    const mounts = mountOptions(simplified(view), copy?.at(dir), true);
    const failure = await trySandbox({ mounts }, this.#tools, this.#supervisor);
    copy?.giveBack();
    return !failure;
  }
}

/** A system account's home may be / or /usr/sbin. */
function isOwnHome(home: string): boolean {
  return !/^(\/|\/usr|(\/usr)?\/s?bin)$/.test(home);
}

function copyOf(own: FolderCopies | undefined, owner?: object): FolderCopy | undefined {
  try {
    return own?.take(owner);
  } catch (error) {
    throw new HarnessError(`the spec's folder could not be copied for the sandbox: ${messageOf(error)}`);
  }
}
