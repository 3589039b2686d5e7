import type { Run, RunRecord } from '../core/run.ts';
import { changedTasks } from '../gate/earlier-run.ts';
import { unusableBaseline } from '../gate/feasible.ts';
import { type Overrides, parseOverrides } from '../plan/overrides.ts';
import { type Plan, planOf } from '../plan/plan.ts';
import { loadSpec } from '../spec/load.ts';
import type { SpecInput } from '../spec/schema.ts';
import type { LoadedSpec } from '../spec/spec.ts';
import { defaultRunDir, markLatest, newRunId } from '../store/home.ts';
import { runIn } from '../store/reader.ts';
import { SittingLog } from '../store/sittings.ts';
import { RunWriter, refuseToOverwrite } from '../store/writer.ts';
import { type ConsentOptions, obtainConsent } from './consent.ts';
import { withCrew } from './crew.ts';
import { estimate } from './estimate.ts';
import { rethrowWithAdvice } from './full-disk.ts';
import { headerOf } from './header.ts';
import { materialOf } from './manifest.ts';
import { listProject, saveProject } from './project-files.ts';
import { withStage } from './staged.ts';
import { type SweepOptions, sweep } from './sweep.ts';

export interface PlanOptions extends Overrides {
  /** For a spec given as an object: the folder that its paths start from. Default: the working folder. */
  dir?: string;
  concurrency?: number;
  baseline?: RunRecord;
}

export interface RunOptions extends PlanOptions, SweepOptions, ConsentOptions {
  /** The run's folder. Default: a new one in `.seatrial/runs/` beside the spec. */
  out?: string;
}

/**
 * Checks a spec and says what running it would do, without starting an agent.
 *
 * @example
 * const { trials, warnings } = await plan('seatrial.yaml', { quick: true });
 */
export async function plan(spec?: string | SpecInput, options: PlanOptions = {}): Promise<Plan> {
  const loaded = await loadSpec(spec, options.dir);
  const planned = planOf(loaded, parseOverrides(options));
  // Fixtures and scripts are loaded too, so that whatever would stop the run stops this.
  return withStage(loaded, undefined, async ({ sandbox }) => ({
    ...planned,
    notes: [...planned.notes, ...sandbox.notes],
    warnings: [...planned.warnings, ...baselineWarnings(loaded, planned, options)],
    estimate: await estimate(planned, loaded.dir, options.concurrency ?? loaded.spec.concurrency),
  }));
}

/**
 * Runs every trial of a spec, given as a file, a folder that holds one, or an object.
 *
 * @example
 * const { gate } = report(await run('seatrial.yaml', { trials: 30 }));
 */
export async function run(spec?: string | SpecInput, options: RunOptions = {}): Promise<Run> {
  return runAt(undefined, spec, options);
}

/** As `run`, with the default folder beside `home` and not beside the spec. */
export async function runAt(
  home: string | undefined,
  spec: string | SpecInput | undefined,
  options: RunOptions,
): Promise<Run> {
  const overrides = parseOverrides(options);
  const loaded = await loadSpec(spec, options.dir, { keyless: options.queue !== undefined });
  const plan = planOf(loaded, overrides);
  const now = new Date();
  const id = newRunId(now);
  const dir = options.out ?? defaultRunDir(home ?? loaded.dir, id);
  refuseToOverwrite(dir);
  const project = await listProject(loaded);
  for (const warning of [...plan.warnings, ...baselineWarnings(loaded, plan, options)])
    options.onWarning?.(warning);
  if (!loaded.spec.budget) await obtainConsent(plan, options);

  const sitting = new SittingLog(dir);
  return withCrew(loaded, { id, dir }, options, async (crew) => {
    const header = headerOf(loaded, crew, overrides, plan, { id, dir, now });
    const writer = RunWriter.create(dir, header);
    try {
      saveProject(dir, project);
      markLatest(home ?? loaded.dir, dir);
      return runIn(dir, header, await sweep({ loaded, crew, plan, header, writer, sitting }, options));
    } finally {
      writer.close();
    }
  })
    .finally(() => sitting.end())
    .catch((error: unknown) => rethrowWithAdvice(error, dir));
}

function baselineWarnings(loaded: LoadedSpec, { design }: Plan, { baseline }: PlanOptions): string[] {
  return unusableBaseline(design, baseline, baseline && changedTasks(materialOf(loaded), baseline));
}
