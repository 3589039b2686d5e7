import type { Report, Run, RunOptions } from '../index.ts';
import { printReports, type ReportFlags } from './options.ts';
import { ProgressLine } from './progress.ts';
import { confirm } from './terminal.ts';

export const interrupted = 130;

type Hooks = Pick<RunOptions, 'signal' | 'onProgress' | 'onWarning' | 'confirm'>;

/** Shows the progress of some trials, and lets Ctrl-C stop them. */
export async function watched(
  start: (hooks: Hooks) => Promise<Run>,
): Promise<{ run: Run; line: ProgressLine; signal: AbortSignal }> {
  const line = new ProgressLine(process.stderr);
  const stop = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    // A second signal does not wait for the first to be dealt with: the watchdog clears up.
    process.on(name, () => (stop.signal.aborted ? process.exit(interrupted) : stop.abort()));
  }
  const run = await start({
    signal: stop.signal,
    onProgress: (progress) => line.update(progress),
    onWarning: (warning) => line.say(`Warning: ${warning}`),
    confirm: (question) => line.pausedFor(() => confirm(question)),
  }).finally(() => line.end());
  return { run, line, signal: stop.signal };
}

/** Watches a run, and prints its report. Gives undefined if it was stopped. */
export async function watch(
  start: (hooks: Hooks) => Promise<Run>,
  flags: ReportFlags & { queue?: string },
  baseline?: Run,
): Promise<Report | undefined> {
  const { run, line, signal } = await watched(start);
  const { report } = await import('../index.ts');
  const { withLocation, withoutLocation } = await import('../present/data/commands.ts');
  const anywhere = report(withoutLocation(run), { ...flags, baseline });
  const result = withLocation(anywhere, run.location);
  if (signal.aborted && result.unfinished) {
    line.say(
      `Interrupted. To finish the run: ${result.unfinished.command}${flags.queue ? ', with the same --queue' : ''}`,
    );
    return undefined;
  }
  if (result.stop) line.say(`Stopped early. ${result.stop.message}`);
  await printReports([{ run, report: result }], flags);
  if ([baseline, flags.streak, flags.target].every((choice) => choice === undefined))
    await (await import('../commands/viewer/kept-overview.ts')).readyForViewer(run, anywhere);
  return result;
}
