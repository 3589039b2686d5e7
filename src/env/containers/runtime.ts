// What Seatrial brings into every container of a run, in one volume: Node with its own libraries, the guest, and the
// hooks. So an image needs no Node, no Python and no shell.

import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { HarnessError, messageOf } from '../../core/errors.ts';
import { packageDir } from '../../core/package.ts';
import { copyInto, type Item, itemsOf, textItem } from './copies.ts';
import type { Engine } from './engine.ts';
import type { Image, Images } from './images.ts';
import { runtimeDir } from './protocol.ts';

const defaultNodeImage = 'docker.io/library/node:22-slim';
const libraries = `${runtimeDir}/lib`;
/** The loader is started by name, since the image's own may be another or missing. No word of this says "node", for `pkill`. */
const node = [`${libraries}/ld.so`, '--library-path', libraries, `${libraries}/seatrial`];

export const packageInside = `${runtimeDir}/package`;
/** Starts the volume's Node. It needs /bin/sh. */
export const nodeInside = `${runtimeDir}/node`;
export const guestCommand = [...node, `${packageInside}/dist/env/containers/guest.cjs`];

export interface Runtime {
  volume: string;
  /** Paths start from the volume's top. Containers that already run see the files too. */
  add(items: Iterable<Item>): Promise<void>;
}

/** The image that Node is taken from, where this machine's own cannot run in the engine. */
export function nodeImageFor({ platform }: Engine): string | undefined {
  const own = `${process.platform}/${process.arch === 'x64' ? 'amd64' : process.arch}`;
  return process.env.SEATRIAL_NODE_IMAGE || (platform === own ? undefined : defaultNodeImage);
}

/** An engine copies files only into a container, so one that never runs is made from `image`. */
export async function installRuntime(engine: Engine, images: Images, image: Image): Promise<Runtime> {
  const nodeImage = nodeImageFor(engine);
  const donor =
    nodeImage &&
    (await images.get({ image: nodeImage }).catch((error: unknown) => {
      throw new HarnessError(
        `Seatrial takes the Node that it runs in containers from an image, but ${messageOf(error)}`,
      );
    }));
  const [volume, holder] = [engine.newName('runtime'), engine.newName('holder')];
  const options = ['--label', engine.label, '--network', 'none', '--volume', `${volume}:${runtimeDir}`];
  await engine.run(['volume', 'create', '--label', engine.label, volume]);
  await engine.run(['create', '--name', holder, ...options, '--entrypoint', nodeInside, image.id]);
  const add = (items: Iterable<Item>): Promise<void> => copyInto(engine, holder, runtimeDir, items);

  const ui = join(packageDir, 'dist/ui');
  const jiti = dirname(createRequire(import.meta.url).resolve('jiti/package.json'));
  await add([
    textItem('node', `#!/bin/sh\nexec ${node.join(' ')} "$@"\n`),
    ...itemsOf(join(packageDir, 'package.json'), 'package/package.json'),
    ...itemsOf(join(packageDir, 'dist'), 'package/dist', {
      skip: (path) => path === ui || path.endsWith('.d.ts'),
    }),
    ...itemsOf(jiti, 'package/node_modules/jiti'),
    ...(donor ? [] : filesOfNode().flatMap(([source, name]) => [...itemsOf(source, `lib/${name}`)])),
  ]);
  if (donor) {
    const script = `const fs = require('fs'); fs.mkdirSync('${libraries}');
      for (const [source, name] of (${filesOfNode})()) fs.copyFileSync(source, '${libraries}/' + name)`;
    await engine.run([
      'run',
      '--rm',
      ...options,
      '--user',
      '0',
      '--entrypoint',
      'node',
      donor.id,
      '-e',
      script,
    ]);
  }
  return { volume, add };
}

/** The files of the running Node, each with its name in the volume. It also runs in a container, as text. */
function filesOfNode(): [source: string, name: string][] {
  // A report would otherwise look up the name of every open connection's peer.
  const report = Object.assign(process.report, { excludeNetwork: true });
  const { sharedObjects } = report.getReport() as { sharedObjects: string[] };
  const loaded = sharedObjects.filter((path) => path.startsWith('/') && !path.endsWith('.node'));
  const nameOf = (path: string): string => path.replace(/^.*\//, '').replace(/^ld(-|64).*/, 'ld.so');
  return [[process.execPath, 'seatrial'], ...loaded.map((path): [string, string] => [path, nameOf(path)])];
}
