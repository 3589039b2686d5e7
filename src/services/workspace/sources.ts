import { join, resolve } from 'node:path';
import { mapValues } from '../../core/json.ts';
import { expand } from '../../core/template.ts';
import type { Variable } from '../../core/variable.ts';
import { isWithin, orNothing, realPath } from '../../sandbox/paths.ts';
import type { WorkspaceOptions } from './options.ts';

/**
 * The repositories on this machine that workspaces are checked out from, whose later commits are often the answer.
 * Where the spec itself lives in one, only its history can be hidden.
 */
export function laterCommits(
  shared: WorkspaceOptions | undefined,
  tasks: readonly { workspace?: WorkspaceOptions; vars: Record<string, Variable> }[],
  specDir: string,
): string[] {
  const named = tasks.flatMap(({ workspace = shared, vars }) => {
    const scope = { values: mapValues(vars, ({ value }) => value), references: { 'spec.dir': specDir } };
    return (workspace?.git && orNothing(() => expand(workspace.git ?? '', scope))) || [];
  });
  const folders = [...new Set(named)].flatMap(
    (git) => realPath(resolve(specDir, git.replace(/^file:\/\//, ''))) ?? [],
  );
  return folders.map((folder) => (isWithin(specDir, folder) ? join(folder, '.git') : folder));
}
