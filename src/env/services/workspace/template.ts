import { lstatSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { State } from '../../../core/change.ts';
import { expand, type Scope } from '../../../core/template.ts';
import { launchOf } from '../../sandbox/command-line.ts';
import { stampOf } from '../file-stamp.ts';
import { copyItems, type Item, itemsIn } from './copy.ts';
import { copyFolder } from './folder.ts';
import { checkOut } from './git.ts';
import type { WorkspaceOptions } from './options.ts';
import { runToEnd, type Workshop } from './program.ts';
import { type Files, Tracker } from './tracker.ts';
import { pacer } from './tree.ts';

/** A workspace as it is once set up, which trials copy. */
export interface Template {
  root: string;
  items: Item[];
  state: State;
  ignore: string[] | undefined;
}

export async function buildTemplate(
  { dir, git = '', ref = 'HEAD', setup = [], ignore }: WorkspaceOptions,
  values: Scope['values'],
  root: string,
  workshop: Workshop,
): Promise<Template> {
  const scope = { values, references: { 'spec.dir': workshop.specDir, 'trial.dir': root } };
  mkdirSync(root, { recursive: true });
  if (dir === undefined) await checkOut(expand(git, scope), expand(ref, scope), root, workshop);
  else await copyFolder(expand(dir, scope), root, workshop);
  for (const command of typeof setup === 'string' ? [setup] : setup) {
    const launch = { ...launchOf(command, scope, root, {}), keepStdout: false };
    await runToEnd(`the setup command "${[command].flat().join(' ')}"`, launch, workshop);
  }
  const tracker = new Tracker(root, ignore);
  await tracker.changes();
  const items = await itemsIn(root, { skip: () => false, mayNameRoot: () => true });
  return { root, items, state: tracker.state(), ignore };
}

/** Fills a folder, and gives a tracker that knows its files without having read them. */
export async function fill(dir: string, { root, items, state, ignore }: Template): Promise<Tracker> {
  await copyItems(items, root, dir);
  const files: Files = new Map();
  const pace = pacer();
  for (const { path, text, link } of items) {
    if (!Object.hasOwn(state, path)) continue;
    const exact = text === undefined && link === undefined;
    const stamp = exact ? stampOf(lstatSync(join(dir, path), { bigint: true })) : undefined;
    files.set(path, { content: state[path] ?? null, stamp });
    await pace();
  }
  return new Tracker(dir, ignore, files);
}
