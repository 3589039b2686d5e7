import { z } from 'zod';

/** An address as a spec gives it. One that holds a placeholder can only be checked once that is filled in. */
export const addressSchema = z
  .string()
  .refine(
    (text) => /\$\{|\{\{/.test(text) || (/^https?:\/\//.test(text) && URL.canParse(text)),
    'must be an address that starts with http:// or https://.',
  );
