import { changedTasks } from '../../analysis/gate/earlier-run.ts';
import { unusableBaseline } from '../../analysis/gate/feasible.ts';
import { plannedRules } from '../../analysis/gate/rule-names.ts';
import { mean, sum } from '../../analysis/measure/arithmetic.ts';
import { InputError } from '../../core/errors.ts';
import type { Run, RunRecord } from '../../core/run.ts';
import { count } from '../../core/text.ts';
import type { Trial } from '../../core/trial.ts';
import { totalUsage } from '../../core/usage.ts';
import { defaultRunDir, markLatest, newRunId, runsBeside } from '../../record/home.ts';
import { readHeader, readRun } from '../../record/reader.ts';
import { RunWriter, refuseToOverwrite } from '../../record/writer.ts';
import { loadSpec } from '../../spec/load.ts';
import type { SpecInput } from '../../spec/schema.ts';
import type { LoadedSpec } from '../../spec/spec.ts';
import { type Overrides, parseOverrides } from '../plan/overrides.ts';
import { type Estimate, type Plan, planOf } from '../plan/plan.ts';
import { withRunContext } from '../scheduler/executors.ts';
import { type ConsentOptions, trialsWithoutConsent } from '../scheduler/stop-conditions.ts';
import { headerOf, sourcesOf } from './manifest.ts';
import { listProject, saveProject } from './project-files.ts';
import { type SweepOptions, sweep, withSweep } from './sweep.ts';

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
  return withRunContext(loaded, undefined, async ({ driver }) => ({
    ...planned,
    rules: plannedRules(planned.design, options.baseline !== undefined),
    notes: [...planned.notes, ...driver.notes],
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

  return withSweep(loaded, { id, dir }, options, async (executor, invocation) => {
    const header = headerOf(loaded, executor, overrides, plan, { id, dir, now });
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

/** A large sweep on a real model costs money, so it needs a yes. */
async function obtainConsent({ trials, metered }: Plan, { yes, confirm }: ConsentOptions): Promise<void> {
  if (!metered || trials <= trialsWithoutConsent || yes) return;
  const what = `${count(trials, 'trial')} on a real model`;
  if (await confirm?.(`Run ${what}?`)) return;
  throw new InputError(
    `${what} may cost real money, so nothing ran. Give the spec a "budget", add --yes to go ahead, or run fewer with --quick or --trials.`,
  );
}

/** What a plan would take, going by the latest run beside the spec that had the same name and tried all of its agents. */
async function estimate(
  { name, design, trials: planned }: Plan,
  specDir: string,
  concurrency: number,
): Promise<Estimate | null> {
  for (const dir of runsBeside(specDir)) {
    // A run that cannot be read is no reason to refuse a plan.
    const header = await readHeader(dir).catch(() => undefined);
    const run = header?.name === name ? await readRun(dir).catch(() => undefined) : undefined;
    const byAgent = design.agents.map(
      (agent) => run?.trials.filter((trial) => trial.agent === agent && trial.outcome !== 'errored') ?? [],
    );
    if (byAgent.some((trials) => trials.length === 0)) continue;

    const total = (of: (trial: Trial) => number | null): number | null => {
      const means = byAgent.flatMap((trials) => mean(trials.flatMap((trial) => of(trial) ?? [])) ?? []);
      return means.length < byAgent.length ? null : (sum(means) / means.length) * planned;
    };
    const agentMs = total(({ resources }) => resources.durationMs);
    return {
      from: dir,
      trials: byAgent.flat().length,
      usd: total(({ usage, ownUsage = {} }) => totalUsage([usage, ...Object.values(ownUsage)]).usd),
      durationMs: agentMs && agentMs / Math.min(concurrency, planned),
    };
  }
  return null;
}
