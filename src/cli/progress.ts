import { clock, count } from '../core/text.ts';
import type { Progress, Report, Run, RunOptions } from '../index.ts';
import { printReports, type ReportFlags } from './options.ts';
import { confirm, isInteractive, printable } from './output.ts';

export const interrupted = 130;

/** Aborts on Ctrl-C or a request to end. A second one exits at once, and the watchdog cleans up. */
export function interruption(): AbortSignal {
  const stop = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'])
    process.on(name, () => (stop.signal.aborted ? process.exit(interrupted) : stop.abort()));
  return stop.signal;
}

type Hooks = Pick<RunOptions, 'signal' | 'onProgress' | 'onWarning' | 'onNotice' | 'confirm'>;

/** Shows the progress of some trials, and lets Ctrl-C stop them. */
export async function withProgress(
  start: (hooks: Hooks) => Promise<Run>,
): Promise<{ run: Run; line: ProgressLine; signal: AbortSignal }> {
  const line = new ProgressLine(process.stderr);
  const signal = interruption();
  const run = await start({
    signal,
    onProgress: (progress) => line.update(progress),
    onWarning: (warning) => line.say(`Warning: ${warning}`),
    onNotice: (text) => line.say(text),
    confirm: (question) => line.pausedFor(() => confirm(question)),
  }).finally(() => line.end());
  return { run, line, signal };
}

/** Watches a run, and prints its report. Gives undefined if it was stopped. */
export async function runAndReport(
  start: (hooks: Hooks) => Promise<Run>,
  flags: ReportFlags & { queue?: string },
): Promise<Report | undefined> {
  const { run, line, signal } = await withProgress(start);
  const { report } = await import('../present/data/report.ts');
  const { finishCommand, withLocation, withoutLocation } = await import('../present/data/commands.ts');
  const anywhere = report(withoutLocation(run), { ...flags, baseline: run.baseline });
  const result = withLocation(anywhere, run.location);
  if (signal.aborted && (result.unfinished || run.probe?.ended === false)) {
    line.say(
      `Interrupted. To finish the run: ${finishCommand(run)}${flags.queue ? ', with the same --queue' : ''}`,
    );
    return undefined;
  }
  if (result.stop) line.say(`Stopped early. ${result.stop.message}`);
  await printReports([{ run, report: result }], flags);
  if ([run.baseline, flags.streak, flags.target].every((choice) => choice === undefined))
    await (await import('../commands/viewer/kept-overview.ts')).readyForViewer(run, anywhere);
  return result;
}

const redrawMs = 100;
/** Without a terminal, a line is printed for each tenth of the run, at intervals between these two bounds. */
const plainLineMs = { least: 1000, most: 30_000 };

/** One line on standard error, redrawn on a terminal and repeated now and then elsewhere. */
class ProgressLine {
  readonly #stream: NodeJS.WriteStream;
  readonly #live: boolean;
  #first: { at: number; done: number } | undefined;
  #printed = { at: 0, tenth: 0 };
  #progress: Progress | undefined;
  #timer: NodeJS.Timeout | undefined;
  #paused = false;

  constructor(stream: NodeJS.WriteStream) {
    this.#stream = stream;
    this.#live = isInteractive(stream);
  }

  update(progress: Progress): void {
    if (progress.probing && !this.#progress?.probing) this.end();
    this.#progress = progress;
    if (this.#first) return;
    this.#first = { at: performance.now(), done: doneIn(progress) };
    this.#printed.at = this.#first.at;
    this.#timer = setInterval(() => this.#draw(), redrawMs).unref();
    if (!this.#live && !progress.probing)
      this.say(`Running ${count(progress.planned - doneIn(progress), 'trial')}`);
  }

  /** Prints a line that stays. */
  say(text: string): void {
    this.#stream.write(`${this.#live ? '\r\x1b[K' : ''}${printable(text)}\n`);
  }

  /** Stops redrawing while the user is asked a question. */
  async pausedFor<Answer>(ask: () => Promise<Answer>): Promise<Answer> {
    this.#paused = true;
    if (this.#live) this.#stream.write('\r\x1b[K');
    try {
      return await ask();
    } finally {
      this.#paused = false;
    }
  }

  end(): void {
    clearInterval(this.#timer);
    if (!this.#progress || !this.#first) return;
    if (this.#live) this.#stream.write('\r\x1b[K');
    else this.say(`${counts(this.#progress)}, in ${clock(performance.now() - this.#first.at)}`);
    this.#first = undefined;
    this.#printed.tenth = 0;
  }

  #draw(): void {
    if (this.#paused || !this.#progress || !this.#first) return;
    const now = performance.now();
    const done = doneIn(this.#progress);
    const share = done / this.#progress.planned;
    const leftMs = ((now - this.#first.at) / (done - this.#first.done)) * (this.#progress.planned - done);
    const text = `${counts(this.#progress)}${done > this.#first.done ? `, about ${clock(leftMs)} left` : ''}`;
    if (this.#live) {
      const bar = '█'.repeat(Math.floor(share * 16)).padEnd(16, '░');
      this.#stream.write(`\r${`${bar} ${text}`.slice(0, (this.#stream.columns || 80) - 1)}\x1b[K`);
      return;
    }
    const tenth = Math.floor(share * 10);
    const dueMs = tenth > this.#printed.tenth ? plainLineMs.least : plainLineMs.most;
    if (now - this.#printed.at < dueMs) return;
    this.#printed = { at: now, tenth };
    this.say(text);
  }
}

function doneIn({ passed, failed, errored }: Progress): number {
  return passed + failed + errored;
}

function counts(progress: Progress): string {
  const { planned, passed, failed, errored } = progress;
  // A probe looks for failures, so their number would only alarm.
  if (progress.probing) return `Probe: ${doneIn(progress)}/${planned} trials`;
  return `${doneIn(progress)}/${planned} trials: ${passed} passed, ${failed} failed${errored > 0 ? `, ${errored} errored` : ''}`;
}

/** Does some work with a count of its progress on one line of a terminal. */
export async function withTicker<Result>(
  noun: string,
  work: (onProgress: (done: number, of: number) => void) => Promise<Result>,
): Promise<Result> {
  const show = (text: string): void => void (process.stderr.isTTY && process.stderr.write(`\r\x1b[K${text}`));
  try {
    return await work((done, of) => show(`${done} of ${of} ${noun}`));
  } finally {
    show('');
  }
}
