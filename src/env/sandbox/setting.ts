import { z } from 'zod';
import { containerSchema } from '../containers/options.ts';

const modeSchema = z
  .enum(['auto', 'required', 'off'])
  .describe(
    'If the machine has no sandbox, "auto" runs plain processes and says so, and "required" refuses to run. "off" never uses one.',
  );

/** The spec's `sandbox`. */
export const sandboxSchema = z
  .union([
    modeSchema,
    z.strictObject({
      mode: modeSchema.default('auto'),
      read: z
        .array(z.string().min(1))
        .default([])
        .describe(
          'More files and folders that the agent and command checks may read. Name a hidden file by its exact path.',
        ),
      ...containerSchema.shape,
    }),
  ])
  .default('auto');

export type SandboxSetting = z.output<typeof sandboxSchema>;
