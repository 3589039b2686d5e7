import type { Command } from 'commander';
import { type Format, formatOption, print } from './options.ts';

export function doctorCommand(program: Command): void {
  program
    .command('doctor')
    .description('check which servers and tools this machine has, and say how to install the rest')
    .addOption(formatOption())
    .action(async ({ format }: { format: Format }) => {
      const { doctor } = await import('../commands/doctor.ts');
      const { renderDoctor } = await import('../present/terminal/results.ts');
      print(await doctor(), format, renderDoctor);
    });
}
