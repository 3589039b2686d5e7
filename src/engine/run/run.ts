import { relative } from 'node:path';
import { changedTasks } from '../../analysis/gate/earlier-run.ts';
import { unusableBaseline } from '../../analysis/gate/feasible.ts';
import { plannedRules } from '../../analysis/gate/rule-names.ts';
import type { Run } from '../../core/run.ts';
import { defaultRunDir, markLatest, newRunId, runsBeside } from '../../record/home.ts';
import { readHeader, readRun } from '../../record/reader.ts';
import { RunWriter, refuseToOverwrite } from '../../record/writer.ts';
import { loadSpec } from '../../spec/load.ts';
import type { SpecInput } from '../../spec/schema.ts';
import type { LoadedSpec } from '../../spec/spec.ts';
import { type Overrides, parseOverrides } from '../plan/overrides.ts';
import { type Estimate, type Plan, planOf } from '../plan/plan.ts';
import { projected, usdPaid } from '../plan/price.ts';
import { withRunContext } from '../scheduler/executors.ts';
import { headerOf, sourcesOf } from './manifest.ts';
import { listProject, saveProject } from './project-files.ts';
import { affordable, fitText } from './quote.ts';
import { type SweepOptions, sweep, withSweep } from './sweep.ts';

export interface PlanOptions extends Overrides {
  /** For a spec given as an object: the folder that its paths start from. Default: the working folder. */
  dir?: string;
  concurrency?: number;
  baseline?: Run;
}

export interface RunOptions extends PlanOptions, SweepOptions {
  /** The run's folder. Default: a new one in `.seatrial/runs/` beside the spec. */
  out?: string;
}

/** Checks a spec and says what running it would do, without starting an agent. */
export async function plan(spec?: string | SpecInput, options: PlanOptions = {}): Promise<Plan> {
  const loaded = await loadSpec(spec, options.dir, { solution: options.solution });
  const planned = planOf(loaded, parseOverrides(options));
  // Fixtures and scripts are loaded too, so that whatever would stop the run stops this.
  return withRunContext(loaded, undefined, async ({ driver }) => ({
    ...planned,
    rules: plannedRules(planned.design, options.baseline !== undefined),
    notes: [...planned.notes, ...driver.notes],
    warnings: [...planned.warnings, ...baselineWarnings(loaded, planned, options)],
    estimate: await estimate(planned, loaded, options.concurrency ?? loaded.spec.concurrency),
  }));
}

/** Runs every trial of a spec, given as a file, a folder that holds one, or an object. */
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
  const loaded = await loadSpec(spec, options.dir, {
    keyless: options.queue !== undefined,
    solution: overrides.solution,
  });
  const plan = planOf(loaded, overrides);
  const now = new Date();
  const id = newRunId(now);
  const dir = options.out ?? defaultRunDir(home ?? loaded.dir, id);
  refuseToOverwrite(dir);
  const project = await listProject(loaded);
  for (const warning of [...plan.warnings, ...baselineWarnings(loaded, plan, options)])
    options.onWarning?.(warning);

  return withSweep(loaded, { id, dir }, options, async (executor, invocation) => {
    const header = headerOf(loaded, executor, overrides, plan, { id, dir, now });
    const { baseline } = options;
    if (baseline)
      header.design.baseline = { id: baseline.header.id, location: relative(dir, baseline.location) };
    const writer = RunWriter.create(dir, header, () => saveProject(dir, project));
    try {
      markLatest(home ?? loaded.dir, dir);
      return await sweep({ loaded, plan, header, dir, writer }, executor, invocation, options);
    } finally {
      writer.close();
    }
  });
}

function baselineWarnings(loaded: LoadedSpec, { design }: Plan, { baseline }: PlanOptions): string[] {
  return unusableBaseline(design, baseline, baseline && changedTasks(sourcesOf(loaded), baseline));
}

/** What a plan would take, going by the latest run beside the spec that had the same name and tried all of its agents. */
async function estimate(
  { name, design, trials: planned }: Plan,
  { dir: specDir, spec: { budget } }: LoadedSpec,
  concurrency: number,
): Promise<Estimate | null> {
  for (const dir of runsBeside(specDir)) {
    // A run that cannot be read is no reason to refuse a plan.
    const header = await readHeader(dir).catch(() => undefined);
    const run = header?.name === name ? await readRun(dir).catch(() => undefined) : undefined;
    const sample =
      run?.trials.filter(({ agent, outcome }) => design.agents.includes(agent) && outcome !== 'errored') ??
      [];
    if (design.agents.some((agent) => !sample.some((trial) => trial.agent === agent))) continue;

    const agentMs = projected(design, sample, ({ resources }) => resources.durationMs);
    const durationMs = agentMs && agentMs / Math.min(concurrency, planned);
    const outlook = {
      design,
      sample,
      done: [],
      spent: { usd: 0, ms: 0 },
      msPerTrial: (durationMs ?? 0) / planned,
    };
    const fitted = budget && affordable(outlook, budget);
    const hasCost = sample.some(({ usage, ownUsage }) => usage.usd !== null || ownUsage);
    return {
      from: dir,
      trials: sample.length,
      usd: hasCost ? projected(design, sample, usdPaid) : null,
      durationMs,
      withinBudget: fitted && !fitted.isWhole ? fitText(outlook, budget, fitted.batches) : [],
    };
  }
  return null;
}
