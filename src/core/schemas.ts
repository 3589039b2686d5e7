import { z } from 'zod';
import type { SpecPath } from './errors.ts';
import type { Json } from './json.ts';

// Pieces that several kinds share in their options.

export const jsonSchema: z.ZodType<Json, Json> = z.json();

const word = z.union([z.string(), z.number(), z.boolean()]).transform(String);

export const commandSchema = z
  .union([z.string().min(1), z.array(word).min(1)])
  .describe('A list runs directly; a string runs through the shell.');

export type CommandLine = z.output<typeof commandSchema>;

export const textMapSchema = z.record(z.string(), word);

export const pointerSchema = z.string().regex(/^(\/.*)?$/s, 'must be a JSON Pointer, which starts with "/".');

/** `./file.ts` for its default export, or `./file.ts#name`. */
export const moduleSchema = z.string().min(1);

/** A refinement: an object must have one of these keys and no second. */
export function exactlyOneOf(keys: readonly string[]): (value: object, context: z.RefinementCtx) => void {
  return (value, context) => {
    const [first, second] = Object.keys(value).filter((key) => keys.includes(key));
    if (second)
      context.addIssue({
        code: 'custom',
        path: [second],
        message: `cannot be used with "${first}". Keep one of them.`,
      });
    if (!first) context.addIssue({ code: 'custom', message: `needs one of: ${keys.join(', ')}.` });
  };
}

/** A refinement: each of these keys makes sense only beside `owner`. */
export function onlyWith(
  owner: string,
  keys: readonly string[],
): (value: object, context: z.RefinementCtx) => void {
  return (value, context) => {
    for (const key of owner in value ? [] : keys.filter((key) => key in value)) {
      context.addIssue({ code: 'custom', path: [key], message: `applies only with "${owner}". Remove it.` });
    }
  };
}

/** An address as a spec gives it. One that holds a placeholder can only be checked once that is filled in. */
export const addressSchema = z
  .string()
  .refine(
    (text) => /\$\{|\{\{/.test(text) || (/^https?:\/\//.test(text) && URL.canParse(text)),
    'must be an address that starts with http:// or https://.',
  );

/** A file of the user's that a spec names. It is hashed, so that a resumed run cannot mix two versions of it. */
export interface FileUse {
  /** From the options that name it. */
  path: SpecPath;
  /** Relative to the spec's folder. May end in `#export`. */
  file: string;
  /** True for a word that only may be a file, such as an argument of a command. */
  guessed?: boolean;
  /** True for a file that holds or gives away the answers. */
  hidden?: boolean;
}
