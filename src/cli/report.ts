import type { Command } from 'commander';
import { type Format, formatOption, print, runArgument } from './options.ts';

export function reportCommand(program: Command): void {
  program
    .command('report')
    .description("print a run's figures")
    .argument('[run...]', `${runArgument} (default: latest)`)
    .addOption(formatOption())
    .action(async (locations: string[], { format }: { format: Format }) => {
      const { openRun, renderReport, report } = await import('../index.ts');
      if (locations.length < 2) return print(report(await openRun(locations[0])), format, renderReport);
      const reports = (await Promise.all(locations.map((location) => openRun(location)))).map((run) =>
        report(run),
      );
      print(reports, format, (all, style) => all.map((one) => renderReport(one, style)).join('\n'));
    });
}
