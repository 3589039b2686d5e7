import { join } from 'node:path';
import type { Json } from '../../../core/json.ts';
import { expand, lookUp, placeholdersIn, type Scope } from '../../../core/template.ts';
import type { StartService } from '../service-kind.ts';
import type { WorkspaceOptions } from './options.ts';
import type { Workshop } from './program.ts';
import { buildTemplate, fill, type Template } from './template.ts';
import { Tracker } from './tracker.ts';

/**
 * The service that fills `${trial.dir}` and tracks its files. The spec's own workspace is built now, so that a
 * broken one stops the run. A task's is built when first needed, since a run may pick a few tasks of many.
 */
export async function prepareWorkspaces(
  shared: WorkspaceOptions | undefined,
  context: Omit<Workshop, 'signal'>,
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

  return async ({ workspace = shared, scope, signal }) => {
    const dir = expand('${trial.dir}', scope);
    const tracker = workspace
      ? await fill(dir, await templateFor(workspace, scope, signal))
      : emptyTracker(dir);
    return {
      references: {},
      changes: () => tracker.changes(),
      state: async () => tracker.state(),
      stop: async () => {},
    };
  };
}

function variablesIn(options: WorkspaceOptions): ReturnType<typeof placeholdersIn> {
  return placeholdersIn(options as Json).filter(({ type }) => type === 'variable');
}
