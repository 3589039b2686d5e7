import { join, relative } from 'node:path';
import { HarnessError } from '../../core/errors.ts';
import { isBroad, realPath } from '../../core/paths.ts';
import { bulkOf, survey } from '../sandbox/folder-copy.ts';
import { itemsOf } from './copies.ts';
import type { Guest } from './guest.ts';
import { runtimeDir } from './protocol.ts';
import type { Runtime } from './runtime.ts';

/**
 * A folder of this machine, at the same path in a container and without what is hidden. It goes to the run's volume
 * once. Each container gets a copy of its own from there, with links to the large and the installed parts.
 */
export class SharedFolder {
  static #count = 0;
  readonly path: string;
  readonly #hidden: readonly string[];
  readonly #name = `folders/${++SharedFolder.#count}`;
  #sent: Promise<string[] | undefined> | undefined;

  constructor(path: string, hidden: readonly string[]) {
    this.path = path;
    this.#hidden = hidden;
  }

  /** It replaces an earlier copy. False for a home or the like, which is never copied whole. */
  async copyTo(guest: Guest, runtime: Runtime): Promise<boolean> {
    this.#sent ??= this.#send(runtime);
    const linked = await this.#sent;
    if (!linked) return false;
    await guest
      .ask('mirror', { from: join(runtimeDir, this.#name), to: this.path, linked })
      .catch((error: Error) => {
        throw new HarnessError(
          `${this.path} cannot be copied to the same path in the container: ${error.message}. Move it to another folder.`,
        );
      });
    return true;
  }

  async #send(runtime: Runtime): Promise<string[] | undefined> {
    const real = realPath(this.path) ?? this.path;
    if (isBroad(real)) return undefined;
    const { top, withheld } = survey(
      real,
      this.#hidden.map((path) => realPath(path) ?? path),
    );
    const left = new Set(withheld);
    await runtime.add(itemsOf(real, this.#name, { skip: (path) => left.has(path) }));
    return top ? [...bulkOf(top).keys()].map((path) => relative(real, path)) : [];
  }
}
