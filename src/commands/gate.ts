import { earlierRun } from '../analysis/gate/earlier-run.ts';
import { evaluateGate } from '../analysis/gate/evaluate.ts';
import type { Gate } from '../analysis/gate/verdict.ts';
import { arrange } from '../analysis/measure/cells.ts';
import type { Run } from '../core/run.ts';
import { sweepAt } from '../core/run.ts';
import { openRun } from '../engine/run/open.ts';
import type { SpecInput } from '../spec/schema.ts';
import { rulesFor } from './gate-spec.ts';

export interface GateOptions {
  /** An earlier run, or where to find it, as `openRun` takes it. */
  baseline?: Run | string;
  /** A spec whose `gate` takes the place of the run's own, or a file of rules alone. A run of another spec cannot pass. */
  spec?: string | Partial<SpecInput>;
  /** For a spec given as an object: the folder that its paths start from. */
  dir?: string;
}

/**
 * Evaluates the gate of a run, or of the run at a location, without running anything.
 *
 * @example
 * const { verdict, rules } = await gate('latest', { baseline: 'runs/main' });
 */
export async function gate(source: Run | string = 'latest', options: GateOptions = {}): Promise<Gate> {
  const run = await opened(source);
  const baseline = options.baseline === undefined ? undefined : await opened(options.baseline);
  const { design } = run.header;
  const rules = options.spec === undefined ? undefined : await rulesFor(run, options.spec, options.dir);
  const result = evaluateGate(rules?.design ?? design, arrange(run), {
    ...rules,
    baseline: baseline && earlierRun(run, baseline),
  });
  const notes =
    design.seed === null && [...(rules?.never.values() ?? [])].includes(false)
      ? ['To apply never rules to imported results, give the file as --recheck in place of --spec.']
      : [];
  return { ...result, notes: [...notes, ...result.notes] };
}

async function opened(source: Run | string): Promise<Run> {
  return typeof source === 'string' ? openRun(sweepAt(source)) : source;
}
