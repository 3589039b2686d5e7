import { z } from 'zod';
import { commandSchema, exactlyOneOf } from '../../../core/schemas.ts';
import type { Traits } from '../service-kind.ts';

export const workspaceSchema = z
  .strictObject({
    dir: z.string().min(1).describe('A folder to copy.'),
    git: z.string().min(1).describe("A repository's path or address."),
    ref: z
      .string({ error: 'must be text. Quote it.' })
      .min(1)
      .describe('With "git": a commit, tag or branch. Default: HEAD.'),
    setup: z
      .union([z.string().min(1), z.array(commandSchema)])
      .describe('Commands run once, in order, before the workspace is copied for each trial.'),
    ignore: z
      .array(z.string().min(1))
      .describe('Names or paths that are copied, but whose changes are not recorded.'),
  })
  .partial()
  .superRefine(exactlyOneOf(['dir', 'git']))
  .refine(({ dir, ref }) => dir === undefined || ref === undefined, {
    path: ['ref'],
    message: 'goes with "git", and not with "dir".',
  })
  .describe('What ${trial.dir} holds when a trial begins.');

export type WorkspaceOptions = z.output<typeof workspaceSchema>;

/** `${trial.dir}` is a service of every trial, under this name. */
export const workspaceName = 'workspace';

export const workspaceTraits: Traits = { references: [], abilities: ['changes'], files: [] };
