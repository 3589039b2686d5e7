import { basename, dirname, join } from 'node:path';
import { HarnessError, messageOf } from '../../core/errors.ts';
import { homes, isBroad, isWithin, realPath } from '../../core/paths.ts';
import { type Bubblewrap, startConfined } from './bubblewrap.ts';
import type { Child } from './child.ts';
import { hintFor } from './hint.ts';
import type { AgentFolder, TrialCopy } from './mirror.ts';
import { type Ground, namedInSpecDir, searchPaths, viewFor } from './needs.ts';
import { type Doors, doorsTo, type Network, openNetwork } from './network.ts';
import { bulkOf, type FolderCopy, OwnFolder } from './own-folder.ts';
import { tryEnclosure } from './probe.ts';
import type { Launch, Supervisor } from './supervisor.ts';
import { packedIn, survey } from './survey.ts';
import { systemView } from './system.ts';
import { mountOptions, simplified, type View } from './view.ts';

/** What one trial's programs may reach. */
export interface Confines {
  /** Folders that they may read and write, at the same paths. */
  writable: readonly string[];
  /** An agent's only network. Null for a check. */
  gateway: Doors | null;
  /** For an agent: where its writes to the spec's folder go. */
  folder?: AgentFolder;
  /** For a check: where the services' writes to it went. */
  serviceFiles?: TrialCopy;
}

type Paths = Pick<Ground, 'specDir' | 'hidden' | 'read'>;

interface Layout {
  ground: Ground;
  own: OwnFolder | undefined;
  overlays: boolean;
}

/** The sandboxes of one run. What is dear is done once: a view for each command, a network for each gateway. */
export class Confinement {
  readonly #paths: Paths;
  readonly #tools: Bubblewrap;
  readonly #supervisor: Supervisor;
  readonly #views = new Map<string, View>();
  readonly #networks = new Map<Doors, Network>();
  #layout: Promise<Layout> | undefined;

  constructor(paths: Paths, tools: Bubblewrap, supervisor: Supervisor) {
    this.#paths = paths;
    this.#tools = tools;
    this.#supervisor = supervisor;
    supervisor.onClose(async () => {
      for (const network of this.#networks.values()) network.close();
    });
  }

  async start(launch: Launch, { writable, gateway, folder, serviceFiles }: Confines): Promise<Child> {
    // Not before the first trial, so that files which services make as they are prepared are there.
    this.#layout ??= this.#layOut();
    const { ground, own, overlays } = await this.#layout;
    const isCheck = gateway === null;
    const view = this.#viewFor(launch, ground, isCheck);
    const copy = folder?.inside ?? copyOf(own);
    if (folder) folder.inside = copy;
    for (const [path, { type }] of view) if (type === 'shown' || type === 'link') folder?.mounted.add(path);
    const current = (path: string): string => serviceFiles?.current(path) ?? path;
    const mounts = [
      ...mountOptions(view, copy?.at(ground.realSpecDir), overlays),
      // A copy could be out of date, and a check must not judge by an earlier trial's file.
      ...(isCheck ? namedInSpecDir(launch, ground, view, current) : []).flatMap((file) => [
        '--ro-bind-try',
        current(file),
        file,
      ]),
      ...writable.flatMap((dir) => ['--bind', dir, dir]),
    ];
    const hint = (log: string): string | undefined =>
      hintFor(log, { view, writable, cwd: launch.cwd, specDir: ground.specDir, isCheck });
    const network = await (gateway ? this.#networkOf(gateway) : this.#open(doorsTo(launch.addresses ?? [])));
    const child = await startConfined(launch, { mounts, network, hint }, this.#tools, this.#supervisor);
    folder?.keepUntil(child.ended);
    void child.ended.then(() => {
      if (!folder) copy?.giveBack();
      if (isCheck) network?.close();
    });
    return child;
  }

  #viewFor(launch: Launch, ground: Ground, isCheck: boolean): View {
    const key = JSON.stringify([
      isCheck,
      launch.named,
      launch.cwd,
      searchPaths.map((name) => launch.env[name]),
    ]);
    const view = this.#views.get(key) ?? viewFor(launch, ground, isCheck);
    this.#views.set(key, view);
    return view;
  }

  async #networkOf(gateway: Doors): Promise<Network | undefined> {
    const network = this.#networks.get(gateway) ?? (await this.#open(gateway));
    if (network) this.#networks.set(gateway, network);
    return network;
  }

  async #open(doors: Doors): Promise<Network | undefined> {
    if (doors.ports.length === 0) return undefined;
    return this.#supervisor.ramp.pass(() => openNetwork(doors, this.#tools, this.#supervisor));
  }

  async #layOut(): Promise<Layout> {
    const { scratch } = this.#supervisor;
    const dir = realPath(this.#paths.specDir) ?? this.#paths.specDir;
    const hidden = [...this.#paths.hidden, scratch]
      .flatMap((path) => [
        realPath(path) ?? path,
        join(realPath(dirname(path)) ?? dirname(path), basename(path)),
      ])
      .filter((path) => !isWithin(dir, path));
    // Of a home, or the like, a program sees only what its command names.
    const { top, withheld = [] } = isBroad(dir) ? {} : survey(dir, hidden);
    const own = top && new OwnFolder(top, scratch, bulkOf(top));

    const view = systemView();
    for (const path of [...homes().filter(isOwnHome), ...hidden, ...withheld])
      view.set(path, { type: 'hidden' });
    if (own) view.set(dir, { type: 'own' });
    for (const { path, stats } of own?.bulk.values() ?? [])
      view.set(path, { type: 'bulk', folder: stats.isDirectory() });
    const ground = {
      ...this.#paths,
      realSpecDir: dir,
      view,
      hidden,
      scratch,
      packed: top ? packedIn(top) : [],
    };
    return { ground, own, overlays: own?.bulk.size ? await this.#canOverlay(view, own, dir) : false };
  }

  /** That takes a recent bubblewrap, and a kernel and file system that allow it. */
  async #canOverlay(view: View, own: OwnFolder, dir: string): Promise<boolean> {
    const copy = copyOf(own);
    const mounts = mountOptions(simplified(view), copy?.at(dir), true);
    const failure = await tryEnclosure({ mounts }, this.#tools, this.#supervisor);
    copy?.giveBack();
    return !failure;
  }
}

/** A system account's home may be / or /usr/sbin. */
function isOwnHome(home: string): boolean {
  return !/^(\/|\/usr|(\/usr)?\/s?bin)$/.test(home);
}

function copyOf(own: OwnFolder | undefined): FolderCopy | undefined {
  try {
    return own?.take();
  } catch (error) {
    throw new HarnessError(`the spec's folder could not be copied for the sandbox: ${messageOf(error)}`);
  }
}
