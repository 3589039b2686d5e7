import type { Command } from 'commander';
import { printReports, type ReportFlags, runArgument, withReportFlags } from './options.ts';

export function reportCommand(program: Command): void {
  withReportFlags(program.command('report'))
    .description("print a run's figures")
    .argument('[run...]', `${runArgument} (default: latest)`)
    .action(async (locations: string[], flags: ReportFlags) => {
      const { openRun, report } = await import('../index.ts');
      const runs = await Promise.all(
        (locations.length > 0 ? locations : ['latest']).map((location) => openRun(location)),
      );
      await printReports(
        runs.map((run) => ({ run, report: report(run, flags) })),
        flags,
      );
    });
}
