import { lstatSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { State } from '../../../core/change.ts';
import type { Json } from '../../../core/json.ts';
import { expand, lookUp, placeholdersIn, type Scope } from '../../../core/template.ts';
import { launchOf } from '../../sandbox/command-line.ts';
import { stampOf } from '../file-content.ts';
import type { StartService } from '../service-kind.ts';
import { type BuildContext, checkOut, copyFolder, runToEnd } from './checkout.ts';
import { copyItems, type Item, itemsIn } from './copy.ts';
import type { WorkspaceOptions } from './options.ts';
import { type Files, Tracker } from './tracker.ts';
import { pacer } from './tree.ts';

/**
 * The service that fills `${trial.dir}` and tracks its files. The spec's own workspace is built now, so that a
 * broken one stops the run. A task's is built when first needed, since a run may pick a few tasks of many.
 */
export async function prepareWorkspaces(
  shared: WorkspaceOptions | undefined,
  context: Omit<BuildContext, 'signal'>,
): Promise<StartService> {
  const templates = new Map<string, Promise<Template>>();
  const trackers = new Map<string, Tracker>();

  function templateFor(options: WorkspaceOptions, scope: Scope, signal: AbortSignal): Promise<Template> {
    const key = JSON.stringify([options, variablesIn(options).map((variable) => lookUp(variable, scope))]);
    // The last part is the same for all, so that no template's path starts with another's.
    const root = join(context.supervisor.scratch, 'workspaces', String(templates.size), 'files');
    const template = templates.get(key) ?? buildTemplate(options, scope.values, root, { ...context, signal });
    templates.set(key, template);
    return template;
  }

  /** One that has seen no file serves a slot's next trial too, with what it knows of the folder. */
  function emptyTracker(dir: string): Tracker {
    const known = trackers.get(dir);
    const tracker = known && Object.keys(known.state()).length === 0 ? known : new Tracker(dir);
    trackers.set(dir, tracker);
    return tracker;
  }

  if (shared && variablesIn(shared).length === 0)
    await templateFor(shared, { values: {}, references: {} }, new AbortController().signal);

  return async ({ workspace = shared, scope, signal, container }) => {
    if (container) {
      const template = workspace && (await templateFor(workspace, scope, signal));
      if (template) await copyItems(template.items, template.root, container.staging);
      const { changes, state } = await container.watch(template?.root ?? '', template?.ignore);
      return { references: {}, changes, state: async () => state(), stop: async () => {} };
    }
    const dir = expand('${trial.dir}', scope);
    const tracker = workspace
      ? await fill(dir, await templateFor(workspace, scope, signal))
      : emptyTracker(dir);
    return {
      references: {},
      changes: () => tracker.changes(),
      isUnchanged: () => tracker.isStillEmpty(),
      state: async () => tracker.state(),
      stop: async () => {},
    };
  };
}

function variablesIn(options: WorkspaceOptions): ReturnType<typeof placeholdersIn> {
  return placeholdersIn(options as Json).filter(({ type }) => type === 'variable');
}

/** A workspace as it is once set up, which trials copy. */
interface Template {
  root: string;
  items: Item[];
  state: State;
  ignore: string[] | undefined;
}

async function buildTemplate(
  { dir, only, git = '', ref = 'HEAD', setup = [], ignore }: WorkspaceOptions,
  values: Scope['values'],
  root: string,
  context: BuildContext,
): Promise<Template> {
  const scope = { values, references: { 'spec.dir': context.specDir, 'trial.dir': root } };
  mkdirSync(root, { recursive: true });
  if (dir === undefined) await checkOut(expand(git, scope), expand(ref, scope), root, context);
  else
    await copyFolder(
      expand(dir, scope),
      root,
      context,
      only?.map((name) => expand(name, scope)),
    );
  for (const command of typeof setup === 'string' ? [setup] : setup) {
    const launch = { ...launchOf(command, scope, root, {}), keepStdout: false };
    await runToEnd(`the setup command "${[command].flat().join(' ')}"`, launch, context);
  }
  const tracker = new Tracker(root, ignore);
  await tracker.changes();
  const items = await itemsIn(root, { skip: () => false, mayNameRoot: () => true });
  return { root, items, state: tracker.state(), ignore };
}

/** Fills a folder, and gives a tracker that knows its files without having read them. */
async function fill(dir: string, { root, items, state, ignore }: Template): Promise<Tracker> {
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
