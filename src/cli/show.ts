import type { Command } from 'commander';
import { type Format, formatOption, print, runArgument } from './options.ts';

export function showCommand(program: Command): void {
  program
    .command('show')
    .description('show one trial, step by step')
    .argument('<run>', runArgument)
    .argument('<trial>', "a trial's id, or the start of it")
    .addOption(formatOption())
    .action(async (location: string, id: string, { format }: { format: Format }) => {
      const { openRun, renderTrial, show } = await import('../index.ts');
      print(await show(await openRun(location), id), format, renderTrial);
    });
}
