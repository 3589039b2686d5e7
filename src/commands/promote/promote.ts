import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf, InputError, messageOf } from '../../core/errors.ts';
import { FORMAT, type Run } from '../../core/run.ts';
import type { Step } from '../../core/step.ts';
import type { Trial } from '../../core/trial.ts';
import { type ExplainOptions, explain, faultyTrial } from '../../engine/explain/explain.ts';
import { type Explanation, savedExplanation } from '../../engine/explain/explanation.ts';
import { pinsFor } from '../../engine/explain/pins.ts';
import { specOf } from '../../engine/replay/replan.ts';
import { show } from '../../engine/run/browse.ts';
import { loadSpec } from '../../spec/load.ts';
import { regressionsDir } from '../../spec/regressions.ts';
import { redactorOf } from '../../spec/secrets.ts';
import type { LoadedSpec } from '../../spec/spec.ts';
import { findSpec } from '../../spec/spec-file.ts';
import { copyOfShipped } from './copy.ts';
import { loosePins, narrowingOf } from './narrowing.ts';
import { keepIfValid } from './refusal.ts';
import { type Draft, draftOf, regressionText } from './regression.ts';
import { draftOfTrace, type TraceTaskOptions } from './trace-task.ts';

export interface PromoteOptions extends ExplainOptions, TraceTaskOptions {
  /** The new task's id, which also names its file. Default: the task's, with the cause. */
  id?: string;
  /** Default: enough that the failure shows 99 times in 100. */
  trials?: number;
}

export interface Promotion {
  format: typeof FORMAT;
  /** The new task's id. */
  task: string;
  file: string;
  text: string;
  /** For a spec that came with Seatrial, such as the demo's: the copy of it that the task is kept beside. */
  copy?: string;
  /** False if the same task was there already. */
  written: boolean;
  trials: number | null;
  /** The chance that a run fails the task while the agent is as it was. Null if that was not measured. */
  catches: number | null;
}

const MOST_PEERS = 20;
const ID = /^[\p{L}\p{N}_][\p{L}\p{N}_.-]{0,99}$/u;

/**
 * Writes a failure, shrunk, as a regression task beside the spec, which every later run includes. It explains the
 * trial first unless that has been done, and never changes a file that exists.
 *
 * @example
 * const { file } = await promote(await openRun(), '3fa2');
 */
export async function promote(run: Run, id: string, options: PromoteOptions = {}): Promise<Promotion> {
  const { id: name, trials = 1 } = options;
  if (name !== undefined && !ID.test(name))
    throw new InputError(`"${name}" cannot name a file. Give --id letters, digits, "-", "_" and ".".`);
  if (!Number.isInteger(trials) || trials < 1)
    throw new InputError(`--trials must be a whole number above 0, and not ${trials}.`);
  const { trial, steps = [] } = run.header.source.type === 'import' ? {} : await faultyTrial(run, id);
  const loaded = await (trial ? specOf(run, options) : loadSpec(options.spec, options.dir, { toRun: false }));
  if (!loaded.file)
    throw new InputError('a regression task is kept beside a spec file. Name one with --spec.');
  const { file } = loaded;
  const keep = (draft: Draft): Promotion => {
    const copy = copyOfShipped(file);
    return { ...write(draft, regressionsDir(copy ?? file), loaded, name), ...(copy && { copy }) };
  };
  if (!trial) {
    const trace = await show(run, id);
    // The trace was not recorded by this spec, and so may hold its secrets.
    const input = redactorOf(loaded.spec)(trace.input);
    const task = keep(await draftOfTrace(run, { ...trace, input }, loaded, options));
    return keepIfValid(task, loaded, { ...options, spec: task.copy ?? options.spec });
  }

  const kept = savedExplanation(run, trial);
  const explanation = kept && isSettled(kept) ? kept : await explain(run, id, options);
  // A name and a count were enough to pin the reruns. The task needs narrower pins, because the agent will change.
  const { minimal } = explanation;
  const precedent = { input: trial.input, peers: await peersOf(run, trial) };
  const pins =
    minimal.pins &&
    pinsFor(minimal.faults, steps, minimal.pins, (step) => narrowingOf(step, steps, precedent));
  const draft = draftOf(
    run,
    trial,
    { ...explanation, minimal: { ...minimal, pins } },
    loaded,
    options.trials,
  );
  const story = [...draft.story, ...loosePins(pins ?? [], steps)];
  return keep({ ...draft, story });
}

/** The steps of some other trials of the same task: of those that passed, if any did. */
function peersOf(run: Run, { id, agent, task }: Trial): Promise<Step[][]> {
  const others = run.trials.filter(
    (other) => other.id !== id && other.agent === agent && other.task === task,
  );
  const passed = others.filter(({ outcome }) => outcome === 'passed');
  return Promise.all(
    (passed.length > 0 ? passed : others).slice(0, MOST_PEERS).map((peer) => run.steps(peer)),
  );
}

/** Whether explaining again would only say the same. */
export function isSettled({ cause, stressed, reruns, budget }: Explanation): boolean {
  return cause.type !== 'unknown' || (stressed.same > 0 && reruns < budget.reruns);
}

/** Takes the first id that is free, or whose file holds this very task. */
function write(draft: Draft, dir: string, { spec }: LoadedSpec, wanted: string | undefined): Promotion {
  const text = regressionText(draft);
  const { catches, keys } = draft;
  for (let n = 1; ; n++) {
    const task = wanted ?? (n === 1 ? draft.id : `${draft.id}-${n}`);
    const file = join(dir, `${task}.yaml`);
    const result = { format: FORMAT, task, file, trials: keys.trials ?? null, catches } as const;
    const there = existsSync(file) ? readFileSync(file, 'utf8') : undefined;
    if (there !== undefined && substanceOf(there) === substanceOf(text))
      return { ...result, text: there, written: false };
    const isFree = there === undefined && !spec.tasks.some(({ id }) => id === task);
    if (isFree && create(dir, file, text)) return { ...result, text, written: true };
    if (wanted) throw new InputError(`there is already a task called "${task}". Give another --id.`);
  }
}

/** Two trials that shrink to one failure differ only in their comments. */
function substanceOf(text: string): string {
  return text.replace(/^#.*\n/gm, '');
}

function create(dir: string, file: string, text: string): boolean {
  try {
    mkdirSync(dir, { recursive: true });
    writeFileSync(file, text, { flag: 'wx' });
    return true;
  } catch (error) {
    if (codeOf(error) === 'EEXIST' && (error as NodeJS.ErrnoException).syscall === 'open') return false;
    throw new InputError(
      `cannot write the task (${messageOf(error)}). Make sure that ${dir} can be a folder of yours.`,
    );
  }
}

/** Imported results name no spec of their own, so there must be one here, or at `spec`. */
export function requireSpec({ header }: Run, spec: string | undefined): void {
  if (header.source.type !== 'import') return;
  findSpec(
    spec,
    'A promoted task is kept beside a spec, whose agent runs it. Write one with "seatrial init -- COMMAND", where COMMAND starts your agent, or name one with --spec.',
  );
}
