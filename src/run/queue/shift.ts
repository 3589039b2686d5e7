import { setMaxListeners } from 'node:events';
import { gzipSync } from 'node:zlib';
import { HarnessError } from '../../core/errors.ts';
import { pause, within } from '../../core/time.ts';
import type { Trial } from '../../core/trial.ts';
import type { PlannedTrial } from '../../plan/trials.ts';
import { readState } from '../../store/state.ts';
import type { TrialRecord } from '../../trial/run-trial.ts';
import type { Stage } from '../../trial/stage.ts';
import { unconfinableKind } from '../../trial/tenancy.ts';
import type { Crew } from '../crew.ts';
import type { Line } from './line.ts';
import { beatMs, type Offer, type Result, silentBeats, type ToWorker } from './messages.ts';

/** A worker that is leaving waits this long for Redis to take a result. */
const longestWaitMs = 600_000;

/** What a worker brings to every run that it serves. */
export interface Bench {
  name: string;
  line: Line;
  stage: Stage;
  crew: Crew;
  /** Aborts when trials under way are to be dropped. */
  signal: AbortSignal;
  onTrial?(trial: Trial): void;
}

interface Held {
  attempt: number;
  cancel: AbortController;
  /** Kept until the coordinator has saved it, in case Redis loses it. */
  result?: { packed: Buffer; states: string[]; sentAt: number };
}

/** One worker's part in one run. */
export class Shift {
  readonly #run: string;
  readonly #bench: Bench;
  readonly #asking = new Map<string, (attempt: number | null) => void>();
  readonly #held = new Map<string, Held>();
  /** The initial states that the coordinator has. */
  readonly #delivered = new Set<string>();

  constructor(run: string, bench: Bench) {
    this.#run = run;
    this.#bench = bench;
  }

  /** Runs an offered trial, if the coordinator still wants it. */
  async take({ planned }: Offer): Promise<void> {
    const { stage, crew, signal, onTrial } = this.#bench;
    const { id } = planned.key;
    const attempt = this.#held.has(id) || this.#asking.has(id) ? null : await this.#ask(id);
    if (attempt === null) return;
    const task = planned.task ?? stage.spec.tasks.find((each) => each.id === planned.key.task);
    if (!task) throw new HarnessError(`the queue offered a task that the spec lacks: "${planned.key.task}"`);

    const held: Held = { attempt, cancel: new AbortController() };
    const cancel = (): void => held.cancel.abort();
    setMaxListeners(0, held.cancel.signal);
    this.#held.set(id, held);
    signal.addEventListener('abort', cancel);
    if (signal.aborted) cancel();
    const record = await crew
      .run({ ...planned, task } satisfies PlannedTrial, attempt, held.cancel.signal)
      .finally(() => signal.removeEventListener('abort', cancel));
    if (held.cancel.signal.aborted) return void this.#held.delete(id);
    held.result = this.#pack(record);
    onTrial?.(record.trial);
    await this.#send(id, held);
  }

  hear(message: Exclude<ToWorker, { type: 'unfit' }>): void {
    if (message.type !== 'forget') {
      this.#asking.get(message.trial)?.(message.type === 'go' ? message.attempt : null);
      return;
    }
    const held = this.#held.get(message.trial);
    if (message.saved) for (const hash of held?.result?.states ?? []) this.#delivered.add(hash);
    held?.cancel.abort();
    this.#held.delete(message.trial);
  }

  /** Answers the coordinator's beat, and sends again each result that it has been slow to save. */
  async answer(width: number): Promise<void> {
    const { name: worker, line } = this.#bench;
    await line.tellCoordinator(this.#run, { type: 'beat', worker, width, trials: [...this.#held.keys()] });
    for (const [id, held] of this.#held)
      if (held.result && performance.now() - held.result.sentAt > 2 * beatMs) await this.#send(id, held);
  }

  async #ask(trial: string): Promise<number | null> {
    const { name: worker, line, signal } = this.#bench;
    const answer = new Promise<number | null>((resolve) => this.#asking.set(trial, resolve));
    const ask = async (): Promise<number | null> =>
      (await line.tellCoordinator(this.#run, { type: 'ask', worker, trial })) > 0 ? answer : null;
    while (!line.up && !signal.aborted) await pause(beatMs / 10, signal);
    const answered = await within(ask(), silentBeats * beatMs, signal);
    this.#asking.delete(trial);
    return answered?.value ?? null;
  }

  #pack({ trial, steps, fatal }: TrialRecord): Held['result'] {
    const { name: worker, stage, crew } = this.#bench;
    const states = Object.values(trial.initialState ?? {}).filter((hash) => !this.#delivered.has(hash));
    // The run's header cannot say how each worker confines an agent.
    const agent = stage.spec.agents[trial.agent];
    const unconfined = !crew.confined && agent && !unconfinableKind(agent) ? crew.notes : [];
    const warnings = [...(trial.warnings ?? []), ...unconfined];
    const result: Result = {
      trial: { ...trial, worker, ...(warnings.length > 0 && { warnings }) },
      steps,
      fatal: fatal && `${fatal} (on worker ${worker})`,
      states: Object.fromEntries(states.map((hash) => [hash, readState(stage.supervisor.scratch, hash)])),
    };
    return { packed: gzipSync(JSON.stringify(result), { level: 1 }), states, sentAt: 0 };
  }

  async #send(trial: string, { attempt, result }: Held): Promise<void> {
    const { name: worker, line, signal } = this.#bench;
    if (!result) return;
    result.sentAt = performance.now();
    const sent = Promise.all([
      line.keepResult(this.#run, trial, attempt, result.packed),
      line.tellCoordinator(this.#run, { type: 'done', worker, trial, attempt }),
    ]);
    await within(sent, longestWaitMs, signal);
  }
}
