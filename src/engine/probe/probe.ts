import { z } from 'zod';
import { probeSubjects } from '../../analysis/measure/probe/cells.ts';
import { InputError } from '../../core/errors.ts';
import type { Run } from '../../core/run.ts';
import { markLatest } from '../../record/home.ts';
import { refuseToOverwrite } from '../../record/writer.ts';
import { loadSpec } from '../../spec/load.ts';
import { Mistakes } from '../../spec/mistakes.ts';
import { parse } from '../../spec/parse.ts';
import type { SpecInput } from '../../spec/schema.ts';
import type { LoadedSpec } from '../../spec/spec.ts';
import { type Overrides, parseOverrides } from '../plan/overrides.ts';
import { planOf } from '../plan/plan.ts';
import { withDiagnosticRun } from '../replay/diagnostic-run.ts';
import type { SchedulerOptions } from '../scheduler/scheduler.ts';
import type { ConsentOptions } from '../scheduler/stop-conditions.ts';
import { ProbeBudget, ProbeStrategy } from './strategy.ts';

export interface ProbeOptions
  extends Pick<Overrides, 'task' | 'agent' | 'seed'>,
    ConsentOptions,
    SchedulerOptions {
  /** With 2, each fault is also tried during the recovery from each other. Default: 1. */
  depth?: number;
  /** Passes that it takes for a fault to count as survived. Default: 1. */
  tries?: number;
  /** The probe's folder. Default: a new one in `.seatrial/runs/` beside the spec. */
  out?: string;
  /** For a spec given as an object: the folder that its paths start from. Default: the working folder. */
  dir?: string;
}

const reachSchema = z.object({
  depth: z.int().min(1).max(2).default(1),
  tries: z.int().min(1).max(30).default(1),
});

const writesFirst = ['write', 'read', 'none'];

/**
 * Takes a passing trial of each task, and tries every fault that applies at each of its calls.
 *
 * @example
 * const { findings } = probeReport(await probe('seatrial.yaml', { depth: 2 }));
 */
export async function probe(spec?: string | SpecInput, options: ProbeOptions = {}): Promise<Run> {
  const { task, agent, seed, concurrency, queue, out, signal, onProgress, onWarning } = options;
  const overrides = parseOverrides({ task, agent, seed, concurrency });
  const mistakes = new Mistakes();
  const reach = parse(reachSchema, options, { placeOf: () => ({ file: 'option' }) }, mistakes);
  mistakes.throwIfAny();
  const loaded = await loadSpec(spec, options.dir, { keyless: queue !== undefined });
  const plan = planOf(forProbing(loaded), overrides);
  const { design, metered } = plan;
  if (design.tasks.length === 0)
    throw new InputError(
      'a pinned task has its faults already, so there is nothing to probe. Choose another task.',
    );
  if (out !== undefined) refuseToOverwrite(out);

  const limits = loaded.spec.budget;
  return withDiagnosticRun(
    loaded,
    { purpose: 'probe', out, overrides, plan, limits, signal, concurrency, queue, onProgress, onWarning },
    async (run) => {
      const { record, scheduler } = run;
      markLatest(loaded.dir, record.location, 'latest-probe');
      const budget = new ProbeBudget(scheduler, metered && !limits, options);
      const { depth, tries } = reach ?? reachSchema.parse({});
      const strategy = new ProbeStrategy(run, budget, { depth, tries });
      const reserveOrThrow = async (trials: number): Promise<void> => {
        if (!(await budget.reserve(trials)))
          throw new InputError(`${scheduler.conditions.stop?.message} No fault was tried.`);
      };

      const ids = new Set(design.tasks.map(({ id }) => id));
      const baselines = loaded.spec.tasks
        .filter(({ id }) => ids.has(id))
        .flatMap((each) => design.agents.map((name) => strategy.findPass(name, each)));
      await reserveOrThrow(baselines.length);
      await strategy.follow(baselines);

      for (let level = 1; level <= depth && !scheduler.stopped; level++) {
        const cells = probeSubjects(record)
          .flatMap((subject) => subject.cells)
          .filter(({ after }) => (after ? 2 : 1) === level)
          .sort((a, b) => writesFirst.indexOf(a.call.effect) - writesFirst.indexOf(b.call.effect));
        await (level === 1 ? reserveOrThrow(cells.length * tries) : budget.reserve(cells.length * tries));
        await strategy.follow(cells.map((cell) => strategy.settle(cell)));
      }
      return { ...record, stop: scheduler.conditions.stop };
    },
  );
}

/** The spec without what only a sweep has, so that none of it is checked, warned of or noted. */
function forProbing(loaded: LoadedSpec): LoadedSpec {
  const { spec, placeOf } = loaded;
  if (spec.faults.use.length === 0)
    throw new InputError(
      'there is no fault to try. List some, or leave "use" out.',
      placeOf(['faults', 'use']),
    );
  return { ...loaded, spec: { ...spec, epsilon: [0], lambda: [0], k: [1], conditions: [], gate: [] } };
}
