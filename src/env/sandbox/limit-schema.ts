import { z } from 'zod';
import { bytes, defaultLimits, sizeForm } from './limits.ts';

const needsUnit = 'must be a size with its unit, such as 64KB, 512MB or 2GB.';

export const sizeSchema = z
  .string({ error: needsUnit })
  .regex(sizeForm, { error: needsUnit, abort: true })
  .refine((size) => bytes(size) > 0, 'must be above 0.');

/** The keys of an agent's `limits` that bear on its processes. */
export const processLimits = {
  memory: sizeSchema
    .optional()
    .describe(`The memory of all the agent's processes together. Default: ${defaultLimits.memory}.`),
  processes: z
    .int()
    .min(1)
    .optional()
    .describe(`The most processes at one time. Default: ${defaultLimits.processes}.`),
  output: sizeSchema
    // It becomes one string, and V8's longest is just under 512 MB.
    .refine((size) => bytes(size) <= bytes('256MB'), 'must be at most 256MB.')
    .optional()
    .describe(
      `The size of what a command prints or a module returns, up to 256MB. Default: ${defaultLimits.output}.`,
    ),
};

export const trafficLimit = sizeSchema.describe(
  `The total size of the recorded requests and replies, plus 2 KB for each call. Default: ${defaultLimits.traffic}.`,
);
