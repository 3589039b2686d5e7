import { z } from 'zod';
import { InputError, suggest } from '../../core/errors.ts';
import { fitsGlob, globOf } from '../../core/glob.ts';
import { Mistakes } from '../../spec/mistakes.ts';
import { parse } from '../../spec/parse.ts';
import { concurrencySchema, levelsSchema, seedSchema, trialsSchema } from '../../spec/schema.ts';

const overridesSchema = z
  .object({
    trials: trialsSchema,
    epsilon: levelsSchema,
    lambda: levelsSchema,
    /** Only the clean cell and the top of each axis. */
    quick: z.boolean(),
    seed: seedSchema,
    /** Stop each cell after the first whole round that settles its rules. */
    untilDecided: z.boolean(),
    /** With false, no probe follows the sweep. */
    probe: z.boolean(),
    /** With false, every trial asks the model itself. */
    shareReplies: z.boolean(),
    /** Run each task's reference solution in place of the agents. */
    solution: z.boolean(),
    /** Ids of the tasks to run, where `*` stands for any text. */
    task: z.array(z.string()).min(1),
    /** Names of the agents to run, likewise. */
    agent: z.array(z.string()).min(1),
  })
  .partial();

export const overrideNames = Object.keys(overridesSchema.shape);

/** What a command line may change about a spec. */
export type Overrides = z.output<typeof overridesSchema>;

/** Checks a run's options, and picks out those that change its plan. */
export function parseOverrides(options: unknown): Overrides {
  const mistakes = new Mistakes();
  const schema = overridesSchema.extend({ concurrency: concurrencySchema.optional() });
  const { concurrency: _, ...overrides } =
    parse(schema, options, { placeOf: () => ({ file: 'option' }) }, mistakes) ?? {};
  mistakes.throwIfAny();
  return JSON.parse(JSON.stringify(overrides)) as Overrides;
}

/** The names that a flag picks. A pattern that picks nothing is an error, or an empty run would look green. */
export function select(
  names: readonly string[],
  patterns: readonly string[] | undefined,
  flag: string,
): string[] {
  if (!patterns) return [...names];
  const picked = new Set(
    patterns.flatMap((pattern) => {
      const like = globOf(pattern);
      const found = names.includes(pattern) ? [pattern] : names.filter((name) => fitsGlob(like, name));
      if (found.length === 0)
        throw new InputError(`--${flag} "${pattern}" matches no ${flag}. ${suggest(pattern, names)}`);
      return found;
    }),
  );
  return names.filter((name) => picked.has(name));
}
