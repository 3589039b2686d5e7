import { createHash } from 'node:crypto';
import { relative, resolve } from 'node:path';
import { sum } from '../../analysis/measure/arithmetic.ts';
import type { Json } from '../../core/json.ts';
import type { ProbeSettings } from '../../core/probe.ts';
import type { Purpose, Run, RunHeader } from '../../core/run.ts';
import type { Redact } from '../../core/secrets.ts';
import type { Trial } from '../../core/trial.ts';
import { readState, writeState } from '../../record/bodies.ts';
import { defaultRunDir, newRunId } from '../../record/home.ts';
import { InvocationLog } from '../../record/invocations.ts';
import { childDir } from '../../record/layout.ts';
import { readRun, runIn } from '../../record/reader.ts';
import { RunWriter } from '../../record/writer.ts';
import { redactorOf } from '../../spec/secrets.ts';
import type { LoadedSpec } from '../../spec/spec.ts';
import type { Overrides } from '../plan/overrides.ts';
import { type Plan, planOf } from '../plan/plan.ts';
import type { PlannedTrial } from '../plan/trials.ts';
import { headerOf } from '../run/manifest.ts';
import { listProject, saveProject } from '../run/project-files.ts';
import { withExecutor } from '../scheduler/executors.ts';
import {
  type Executor,
  Scheduler,
  type SchedulerOptions,
  type TrialRequest,
} from '../scheduler/scheduler.ts';
import { type Limits, type Spent, StopConditions } from '../scheduler/stop-conditions.ts';
import type { TrialRecord } from '../trial/run-trial.ts';

interface DiagnosticOptions extends SchedulerOptions {
  purpose: Purpose;
  /** The run that is being diagnosed. */
  parent?: Run;
  /** The new run's folder. Default: inside the parent's, or else beside the spec's other runs. */
  out?: string;
  overrides?: Overrides;
  /** Default: that of a sweep with these overrides. */
  plan?: Plan;
  limits?: Limits;
  probe?: ProbeSettings;
  /** The header of the run in `out`, to go on with it. */
  resumed?: RunHeader;
  /** For work that is part of the parent's run: its executor, whose workers leave when that closes, and what it has spent. */
  within?: { executor: Executor; spent: Spent };
}

/** The trials of a probe, an explanation or a replay. They are recorded in a run of their own, which counts toward no rate. */
export interface DiagnosticRun {
  loaded: LoadedSpec;
  redact: Redact;
  /** What it has recorded so far. */
  record: Run;
  scheduler: Scheduler;
  /** A request for the scheduler that runs a trial under a new id and records it, with any fields that `annotate` adds. */
  request(
    planned: PlannedTrial,
    onSaved: (record: TrialRecord) => void,
    annotate?: (record: TrialRecord) => Partial<Trial>,
  ): TrialRequest;
}

export async function withDiagnosticRun<Result>(
  loaded: LoadedSpec,
  options: DiagnosticOptions,
  work: (run: DiagnosticRun) => Promise<Result>,
): Promise<Result> {
  const { purpose, parent, out, probe, resumed, within } = options;
  const { overrides = {}, plan = planOf(loaded, overrides) } = options;
  const now = new Date();
  const id = resumed?.id ?? `${newRunId(now)}-${purpose}`;
  const dir = out ?? (parent ? childDir(parent.location, id) : defaultRunDir(loaded.dir, id));
  const hidden = parent ? [...loaded.hidden, resolve(parent.location)] : loaded.hidden;
  // Only a probe can be resumed, which needs its project's files and the time that it has spent.
  const project = probe && !resumed ? await listProject(loaded) : undefined;
  const invocation = probe && new InvocationLog(dir);

  async function use(executor: Executor): Promise<Result> {
    const header: RunHeader = resumed ?? {
      ...headerOf(loaded, executor, overrides, plan, { id, dir, now }),
      purpose,
      ...(parent && { parent: relative(dir, parent.location) }),
      ...(probe && { probe }),
    };
    const redact = redactorOf(loaded.spec);
    const writer = resumed
      ? RunWriter.reopen(dir)
      : RunWriter.create(dir, header, () => project && saveProject(dir, project));
    const record = runIn(dir, header, { trials: resumed ? (await readRun(dir)).trials : [] });
    invocation?.startTrials();
    const ms = sum(invocation?.earlier.map(({ spentMs }) => spentMs) ?? []);
    const spent = within
      ? { ...within.spent, trials: [...within.spent.trials, ...record.trials] }
      : resumed && { ms, replacedUsd: 0, trials: record.trials };
    const scheduler = new Scheduler(executor, new StopConditions(options.limits, spent), options);
    const earlier = record.trials.length;
    let requests = 0;
    const copied = new Set<string>();
    /** The parent's executor keeps initial states in the parent's folder. */
    function copyStates({ initialState = {} }: Trial, from: string): void {
      for (const hash of Object.values(initialState).filter((each) => !copied.has(each)))
        copied.add(writeState(dir, readState(from, hash)));
    }

    const request: DiagnosticRun['request'] = (planned, onSaved, annotate) => {
      const trialId = createHash('sha256')
        .update(`${id} ${earlier} ${++requests}`)
        .digest('hex')
        .slice(0, 12);
      const { key, task, recorded, survey, ...stored } = planned;
      return {
        planned: { ...planned, key: { ...key, id: trialId } },
        attempt: 1,
        onResult(result) {
          const trial = { ...result.trial, ...annotate?.(result), plan: redact(stored) as unknown as Json };
          if (within && parent) copyStates(trial, parent.location);
          writer.store({ ...result, trial });
          record.trials.push(trial);
          onSaved({ ...result, trial });
        },
      };
    };
    try {
      const result = await work({ loaded, redact, record, scheduler, request });
      for (const trial of scheduler.regrade(record.trials))
        record.trials[record.trials.findIndex(({ id }) => id === trial.id)] = writer.amend(trial);
      return result;
    } finally {
      writer.close();
    }
  }
  const done = within ? use(within.executor) : withExecutor({ ...loaded, hidden }, { id, dir }, options, use);
  return done.finally(() => invocation?.end());
}
