import type { Command } from 'commander';
import type { ExplainOptions } from '../index.ts';
import { type Format, formatOption, number, print, runArgument } from './options.ts';
import { isInteractive } from './output.ts';
import { interrupted, interruption } from './progress.ts';
import { filesOf, type ReadFlags, readOptions, withMoreFiles } from './read-options.ts';

export interface ExplainFlags extends Pick<ExplainOptions, 'reruns' | 'usd' | 'concurrency'> {
  spec?: string;
  format: Format;
}

export function explainCommand(program: Command): void {
  withMoreFiles(withExplainFlags(program.command('explain').description('find why a trial failed')))
    .option('--baseline <run>', 'a run to take the passing trial from')
    .action(async (location: string, id: string, flags: ExplainFlags & ReadFlags & { baseline?: string }) => {
      const { explain } = await import('../engine/explain/explain.ts');
      const { openRun } = await import('../engine/run/open.ts');
      const { renderExplanation } = await import('../present/terminal/explanation.ts');
      const run = await openRun(filesOf(location, flags), readOptions(flags));
      const baseline = flags.baseline === undefined ? undefined : await openRun(flags.baseline);
      const result = await withRerunProgress((hooks) => explain(run, id, { ...flags, ...hooks, baseline }));
      if (result) print(result, flags.format, renderExplanation);
    });
}

export function withExplainFlags(command: Command): Command {
  return command
    .argument('<run>', runArgument)
    .argument('<trial>', "a failed trial's id, or the start of it")
    .option(
      '--reruns <n>',
      'the most reruns; with 0, only the records are compared (default: 200, or 100 on a real model)',
      number,
    )
    .option('--usd <amount>', "the most to spend on a real model (default: the spec's budget, or 5)", number)
    .option('--spec <file>', 'the spec, if it has moved')
    .option('-j, --concurrency <n>', 'reruns at once', number)
    .addOption(formatOption());
}

/** Shows the budget and the progress of reruns, and lets Ctrl-C stop them. Gives undefined if it did. */
export async function withRerunProgress<Result>(
  start: (hooks: Pick<ExplainOptions, 'signal' | 'onBudget' | 'onProgress' | 'onWarning'>) => Promise<Result>,
): Promise<Result | undefined> {
  const { describeBudget } = await import('../engine/explain/budget.ts');
  const live = isInteractive(process.stderr);
  const say = (text: string): void => void process.stderr.write(`${live ? '\r\x1b[K' : ''}${text}`);
  const signal = interruption();
  try {
    return await start({
      signal,
      onBudget: (budget) => say(`${describeBudget(budget)}\n`),
      onWarning: (warning) => say(`Warning: ${warning}\n`),
      // How many it will take is not known, so there is no bar.
      onProgress({ passed, failed, errored }) {
        const done = passed + failed + errored;
        if (live || done % 25 === 0)
          say(`Rerun ${done}: ${passed} passed, ${failed} failed${live ? '' : '\n'}`);
      },
    });
  } catch (error) {
    if (!signal.aborted) throw error;
    say('Interrupted.\n');
    process.exitCode = interrupted;
    return undefined;
  } finally {
    say('');
  }
}
