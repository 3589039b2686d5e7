import type { Command } from 'commander';
import { type Format, formatOption, number, print, runArgument } from './options.ts';
import { filesOf, type ReadFlags, readOptions, withMoreFiles } from './read-options.ts';

type Flags = ReadFlags & { format: Format; state?: number };

export function showCommand(program: Command): void {
  withMoreFiles(program.command('show'))
    .description('show one trial, step by step')
    .argument('<run>', runArgument)
    .argument('<trial>', "a trial's id, or the start of it")
    .option('--state <step>', 'print what the services held after this step; 0 is the start', number)
    .addOption(formatOption())
    .action(async (location: string, id: string, { format, state, ...flags }: Flags) => {
      const { openRun } = await import('../engine/run/open.ts');
      const { renderState } = await import('../present/terminal/state.ts');
      const { renderTrial } = await import('../present/terminal/trial.ts');
      const { show, stateAt } = await import('../engine/run/browse.ts');
      const run = await openRun(filesOf(location, flags), readOptions(flags));
      if (state === undefined) print(await show(run, id), format, renderTrial);
      else print(await stateAt(run, id, state), format, renderState);
    });
}
