import { z } from 'zod';
import { commandSchema, exactlyOneOf } from '../../../core/schemas.ts';
import type { Traits } from '../service-kind.ts';

export const workspaceSchema = z
  .strictObject({
    dir: z.string().min(1).describe('A folder to copy, without its .git.'),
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

export const workspaceTraits: Traits = { references: [], abilities: ['changes'], files: [] };
