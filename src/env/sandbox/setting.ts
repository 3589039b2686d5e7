import { z } from 'zod';

const modeSchema = z
  .enum(['auto', 'required', 'off'])
  .describe(
    'Where there can be no sandbox, "auto" runs plain processes and says so, and "required" refuses.',
  );

/** The spec's `sandbox`. */
export const sandboxSchema = z
  .union([
    modeSchema,
    z.strictObject({
      mode: modeSchema.default('auto'),
      read: z.array(z.string().min(1)).default([]).describe('More files and folders that commands may read.'),
    }),
  ])
  .default('auto');

export type SandboxSetting = z.output<typeof sandboxSchema>;
