import { sum } from '../../analysis/measure/arithmetic.ts';
import { tally } from '../../analysis/measure/cells.ts';
import type { Run, Stop } from '../../core/run.ts';
import { count } from '../../core/text.ts';
import { paidFor, type Trial, unsharedBill } from '../../core/trial.ts';
import type { InvocationLog } from '../../record/invocations.ts';
import { probeDir } from '../../record/layout.ts';
import { readProbe } from '../../record/reader.ts';
import { realModelsOf } from '../../spec/services.ts';
import type { LoadedSpec } from '../../spec/spec.ts';
import { parseOverrides } from '../plan/overrides.ts';
import { planOf } from '../plan/plan.ts';
import { type DiagnosticRun, withDiagnosticRun } from '../replay/diagnostic-run.ts';
import type { Executor, SchedulerOptions } from '../scheduler/scheduler.ts';
import { forProbing, kindsToProbe, search } from './search.ts';
import { ProbeBudget } from './strategy.ts';

/** Even after a small sweep, a probe may run this many trials. */
const leastTrials = 500;

/** Gives the sweep with its probe, if its design has one. The probe begins or goes on, on what is left of the budget. */
export async function probeAfterSweep(
  loaded: LoadedSpec,
  sweep: Run,
  executor: Executor,
  invocation: InvocationLog,
  { signal, onProgress, onWarning }: SchedulerOptions,
): Promise<Run> {
  const { header, location, trials } = sweep;
  if (!header.design.probes || header.source.type !== 'spec') return sweep;
  const before = await readProbe(location);
  if (signal?.aborted || sweep.stop?.cause === 'broken' || tally(trials).graded === 0)
    return { ...sweep, probe: before };

  const { task, agent, seed } = parseOverrides(header.source.overrides);
  const overrides = parseOverrides({ task, agent, seed });
  const settings = { depth: 1, tries: 1, ...kindsToProbe(loaded) };
  const { spentMs: ms, replacedUsd } = invocation.total;
  const passed = new Set(trials.filter(({ outcome }) => outcome === 'passed').map(pairOf));
  const { stop } = await withDiagnosticRun(
    loaded,
    {
      purpose: 'probe',
      parent: sweep,
      out: probeDir(location),
      resumed: before.run?.header,
      within: { executor, spent: { ms, replacedUsd, trials } },
      overrides,
      plan: planOf(forProbing(loaded), overrides),
      probe: settings,
      limits: loaded.spec.budget,
      signal,
      onWarning,
      onProgress: (progress) => onProgress?.({ ...progress, probing: true }),
    },
    (run) =>
      search(loaded.spec.budget ? run : rationed(run, trials), {
        ...settings,
        budget: new ProbeBudget(run.scheduler, false, {}),
        signal,
        writesFirst: true,
        isHopeless: (agent, task) => !passed.has(pairOf({ agent, task })),
      }),
  );
  return { ...sweep, ...(stop?.cause === 'broken' && { stop }), probe: await readProbe(location) };
}

function pairOf({ agent, task }: Pick<Trial, 'agent' | 'task'>): string {
  return JSON.stringify([agent, task]);
}

/**
 * With no budget in the spec, the size of the sweep sets one. On a real model the probe may spend what shared replies
 * saved, so that the whole run costs no more than the sweep would have alone.
 */
function rationed(run: DiagnosticRun, swept: readonly Trial[]): DiagnosticRun {
  const { record, scheduler, loaded } = run;
  const callsIn = (trials: readonly Trial[]): number =>
    sum(trials.map((trial) => paidFor(trial).modelCalls ?? 0));
  const alone = sum(swept.map((trial) => unsharedBill(trial).modelCalls ?? 0));
  const mostCalls = Math.ceil(Math.max(alone - callsIn(swept), alone / 2));
  const mostTrials = Math.max(leastTrials, swept.length);
  const isPaid = realModelsOf(loaded.spec).length > 0 && alone > 0;
  let calls = callsIn(record.trials);

  function spent(): Stop | undefined {
    const { length } = record.trials;
    const stop = (share: string): Stop => ({
      cause: 'budget',
      message: `With no "budget" in the spec, this run's probe gets ${share}.`,
    });
    if (length >= mostTrials) return stop(count(mostTrials, 'trial'));
    // The trials that are running count at the mean.
    const committed = calls + (length > 0 ? (calls / length) * (scheduler.running + 1) : 0);
    return isPaid && committed > mostCalls ? stop(count(mostCalls, 'live model call')) : undefined;
  }

  scheduler.conditions.stop ??= spent();
  return {
    ...run,
    request: (planned, onSaved, annotate) =>
      run.request(
        planned,
        (saved) => {
          calls += callsIn([saved.trial]);
          scheduler.conditions.stop ??= spent();
          onSaved(saved);
        },
        annotate,
      ),
  };
}
