import { mkdirSync } from 'node:fs';
import { Supervisor } from '../../env/sandbox/supervisor.ts';
import { writeState } from '../../record/bodies.ts';
import { bodiesDir } from '../../record/layout.ts';
import { takesTurns } from '../../spec/services.ts';
import type { LoadedSpec } from '../../spec/spec.ts';
import type { PlannedTrial } from '../plan/trials.ts';
import type { RunContext } from '../trial/context.ts';
import { Controls } from '../trial/controls.ts';
import { prepareRun } from '../trial/prepare.ts';
import { runTrial, type TrialRecord } from '../trial/run-trial.ts';
import { Slot } from '../trial/slot.ts';
import { Attempts } from './attempts.ts';
import type { Executor, ExecutorOptions } from './scheduler.ts';

/** Does some work with an executor for one run, and leaves none of its processes behind. */
export async function withExecutor<Result>(
  loaded: LoadedSpec,
  run: { id: string; dir: string },
  options: ExecutorOptions,
  work: (executor: Executor) => Promise<Result>,
): Promise<Result> {
  const use = (executor: Executor): Promise<Result> => work(executor).finally(() => executor.close());
  if (options.queue === undefined)
    return withRunContext(loaded, run.dir, (context) =>
      use(new LocalExecutor(context, run.dir, options.concurrency)),
    );
  const { QueueExecutor } = await import('./queue/coordinator.ts');
  return use(await QueueExecutor.open(loaded, run, { ...options, queue: options.queue }));
}

/** Runs trials on this machine, in slots that are opened as they are needed. */
export class LocalExecutor implements Executor {
  readonly capacity: number;
  readonly notes: readonly string[];
  readonly confined: boolean;
  readonly #context: RunContext;
  readonly #controls = new Controls();
  readonly #attempts: Attempts | undefined;
  readonly #slots: Promise<Slot>[] = [];
  readonly #free: Promise<Slot>[] = [];

  /** `dir` is the run's folder, which may say that workers began some of these trials before. */
  constructor(context: RunContext, dir: string | undefined, concurrency = context.spec.concurrency) {
    this.capacity =
      context.network.fixedPorts.size > 0 || takesTurns(context.spec, context.driver.confined)
        ? 1
        : concurrency;
    this.notes = context.driver.notes;
    this.confined = context.driver.confined;
    this.#context = context;
    this.#attempts = dir === undefined ? undefined : new Attempts(context.spec, dir);
  }

  get busy(): number {
    return this.#slots.length - this.#free.length;
  }

  async run(planned: PlannedTrial, asked: number, signal: AbortSignal): Promise<TrialRecord> {
    const attempt = this.#attempts?.next(planned, asked) ?? asked;
    if (typeof attempt !== 'number') return attempt;
    const slot = this.#free.pop() ?? this.#open();
    try {
      return await runTrial(
        planned,
        attempt,
        { run: this.#context, slot: await slot, controls: this.#controls },
        signal,
      );
    } finally {
      this.#free.push(slot);
    }
  }

  async close(): Promise<void> {
    // A slot that did not open has already failed its trial.
    await Promise.allSettled(this.#slots.map(async (slot) => (await slot).close()));
  }

  #open(): Promise<Slot> {
    const slot = Slot.open(this.#context, this.#slots.length + 1);
    this.#slots.push(slot);
    return slot;
  }
}

/**
 * Prepares what all trials share, does some work, and leaves no process or scratch file behind, however the work ends.
 * With no `runDir`, initial states are kept in the scratch folder.
 */
export async function withRunContext<Result>(
  loaded: LoadedSpec,
  runDir: string | undefined,
  work: (context: RunContext) => Promise<Result>,
): Promise<Result> {
  const supervisor = new Supervisor();
  const teardowns: (() => Promise<void>)[] = [() => supervisor.close()];
  try {
    if (!runDir) mkdirSync(bodiesDir(supervisor.scratch));
    return await work(
      await prepareRun(
        loaded,
        runDir,
        { supervisor, defer: (teardown) => teardowns.unshift(teardown) },
        (state) => writeState(runDir ?? supervisor.scratch, state),
      ),
    );
  } finally {
    // A teardown that fails must not hide the work's own result or error, or hold up the other teardowns.
    for (const teardown of teardowns) await teardown().catch(() => {});
  }
}
