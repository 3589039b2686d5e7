import {
  appendFileSync,
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readFileSync,
  readSync,
  statSync,
  truncateSync,
} from 'node:fs';
import { open } from 'node:fs/promises';
import { codeOf, HarnessError, InputError, messageOf } from '../core/errors.ts';
import { parseOwnJson } from '../core/json.ts';
import { tellsOfNoRoom } from '../core/paths.ts';
import type { RunHeader } from '../core/run.ts';
import type { Step } from '../core/step.ts';
import type { Trial } from '../core/trial.ts';
import { answerSetApart } from './bodies.ts';
import { bodiesDir, headerFile, stepsDir, trialsFile, writeWhole } from './layout.ts';
import { Lock } from './lock.ts';
import { writeSteps } from './steps.ts';
import { trialTable } from './trial-table.ts';

/** Trials that make more files than this between two flushes are cheap to repeat, and are left to the system. */
const mostFiles = 100;

/** Forces what was written onto the disk, in the background, so that a power cut costs only the last few seconds. */
class Flusher {
  readonly #index: string;
  #files: string[] = [];
  #changed = false;
  #busy = false;

  /** `index` is the file that refers to the others, and goes last. */
  constructor(index: string) {
    this.#index = index;
  }

  wrote(files: readonly string[]): void {
    this.#changed = true;
    if (this.#files.length <= mostFiles) this.#files = this.#files.concat(files);
  }

  async flush(): Promise<void> {
    if (this.#busy || !this.#changed) return;
    const files = this.#files.length > mostFiles ? [] : this.#files;
    this.#files = [];
    this.#changed = false;
    this.#busy = true;
    // Some file systems cannot sync, which must not stop the run.
    for (const file of [...files, this.#index]) await flushFile(file).catch(() => {});
    this.#busy = false;
  }
}

async function flushFile(file: string): Promise<void> {
  const handle = await open(file, 'r+');
  await handle.sync().finally(() => handle.close());
}

/** How often the lock is renewed, and what was written is forced onto the disk. */
const upkeepMs = 2000;

type TrialWithSteps = { trial: Trial; steps: readonly Step[] };

export class RunFolderFull extends HarnessError {}

/** The one writer of a run's folder. It only ever appends. */
export class RunWriter {
  readonly #dir: string;
  readonly #lock: Lock;
  readonly #flusher: Flusher;
  readonly #upkeep: NodeJS.Timeout;
  readonly #trials: number;
  readonly #kept = trialTable();
  /** Summaries that have yet to be written, and how many characters of them there may be. */
  #waiting = '';
  #mostWaiting = 0;
  #renewedAt = Date.now();
  /** After a failed write nothing more is added, since it may have left half a line. */
  #failure: unknown;

  static create(dir: string, header: RunHeader, beforeHeader?: () => void): RunWriter {
    refuseToOverwrite(dir);
    const writer = new RunWriter(dir);
    try {
      // Another run may have come and gone before the lock was ours.
      refuseToOverwrite(dir);
      // The header makes the folder a run that can be resumed, so whatever a resume relies on is written first.
      beforeHeader?.();
      writeWhole(headerFile(dir), `${JSON.stringify(header, null, 2)}\n`);
    } catch (error) {
      writer.close();
      throw withFolderNamed(error, dir);
    }
    writer.#flusher.wrote([headerFile(dir)]);
    return writer;
  }

  /** For a run whose design is known only at its end. Until its header is written, the folder is no run. */
  static headless(dir: string): RunWriter {
    const writer = new RunWriter(dir);
    // So there is nothing to resume after a crash, and summaries can wait to be written together.
    writer.#mostWaiting = 1 << 16;
    return writer;
  }

  static reopen(dir: string): RunWriter {
    const writer = new RunWriter(dir);
    // A line torn by a crash would swallow the next one.
    truncateSync(trialsFile(dir), endOfLastLine(trialsFile(dir)));
    return writer;
  }

  private constructor(dir: string) {
    try {
      for (const folder of [stepsDir(dir), bodiesDir(dir)]) mkdirSync(folder, { recursive: true });
      this.#lock = new Lock(dir);
      this.#trials = openSync(trialsFile(dir), 'a');
    } catch (error) {
      if (!codeOf(error) || tellsOfNoRoom(error)) throw withFolderNamed(error, dir);
      throw new InputError(
        `cannot write a run to ${dir} (${messageOf(error)}). Choose another folder with --out.`,
      );
    }
    this.#dir = dir;
    this.#flusher = new Flusher(trialsFile(dir));
    this.#upkeep = setInterval(() => this.#keepUp(), upkeepMs).unref();
  }

  /** Stores a trial, and gives its summary as a reader would. */
  append(result: TrialWithSteps): Trial {
    return this.#kept(JSON.parse(this.store(result)) as Trial);
  }

  /** Replaces the summary of a stored trial. Its steps stay as they are. */
  amend(trial: Trial): Trial {
    return this.append({ trial, steps: [] });
  }

  /** The summary goes last: a trial counts only once all of it is on disk. Gives the summary's line. */
  store({ trial, steps }: TrialWithSteps): string {
    // The timer has not had its turn if this process was suspended, or appends without a pause.
    if (Date.now() - this.#renewedAt > 2 * upkeepMs) this.#keepUp();
    if (this.#failure) throw this.#failure;
    try {
      const written: string[] = [];
      writeSteps(this.#dir, trial, steps, written);
      const line = JSON.stringify(answerSetApart(this.#dir, trial, written));
      this.#waiting += `${line}\n`;
      if (this.#waiting.length > this.#mostWaiting) this.#writeWaiting();
      this.#flusher.wrote(written);
      return line;
    } catch (error) {
      if (codeOf(error)) this.#failure = withFolderNamed(error, this.#dir);
      throw this.#failure ?? error;
    }
  }

  /** Sets `design.fittedToBudget`, the one thing in a header that changes. The file keeps the format that it has. */
  markFitted(isFitted: boolean): void {
    const file = headerFile(this.#dir);
    const stored = parseOwnJson(readFileSync(file, 'utf8')) as unknown as RunHeader;
    const design = { ...stored.design, fittedToBudget: isFitted || undefined };
    writeWhole(file, `${JSON.stringify({ ...stored, design }, null, 2)}\n`);
    this.#flusher.wrote([file]);
  }

  close(): void {
    clearInterval(this.#upkeep);
    try {
      if (this.#waiting) this.#writeWaiting();
    } catch (error) {
      throw withFolderNamed(error, this.#dir);
    } finally {
      closeSync(this.#trials);
      this.#lock.release();
    }
  }

  #writeWaiting(): void {
    const lines = this.#waiting;
    this.#waiting = '';
    appendFileSync(this.#trials, lines);
  }

  #keepUp(): void {
    this.#renewedAt = Date.now();
    try {
      this.#lock.renew();
    } catch (error) {
      if (error instanceof HarnessError) this.#failure ??= error;
    }
    void this.#flusher.flush();
  }
}

/** The system's own message for a write does not say where it was. */
function withFolderNamed(error: unknown, dir: string): unknown {
  return tellsOfNoRoom(error) ? new RunFolderFull(`cannot write to ${dir} (${messageOf(error)})`) : error;
}

/** Read from the end, since a collected run may be larger than memory. */
function endOfLastLine(file: string): number {
  const [descriptor, block] = [openSync(file, 'r'), Buffer.alloc(1 << 16)];
  try {
    for (let end = statSync(file).size; end > 0; end -= block.length) {
      const start = Math.max(0, end - block.length);
      const at = block.subarray(0, readSync(descriptor, block, 0, end - start, start)).lastIndexOf('\n');
      if (at >= 0) return start + at + 1;
    }
    return 0;
  } finally {
    closeSync(descriptor);
  }
}

export function refuseToOverwrite(dir: string): void {
  // A run that was killed before it wrote its header leaves an empty list of trials, which is nothing to keep.
  if (existsSync(headerFile(dir)) || (existsSync(trialsFile(dir)) && statSync(trialsFile(dir)).size > 0)) {
    throw new InputError(
      `${dir} already holds a run. Choose another folder, or finish that run with --resume.`,
    );
  }
}
