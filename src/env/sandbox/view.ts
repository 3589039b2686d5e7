import { readlinkSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { entryAt, isWithin, namesIn, realPath, upFrom } from '../../core/paths.ts';

export type Mount =
  /** The host's own, read-only. */
  | { type: 'shown' }
  /** The host's own, too large for a copy of the spec's folder. */
  | { type: 'bulk'; folder: boolean }
  /** The copy of the spec's folder. */
  | { type: 'own' }
  | { type: 'hidden' }
  | { type: 'link'; text: string };

/** The file system of a sandbox. Nothing is there but what is listed, and the nearest entry above a path decides. */
export type View = ReadonlyMap<string, Mount>;

function mountOver(view: View, path: string): Mount | undefined {
  return view.get(upFrom(path).find((step) => view.has(step)) ?? '');
}

export function isVisible(view: View, path: string): boolean {
  return (mountOver(view, path)?.type ?? 'hidden') !== 'hidden';
}

/** Without the entries that change nothing, each of which would cost a mount, and with parents first. */
export function simplified(view: View): View {
  const kept = new Map<string, Mount>();
  for (const [path, mount] of [...view].sort(([a], [b]) => a.length - b.length)) {
    const visible = isVisible(kept, path);
    // Within the copy, only what it lacks is ever listed as shown.
    const shown = !visible || mountOver(kept, path)?.type === 'own';
    const needed = { own: true, bulk: true, hidden: visible, shown, link: !visible };
    if (needed[mount.type]) kept.set(path, mount);
  }
  return kept;
}

/** bubblewrap's options for a simplified view. With `overlays`, bulky folders take private writes too. */
export function mountOptions(view: View, copy: string | undefined, overlays: boolean): string[] {
  return [...view].flatMap(([path, mount]) => {
    if (mount.type === 'link') return ['--symlink', mount.text, path];
    if (mount.type === 'own') return copy ? ['--bind', copy, path] : [];
    if (mount.type === 'bulk' && mount.folder && overlays)
      return ['--overlay-src', path, '--tmp-overlay', path];
    if (mount.type !== 'hidden') return ['--ro-bind-try', path, path];
    // A copy lacks it already. Elsewhere it is covered, for as long as there is something to cover.
    const entry = mountOver(view, dirname(path))?.type === 'own' ? undefined : entryAt(path);
    if (!entry || entry.isSymbolicLink()) return [];
    return entry.isDirectory() ? ['--tmpfs', path] : ['--ro-bind', '/dev/null', path];
  });
}

// Listed, since a read-only bind of / would leave the host's unix sockets within reach.
const systemFolders = [
  '/usr',
  '/bin',
  '/sbin',
  '/lib',
  '/lib32',
  '/lib64',
  '/libx32',
  '/etc',
  '/nix/store',
  '/sys/devices/system/cpu',
];

/** The system's programs, libraries and settings. */
export function systemView(): Map<string, Mount> {
  const view = new Map<string, Mount>();
  for (const path of systemFolders) {
    const entry = entryAt(path);
    if (entry)
      view.set(path, entry.isSymbolicLink() ? { type: 'link', text: readlinkSync(path) } : { type: 'shown' });
  }
  // Root needs no capability to read what it owns, such as /etc/shadow.
  if (process.getuid?.() === 0) for (const path of privateIn('/etc')) view.set(path, { type: 'hidden' });
  return view;
}

function privateIn(folder: string): string[] {
  return namesIn(folder).flatMap((name) => {
    const path = join(folder, name);
    const entry = entryAt(path);
    if (!entry || (entry.isFile() && entry.size === 0)) return [];
    if (!(entry.mode & 0o004)) return [path];
    return entry.isDirectory() ? privateIn(path) : [];
  });
}

interface HintContext {
  view: View;
  writable: readonly string[];
  cwd: string;
  specDir: string;
  isCheck: boolean;
}

const missingFile = /ENOENT|EACCES|no such file|not found|cannot (find|open)|can't open|permission denied/i;
const unknownHost =
  /\bENOTFOUND|EAI_AGAIN|ENETUNREACH|name resolution|not resolve host|UnknownHost|no such host|network is unreachable|dial tcp: lookup/i;
const refused = /ECONNREFUSED|connection refused|(failed to|couldn't) connect to/i;
const hostName =
  /(?:ENOTFOUND|EAI_AGAIN|resolve host:|UnknownHostException:|lookup|host=|ENETUNREACH) ?'?([\w-]+(?:\.[\w-]+)+)/;

/** Reads a failed program's log for something that the sandbox kept from it, and says how to allow that. */
export function hintFor(log: string, context: HintContext): string | undefined {
  const file = hiddenFileIn(log, context);
  if (file) {
    const near = relative(context.specDir, file);
    const written = JSON.stringify(near.startsWith('../../..') ? file : near || '.');
    return `The sandbox hides ${file}. To show it, add to the spec: sandbox: { read: [${written}] }`;
  }
  if (/EROFS|read-only file system/i.test(log))
    return 'The sandbox keeps that place read-only. Write to ${trial.dir}, or set: sandbox: off';
  if (!unknownHost.test(log) && !refused.test(log)) {
    return /ModuleNotFoundError/.test(log)
      ? "If that module lies outside the spec's folder, the sandbox hides it. To show it: sandbox: { read: [FOLDER] }"
      : undefined;
  }
  if (context.isCheck)
    return 'In the sandbox a check reaches only the services that its command refers to, as in ${NAME.url}.';
  return unknownHost.test(log)
    ? `The sandbox has no network but the gateway. To open a host, add to the spec: network: { allow: [${hostName.exec(log)?.[1] ?? 'HOST'}] }`
    : "The sandbox closes this machine's ports. To open one, make it a service: services: { NAME: { type: http, url: URL } }";
}

/** A path that a complaint mentions, which is there on the host and not in the sandbox. */
function hiddenFileIn(log: string, { view, writable, cwd }: HintContext): string | undefined {
  return log
    .split('\n')
    .filter((line) => missingFile.test(line))
    .flatMap((line) => [...line.split(/[\s'"`,:()]+/), ...line.split(/['"]/)])
    .filter((word) => word.includes('/') || /\.\w/.test(basename(word)))
    .flatMap((word) => ['', '.js'].flatMap((ending) => realPath(resolve(cwd, word + ending)) ?? []))
    .find(
      (path) =>
        !/^\/(dev\/|proc\/|tmp$|$)/.test(path) &&
        !isWithin(cwd, path) &&
        !isVisible(view, path) &&
        !writable.some((folder) => isWithin(path, folder)),
    );
}
