import { join, resolve } from 'node:path';
import { mapValues } from '../../../core/json.ts';
import { isWithin, orNothing, realPath } from '../../../core/paths.ts';
import { expand } from '../../../core/template.ts';
import type { Variable } from '../../../core/variable.ts';
import type { WorkspaceOptions } from './options.ts';

type Tasks = readonly { workspace?: WorkspaceOptions; vars: Record<string, Variable> }[];
type Origin = Pick<WorkspaceOptions, 'dir' | 'git' | 'ref'>;

/** Where the tasks' workspaces come from, each once, with variables filled in and `dir` made absolute. */
export function workspaceSources(
  shared: WorkspaceOptions | undefined,
  tasks: Tasks,
  specDir: string,
): Origin[] {
  const sources = tasks.flatMap(({ workspace = shared, vars }): Origin[] => {
    if (!workspace) return [];
    const scope = { values: mapValues(vars, ({ value }) => value), references: { 'spec.dir': specDir } };
    const [dir, git, ref] = [workspace.dir, workspace.git, workspace.ref].map(
      (text) => text && orNothing(() => expand(text, scope)),
    );
    return [{ dir: dir && resolve(specDir, dir), git, ref }];
  });
  return [...new Map(sources.map((source) => [JSON.stringify(source), source])).values()];
}

/**
 * The repositories on this machine that workspaces are checked out from, whose later commits are often the answer.
 * Where the spec itself lives in one, only its history can be hidden.
 */
export function laterCommits(shared: WorkspaceOptions | undefined, tasks: Tasks, specDir: string): string[] {
  const named = workspaceSources(shared, tasks, specDir).flatMap(({ git }) => git ?? []);
  const folders = [...new Set(named)].flatMap(
    (git) => realPath(resolve(specDir, git.replace(/^file:\/\//, ''))) ?? [],
  );
  return folders.map((folder) => (isWithin(specDir, folder) ? join(folder, '.git') : folder));
}
