import type { Command } from 'commander';
import type { TrialFilter } from '../index.ts';
import { type Format, formatOption, print, repeated, runArgument } from './options.ts';
import { filesOf, type ReadFlags, readOptions, withMoreFiles } from './read-options.ts';

export function trialsCommand(program: Command): void {
  withMoreFiles(program.command('trials'))
    .description("list a run's trials")
    .argument('[run]', runArgument, 'latest')
    .option('--failed', 'only those that failed')
    .option('--errored', 'only those that errored')
    .option('--task <id>', 'only this task; may be repeated, and * stands for any text', repeated)
    .option('--agent <name>', 'only this agent; may be repeated, and * stands for any text', repeated)
    .addOption(formatOption())
    .action(async (location: string, flags: TrialFilter & ReadFlags & { format: Format }) => {
      const { openRun } = await import('../engine/run/open.ts');
      const { renderTrials } = await import('../present/terminal/trials.ts');
      const { trials } = await import('../engine/run/browse.ts');
      const run = await openRun(filesOf(location, flags), readOptions(flags));
      print(trials(run, flags), flags.format, renderTrials);
    });
}
