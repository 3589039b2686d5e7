import { dirname } from 'node:path';
import { entryAt, upFrom } from '../../core/paths.ts';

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
