import { tmpdir } from 'node:os';
import { earlierRun } from '../../analysis/gate/earlier-run.ts';
import { evaluateGate } from '../../analysis/gate/evaluate.ts';
import { sum } from '../../analysis/measure/arithmetic.ts';
import { arrange } from '../../analysis/measure/cells.ts';
import { HarnessError, InputError, messageOf } from '../../core/errors.ts';
import { roomIn, tellsOfNoRoom } from '../../core/paths.ts';
import type { Run, RunHeader, RunRecord, Stop } from '../../core/run.ts';
import type { Trial } from '../../core/trial.ts';
import { totalUsage } from '../../core/usage.ts';
import { scratchPrefix } from '../../env/sandbox/supervisor.ts';
import { InvocationLog } from '../../record/invocations.ts';
import { isRunFolder, readProbe, runIn } from '../../record/reader.ts';
import { readSteps } from '../../record/steps.ts';
import { RunFolderFull, type RunWriter } from '../../record/writer.ts';
import type { LoadedSpec } from '../../spec/spec.ts';
import type { Plan } from '../plan/plan.ts';
import { usdPaid } from '../plan/price.ts';
import type { PlannedTrial } from '../plan/trials.ts';
import { probeAfterSweep } from '../probe/after-sweep.ts';
import { withExecutor } from '../scheduler/executors.ts';
import { type Executor, Scheduler, type SchedulerOptions } from '../scheduler/scheduler.ts';
import { billsOf, StopConditions } from '../scheduler/stop-conditions.ts';
import type { TrialRecord } from '../trial/run-trial.ts';
import { Agenda, type AgendaOptions } from './agenda.ts';
import { ReplyGroups } from './reply-groups.ts';
import { Scouts } from './scouts.ts';

export interface SweepOptions extends SchedulerOptions, AgendaOptions {}

interface Sweep {
  loaded: LoadedSpec;
  plan: Plan;
  header: RunHeader;
  dir: string;
  writer: RunWriter;
  /** The trials from before a resume. */
  earlier?: readonly Trial[];
  /** Those of them that are to run once more, as their next attempt. */
  again?: readonly Trial[];
}

/**
 * Does a sweep's work, and then its probe, with an executor and a log of the time spent. A full disk becomes an error
 * with advice.
 */
export function withSweep(
  loaded: LoadedSpec,
  run: { id: string; dir: string },
  options: SweepOptions,
  work: (executor: Executor, invocation: InvocationLog) => Promise<Run>,
): Promise<Run> {
  const invocation = new InvocationLog(run.dir);
  const { baseline } = options;
  return withExecutor(loaded, run, options, async (executor) => ({
    ...(await probeAfterSweep(loaded, await work(executor, invocation), executor, invocation, options)),
    ...(baseline && { baseline }),
  }))
    .finally(() => invocation.end())
    .catch((error: unknown) => rethrowWithAdvice(error, run.dir));
}

/** Runs each planned trial that has not run, and records it as it ends. The result has the latest attempt at each. */
export async function sweep(
  { loaded, plan, header, dir, writer, earlier = [], again = [] }: Sweep,
  executor: Executor,
  invocation: InvocationLog,
  options: SweepOptions,
): Promise<Run> {
  const latest = new Map(earlier.map((trial) => [trial.id, trial]));
  const kept = new Map(latest);
  for (const { id } of again) kept.delete(id);

  const probed = (header.design.probes && (await readProbe(dir)).run?.trials) || [];
  if (header.design.fittedToBudget) writer.markFitted(false);
  invocation.startTrials();
  const conditions = new StopConditions(loaded.spec.budget, {
    ms: sum(invocation.earlier.map(({ spentMs }) => spentMs)),
    replacedUsd:
      sum(invocation.earlier.map(({ replacedUsd }) => replacedUsd)) +
      sum(probed.map((trial) => usdPaid(trial) ?? 0)),
    trials: earlier,
  });
  const scheduler = new Scheduler(executor, conditions, options);
  const { progress } = scheduler;
  progress.planned = plan.trials;
  for (const { outcome } of kept.values()) progress[outcome]++;
  scheduler.reportProgress();

  function onResult(record: TrialRecord): void {
    const trial = writer.append(record);
    const replaced = latest.get(trial.id);
    if (replaced) invocation.replacedUsd += totalUsage(billsOf(replaced)).usd ?? 0;
    latest.set(trial.id, trial);
    scouts.learn(trial);
    groups.ended(trial);
    agenda.learn(trial);
    // The running trials would break in the same way, and a resume should run them.
    if (record.fatal) scheduler.cancel();
  }

  const agenda = new Agenda({ loaded, plan, header, dir }, kept.values(), scheduler, {
    ...options,
    confirm: (question) => invocation.pausedFor(async () => (await options.confirm?.(question)) ?? false),
  });
  const scouts = new Scouts(loaded.spec, plan.design.cells, kept.values());
  const groups = new ReplyGroups(loaded.spec, header.design, (trial) => readSteps(dir, trial), kept.values());
  for await (const stage of agenda.stages()) {
    let upNext: PlannedTrial | undefined;
    const pull = (): PlannedTrial | undefined => {
      upNext ??= stage();
      const planned = upNext && scouts.release(upNext);
      if (planned) upNext = undefined;
      return planned;
    };
    await scheduler.run({
      next() {
        const planned = groups.next(pull);
        if (!planned) return undefined;
        return { planned, attempt: (latest.get(planned.key.id)?.attempt ?? 0) + 1, onResult };
      },
    });
  }

  const refused = conditions.refusals.conclude();
  const regraded = scheduler.regrade(latest.values());
  for (const trial of regraded) latest.set(trial.id, writer.amend(trial));

  const isComplete = progress.passed + progress.failed + progress.errored >= plan.trials;
  const stop = isComplete && regraded.length === 0 ? undefined : (refused ?? conditions.stop);
  const { fittedToBudget: _, ...design } = header.design;
  const isFitted = stop?.cause === 'budget' && !design.untilDecided && !options.signal?.aborted;
  if (isFitted) writer.markFitted(true);
  const record = {
    header: { ...header, design: isFitted ? { ...design, fittedToBudget: true } : design },
    trials: [...latest.values()],
  };
  return runIn(dir, record.header, {
    trials: record.trials,
    stop: isComplete ? stop : reasonToEnd(record, stop, options.baseline),
  });
}

/** Why a sweep has trials left. A budget that was enough for the verdict is no reason. */
function reasonToEnd(
  record: RunRecord,
  stop: Stop | undefined,
  baseline: RunRecord | undefined,
): Stop | undefined {
  const { design } = record.header;
  if (stop?.cause === 'broken' || !(design.untilDecided || design.fittedToBudget)) return stop;
  const gate = evaluateGate(design, arrange(record), { baseline: baseline && earlierRun(record, baseline) });
  if (gate.stoppedEarly) return { cause: 'decided', message: 'The verdict is settled.' };
  return stop && { ...stop, message: `${stop.message} To go on, change "budget" in the spec, and resume.` };
}

/** Rethrows an error that ended the run in `dir`. If a disk is full, the error says which one and what to do next. */
function rethrowWithAdvice(error: unknown, dir: string): never {
  if (!tellsOfNoRoom(error)) throw error;
  // The system's message for a failed write names no file. Set-up, whose errors are InputErrors, writes only scratch files.
  const isScratch =
    !(error instanceof RunFolderFull) &&
    (error instanceof InputError ||
      messageOf(error).includes(scratchPrefix) ||
      roomIn(tmpdir()) < roomIn(dir));
  const cause = isScratch
    ? `the disk that holds the temporary folder (${tmpdir()}) is full. No trial was failed for that. Make room, or set TMPDIR to another disk`
    : `the disk that holds ${dir} is full. Make room`;
  throw new HarnessError(
    isRunFolder(dir)
      ? `${cause}. What was saved is safe. To finish the run: seatrial run --resume ${dir}`
      : `${cause}, and start the run again.`,
    { cause: error },
  );
}
