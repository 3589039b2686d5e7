import { join, resolve } from 'node:path';
import { z } from 'zod';
import { mapValues } from '../../../core/json.ts';
import { isWithin, orNothing, realPath } from '../../../core/paths.ts';
import { commandSchema, exactlyOneOf, onlyWith } from '../../../core/schemas.ts';
import { expand, type Scope } from '../../../core/template.ts';
import type { Variable } from '../../../core/variable.ts';

export const workspaceSchema = z
  .strictObject({
    dir: z.string().min(1).describe('A folder to copy, without its .git.'),
    only: z.array(z.string().min(1)).min(1).describe('With "dir": the names in it to copy. Default: all.'),
    git: z.string().min(1).describe('In place of "dir", a repository\'s path or address.'),
    ref: z
      .string({ error: 'must be text. Quote it.' })
      .min(1)
      .describe(
        'With "git": a commit, tag or branch. For an address, give a commit\'s whole hash. Default: HEAD.',
      ),
    setup: z
      .union([z.string().min(1), z.array(commandSchema)])
      .describe(
        'Shell commands that run once, in order, before the copies are made. Each may take 30 minutes.',
      ),
    ignore: z
      .array(z.string().min(1))
      .describe('Names or paths, at any depth, whose changes are not recorded. "*" stands for any text.'),
  })
  .partial()
  .superRefine(exactlyOneOf(['dir', 'git']))
  .superRefine(onlyWith('dir', ['only']))
  .refine(({ dir, ref }) => dir === undefined || ref === undefined, {
    path: ['ref'],
    message: 'goes with "git", and not with "dir".',
  })
  .describe(
    "The files that are in ${trial.dir} when a trial begins. A task's own workspace replaces the spec's.",
  );

export type WorkspaceOptions = z.output<typeof workspaceSchema>;

/** `${trial.dir}` is a service of every trial, under this name. */
export const workspaceName = 'workspace';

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

/** The folder that a workspace is copied or checked out from. For a repository's address, no such folder exists. */
export function localFolderOf({ dir, git = '' }: WorkspaceOptions, scope: Scope, specDir: string): string {
  const source = dir ?? git;
  return resolve(specDir, (orNothing(() => expand(source, scope)) ?? source).replace(/^file:\/\//, ''));
}
