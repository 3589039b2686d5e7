// Files go into a container as copies, since an engine in a virtual machine may see none of this machine's folders.

import { createReadStream, lstatSync, readdirSync, readlinkSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { Engine } from './engine.ts';
import type { Placed } from './protocol.ts';

/** Something to put at `path` in a container. */
export type Item = Placed & ({ source: string; size: number } | { content: string | Buffer });

interface Options {
  /** Copy what each link leads to. The link at the top is always followed. */
  follow?: boolean;
  skip?(source: string): boolean;
}

/** A file or folder of this machine, parents first. */
export function* itemsOf(source: string, path: string, options: Options = {}, isTop = true): Generator<Item> {
  const stats = (isTop || options.follow ? statSync : lstatSync)(source, { throwIfNoEntry: false });
  if (!stats || options.skip?.(source)) return;
  const item = { source, path, size: stats.size, mode: stats.mode & 0o777, mtimeMs: stats.mtimeMs };
  if (stats.isSymbolicLink()) yield { ...item, type: 'symlink', target: readlinkSync(source) };
  else if (stats.isFile()) yield { ...item, type: 'file' };
  else if (stats.isDirectory()) {
    yield { ...item, type: 'directory' };
    for (const name of readdirSync(source))
      yield* itemsOf(join(source, name), join(path, name), options, false);
  }
}

export function textItem(path: string, content: string): Item {
  return { path, content, type: 'file', mode: 0o755, mtimeMs: Date.now() };
}

/** Through the engine, so the container need not be running. Paths start from `folder`, and everyone may read each. */
export async function copyInto(
  engine: Engine,
  container: string,
  folder: string,
  items: Iterable<Item>,
): Promise<void> {
  const archive = (await import('tar-stream')).pack();
  const fill = async (): Promise<void> => {
    for (const item of items) {
      const { path, type, mode, mtimeMs, target } = item;
      const shared = (mode & 0o100 ? 0o555 : 0o444) | mode;
      const header = {
        name: path.replace(/^\//, ''),
        type,
        mode: shared,
        mtime: new Date(mtimeMs),
        linkname: target,
      };
      if ('content' in item) archive.entry(header, item.content);
      else if (type !== 'file') archive.entry(header, '');
      else
        await pipeline(
          createReadStream(item.source, { highWaterMark: 1 << 20 }),
          archive.entry({ ...header, size: item.size }),
        );
    }
    archive.finalize();
  };
  const copied = engine.run(['cp', '-', `${container}:${folder}`], { input: Readable.from(archive) });
  fill().catch((error: Error) => archive.destroy(error));
  await copied;
}
