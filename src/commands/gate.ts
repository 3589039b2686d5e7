import { earlierRun } from '../analysis/gate/earlier-run.ts';
import { evaluateGate } from '../analysis/gate/evaluate.ts';
import type { Gate } from '../analysis/gate/verdict.ts';
import { arrange } from '../analysis/measure/cells.ts';
import { InputError } from '../core/errors.ts';
import type { Run } from '../core/run.ts';
import { openSweep } from '../engine/run/open.ts';
import { refusedSinceLatest } from '../record/home.ts';
import type { SpecInput } from '../spec/schema.ts';
import { editsSince, rulesFor } from './gate-spec.ts';

export interface GateOptions {
  /** An earlier run, or where to find it, as `openRun` takes it. */
  baseline?: Run | string;
  /** A spec whose `gate` takes the place of the run's own, or a file of rules alone. A run of another spec cannot pass. */
  spec?: string | Partial<SpecInput>;
  /** For a spec given as an object: the folder that its paths start from. */
  dir?: string;
  /** The run was found as `latest`, so it stands for its spec and code as they are today. @internal */
  isLatest?: boolean;
}

/**
 * Evaluates the gate of a run, or of the run at a location, without running anything.
 *
 * @example
 * const { verdict, rules } = await gate('latest', { baseline: 'runs/main' });
 */
export async function gate(source: Run | string = 'latest', options: GateOptions = {}): Promise<Gate> {
  const { isLatest = source === 'latest' } = options;
  if (isLatest) refuseSuperseded();
  const run = await openSweep(source);
  const baseline = options.baseline === undefined ? run.baseline : await openSweep(options.baseline);
  const { design } = run.header;
  const rules = options.spec === undefined ? undefined : await rulesFor(run, options.spec, options.dir);
  const result = evaluateGate(rules?.design ?? design, arrange(run), {
    ...rules,
    unlike:
      rules?.whole || !isLatest ? rules?.unlike : [...(rules?.unlike ?? []), ...(await editsSince(run))],
    baseline: baseline && earlierRun(run, baseline),
  });
  const notes =
    design.seed === null && [...(rules?.never.values() ?? [])].includes(false)
      ? ['To apply never rules to imported results, give the file as --recheck in place of --spec.']
      : [];
  return { ...result, notes: [...notes, ...result.notes] };
}

/** A script that goes on after a refused run must not get the verdict of the run before. */
export function refuseSuperseded(): void {
  const refused = refusedSinceLatest();
  if (refused) throw new InputError(refused);
}
