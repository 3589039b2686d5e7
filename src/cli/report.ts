import type { Command } from 'commander';
import { print, type ReportFlags, runArgument, withReportFlags } from './options.ts';

export function reportCommand(program: Command): void {
  withReportFlags(program.command('report'))
    .description("print a run's figures")
    .argument('[run...]', `${runArgument} (default: latest)`)
    .action(async (locations: string[], flags: ReportFlags) => {
      const { openRun, renderReport, report } = await import('../index.ts');
      const runs = await Promise.all(
        (locations.length > 0 ? locations : ['latest']).map((location) => openRun(location)),
      );
      const reports = runs.map((run) => report(run, flags));
      print(reports.length > 1 ? reports : reports[0], flags.format, (_, style) =>
        reports.map((one) => renderReport(one, style, flags)).join('\n'),
      );
    });
}
