import { createHash } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { relative, resolve } from 'node:path';
import type { Json } from '../core/json.ts';
import type { Purpose, Run, RunHeader } from '../core/run.ts';
import type { Redact } from '../core/secrets.ts';
import type { Trial } from '../core/trial.ts';
import type { Overrides } from '../plan/overrides.ts';
import { type Plan, planOf } from '../plan/plan.ts';
import type { PlannedTrial } from '../plan/trials.ts';
import { type Crew, type CrewOptions, withCrew } from '../run/crew.ts';
import { headerOf } from '../run/header.ts';
import { redactorOf } from '../spec/secrets.ts';
import type { LoadedSpec } from '../spec/spec.ts';
import { defaultRunDir, newRunId } from '../store/home.ts';
import { childDir } from '../store/layout.ts';
import { runIn } from '../store/reader.ts';
import { RunWriter } from '../store/writer.ts';
import type { TrialRecord } from '../trial/run-trial.ts';

export interface LabOptions extends CrewOptions {
  purpose: Purpose;
  /** The run that is being looked into. The lab's folder goes inside its own. */
  parent?: Run;
  /** The lab's folder. Default: inside the parent's, or else beside the spec's other runs. */
  out?: string;
  overrides?: Overrides;
  /** Default: that of a sweep with these overrides. */
  plan?: Plan;
  signal?: AbortSignal;
}

/** Runs diagnostic trials, and records them in a run of their own, which counts toward no rate. */
export class Lab {
  readonly loaded: LoadedSpec;
  readonly redact: Redact;
  /** What it has recorded so far. */
  readonly record: Run;
  readonly #crew: Crew;
  readonly #writer: RunWriter;
  readonly #signal: AbortSignal;
  readonly #underWay = new Set<Promise<unknown>>();
  #count = 0;

  constructor(loaded: LoadedSpec, record: Run, crew: Crew, writer: RunWriter, signal: AbortSignal) {
    this.loaded = loaded;
    this.redact = redactorOf(loaded.spec);
    this.record = record;
    this.#crew = crew;
    this.#writer = writer;
    this.#signal = signal;
  }

  get width(): number {
    return this.#crew.width;
  }

  /** Runs a trial under a new id, with `marks` added to its summary. Rejects once the lab is interrupted. */
  async run(
    planned: PlannedTrial,
    marks: Partial<Trial> | ((finished: TrialRecord) => Partial<Trial>) = {},
  ): Promise<TrialRecord> {
    this.#signal.throwIfAborted();
    const id = createHash('sha256')
      .update(`${this.record.header.id} ${++this.#count}`)
      .digest('hex');
    const running = this.#crew.run(
      { ...planned, key: { ...planned.key, id: id.slice(0, 12) } },
      1,
      this.#signal,
    );
    this.#underWay.add(running);
    const finished = await running.finally(() => this.#underWay.delete(running));
    this.#signal.throwIfAborted();

    const { key, task, recorded, survey, ...plan } = planned;
    const trial = {
      ...finished.trial,
      ...(typeof marks === 'function' ? marks(finished) : marks),
      plan: this.redact(plan) as unknown as Json,
    };
    this.#writer.append({ ...finished, trial });
    this.#crew.saved?.(trial);
    this.record.trials.push(trial);
    return { ...finished, trial };
  }

  async idle(): Promise<void> {
    await Promise.allSettled(this.#underWay);
  }
}

export function withLab<Result>(
  loaded: LoadedSpec,
  {
    purpose,
    parent,
    out,
    overrides = {},
    plan = planOf(loaded, overrides),
    signal,
    ...crewOptions
  }: LabOptions,
  work: (lab: Lab) => Promise<Result>,
): Promise<Result> {
  const now = new Date();
  const id = `${newRunId(now)}-${purpose}`;
  const dir = out ?? (parent ? childDir(parent.location, id) : defaultRunDir(loaded.dir, id));
  const hidden = parent ? [...loaded.hidden, resolve(parent.location)] : loaded.hidden;
  const done = new AbortController();
  const over = AbortSignal.any([done.signal, ...(signal ? [signal] : [])]);
  setMaxListeners(0, over);

  return withCrew({ ...loaded, hidden }, { id, dir }, crewOptions, async (crew) => {
    const header: RunHeader = {
      ...headerOf(loaded, crew, overrides, plan, { id, dir, now }),
      purpose,
      ...(parent && { parent: relative(dir, parent.location) }),
    };
    const writer = RunWriter.create(dir, header);
    const lab = new Lab(loaded, runIn(dir, header, { trials: [] }), crew, writer, over);
    try {
      return await work(lab);
    } finally {
      done.abort();
      await lab.idle();
      writer.close();
    }
  });
}
