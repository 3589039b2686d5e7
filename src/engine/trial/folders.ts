import { type BigIntStats, lstatSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { removeTree } from '../../env/sandbox/remove-tree.ts';
import { type Stamp, stampOf, untouched } from '../../env/services/file-content.ts';

/**
 * A folder, and the empty ones that were made in it. Making and removing folders would be most of the cost of a
 * light trial, so they are emptied and kept for the next.
 */
export class Folder {
  readonly path: string;
  readonly #children = new Map<string, Folder>();
  readonly #identity: string;
  #stamp: Stamp | undefined;

  constructor(path: string) {
    mkdirSync(path, { recursive: true });
    this.path = path;
    this.#identity = identityOf(lstatSync(path, { bigint: true }));
  }

  child(name: string): Folder {
    const child = this.#children.get(name) ?? new Folder(join(this.path, name));
    this.#children.set(name, child);
    return child;
  }

  /** Removes whatever is not as it was made. False if that was this folder itself. */
  clear(): boolean {
    if (!this.#restore()) {
      removeTree(this.path);
      return false;
    }
    for (const [name, child] of this.#children) if (!child.clear()) this.#children.delete(name);
    return true;
  }

  /** Removes what was added to this folder, and says whether it is then as it was made. */
  #restore(): boolean {
    const stats = lstatSync(this.path, { bigint: true, throwIfNoEntry: false });
    if (!stats || identityOf(stats) !== this.#identity) return false;
    const [earlier, now] = [this.#stamp, stampOf(stats)];
    this.#stamp = now;
    if (untouched(earlier, now)) return true;
    const added = (): string[] => readdirSync(this.path).filter((name) => !this.#children.has(name));
    for (const name of added()) removeTree(join(this.path, name));
    // A name that is not UTF-8 cannot be removed by its text.
    return added().length === 0;
  }
}

function identityOf({ ino, mode, uid, gid }: BigIntStats): string {
  return `${ino} ${mode} ${uid} ${gid}`;
}
