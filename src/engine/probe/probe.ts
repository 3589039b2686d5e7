import { z } from 'zod';
import { InputError } from '../../core/errors.ts';
import type { ProbeSettings } from '../../core/probe.ts';
import type { Run, RunHeader } from '../../core/run.ts';
import { markLatest } from '../../record/home.ts';
import { readHeader } from '../../record/reader.ts';
import { refuseToOverwrite } from '../../record/writer.ts';
import { loadSpec } from '../../spec/load.ts';
import { Mistakes } from '../../spec/mistakes.ts';
import { parse } from '../../spec/parse.ts';
import type { SpecInput } from '../../spec/schema.ts';
import type { LoadedSpec } from '../../spec/spec.ts';
import { type Overrides, parseOverrides } from '../plan/overrides.ts';
import { planOf } from '../plan/plan.ts';
import { withDiagnosticRun } from '../replay/diagnostic-run.ts';
import { locateRun } from '../run/open.ts';
import { specToResume } from '../run/resume.ts';
import type { SchedulerOptions } from '../scheduler/scheduler.ts';
import type { ConsentOptions } from '../scheduler/stop-conditions.ts';
import { forProbing, kindsToProbe, search } from './search.ts';
import { ProbeBudget } from './strategy.ts';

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
  /** Finishes this probe: its folder, its id, or `latest`. */
  resume?: string;
  /** For a spec given as an object: the folder that its paths start from. Default: the working folder. */
  dir?: string;
}

const reachSchema = z.object({
  depth: z.int().min(1).max(2).default(1),
  tries: z.int().min(1).max(30).default(1),
});

/**
 * Takes a passing trial of each task, and tries every fault that applies at each of its calls.
 *
 * @example
 * const { findings } = probeReport(await probe('seatrial.yaml', { depth: 2 }));
 */
export async function probe(spec?: string | SpecInput, options: ProbeOptions = {}): Promise<Run> {
  const { concurrency, queue, signal, onProgress, onWarning, resume } = options;
  const { loaded, ...start } = await (resume === undefined
    ? begun(spec, options)
    : resumed(resume, spec, options));
  const plan = planOf(forProbing(loaded), start.overrides);
  const { design, metered } = plan;
  if (design.tasks.length === 0)
    throw new InputError(
      'a pinned task has its faults already, so there is nothing to probe. Choose another task.',
    );

  const limits = loaded.spec.budget;
  return withDiagnosticRun(
    loaded,
    { ...start, purpose: 'probe', plan, limits, signal, concurrency, queue, onProgress, onWarning },
    (run) => {
      markLatest(loaded.dir, run.record.location, 'latest-probe');
      const budget = new ProbeBudget(run.scheduler, metered && !limits, options);
      return search(run, { ...start.probe, budget, signal });
    },
  );
}

/** What a new probe and a resumed one both start from. */
interface Start {
  loaded: LoadedSpec;
  overrides: Overrides;
  probe: ProbeSettings;
  out: string | undefined;
  resumed?: RunHeader;
}

async function begun(spec: string | SpecInput | undefined, options: ProbeOptions): Promise<Start> {
  const { task, agent, seed, concurrency, queue, out } = options;
  const overrides = parseOverrides({ task, agent, seed, concurrency });
  const mistakes = new Mistakes();
  const reach = parse(reachSchema, options, { placeOf: () => ({ file: 'option' }) }, mistakes);
  mistakes.throwIfAny();
  const loaded = await loadSpec(spec, options.dir, { keyless: queue !== undefined });
  if (out !== undefined) refuseToOverwrite(out);
  return { loaded, overrides, out, probe: { ...(reach ?? reachSchema.parse({})), ...kindsToProbe(loaded) } };
}

const fixedOnceBegun = ['out', 'depth', 'tries', 'task', 'agent', 'seed'] as const;

async function resumed(
  location: string,
  spec: string | SpecInput | undefined,
  options: ProbeOptions,
): Promise<Start> {
  const fixed = fixedOnceBegun.find((name) => options[name] !== undefined);
  if (fixed)
    throw new InputError(`a resumed probe keeps the settings that it began with. Leave out --${fixed}.`);
  parseOverrides({ concurrency: options.concurrency });
  const out = locateRun(location);
  const header = await readHeader(out);
  if (header.purpose !== 'probe') throw new InputError(`${out} is not a probe. Name a probe's folder.`);
  if (!header.probe)
    throw new InputError(`${out} was made by Seatrial ${header.seatrial}. Start a new probe.`);
  return {
    ...(await specToResume(out, header, { ...options, spec })),
    out,
    probe: header.probe,
    resumed: header,
  };
}
