import { z } from 'zod';
import { type Relation, relations } from '../agents/rewording/relations/index.ts';
import { paraphrase } from '../agents/rewording/relations/paraphrase.ts';
import { HarnessError } from '../core/errors.ts';
import type { Step } from '../core/step.ts';
import type { TrialKey } from '../core/trial.ts';
import { importExport, runUserCode } from '../core/user-code.ts';
import type { Fault } from '../gateway/faults/fault.ts';
import { faults } from '../gateway/faults/index.ts';
import type { CheckKind } from '../grade/checks/check.ts';
import { checkKinds } from '../grade/checks/index.ts';

/** Told of each step as it ends. The trial waits for a promise that it returns; a throw makes the trial errored. */
type StepListener = (step: Step, trial: TrialKey) => unknown;

/** What a file listed under `plugins` exports. */
export interface Plugin {
  faults?: Fault[];
  relations?: Relation[];
  checks?: CheckKind[];
  onStep?: StepListener;
}

/**
 * Gives a plugin its types.
 *
 * @example
 * export default definePlugin({ onStep: (step, trial) => console.error(trial.task, step.name) });
 */
export function definePlugin(plugin: Plugin): Plugin {
  return plugin;
}

/** The built-in kinds, with those of a spec's plugins after them. */
export interface Kinds {
  faults: readonly Fault[];
  relations: readonly Relation[];
  checks: readonly CheckKind[];
  watchers: readonly StepListener[];
}

export const builtInKinds: Kinds = {
  faults,
  relations: [...relations, paraphrase],
  checks: checkKinds,
  watchers: [],
};

const callable = z.custom((value) => typeof value === 'function', 'expected a function');
const shape = z.record(
  z.string(),
  z.instanceof(z.ZodType, { error: 'expected a schema made with the `z` that seatrial exports' }),
);
const hundredths = z.number().positive().max(1).multipleOf(0.01);

const pluginSchema = z.strictObject({
  faults: z
    .array(z.object({ kind: z.string().min(1), options: shape.optional(), inject: callable }))
    .optional(),
  relations: z.array(z.object({ name: z.string().min(1), weight: hundredths, rewrite: callable })).optional(),
  checks: z
    .array(
      z
        .object({ subject: z.string().min(1), options: shape, observe: callable })
        .refine(({ subject, options }) => subject in options, 'its subject must be one of its options'),
    )
    .optional(),
  onStep: callable.optional(),
});

function withTimeLimit(kind: CheckKind): CheckKind {
  return { ...kind, observe: (...question) => runUserCode(() => kind.observe(...question)) };
}

export async function withPlugin(kinds: Kinds, specifier: string, dir: string): Promise<Kinds> {
  const exported = await importExport(specifier, dir);
  const [issue] = pluginSchema.safeParse(exported).error?.issues ?? [];
  if (issue) {
    const where = issue.path.length > 0 ? ` at ${issue.path.join('.')}` : '';
    throw new HarnessError(`${specifier} is not a plugin${where}: ${issue.message}.`);
  }

  const plugin = exported as Plugin;
  const added: Kinds = {
    faults: [...kinds.faults, ...(plugin.faults ?? [])],
    relations: [...kinds.relations, ...(plugin.relations ?? [])],
    checks: [...kinds.checks, ...(plugin.checks ?? []).map(withTimeLimit)],
    watchers: [...kinds.watchers, ...(plugin.onStep ? [plugin.onStep] : [])],
  };
  const families = {
    fault: added.faults.map(({ kind }) => kind),
    relation: added.relations.map(({ name }) => name),
    check: added.checks.map(({ subject }) => subject),
  };
  for (const [family, names] of Object.entries(families)) {
    const twice = names.find((name, at) => names.indexOf(name) !== at);
    if (twice)
      throw new HarnessError(
        `${specifier} adds the ${family} "${twice}", and that name is taken. Rename it.`,
      );
  }
  return added;
}
