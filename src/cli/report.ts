import { pipeline } from 'node:stream/promises';
import type { Command } from 'commander';
import type { Run } from '../index.ts';
import { limitHeapGrowth } from './heap.ts';
import { printReports, type ReportFlags, runArgument, withReportFlags } from './options.ts';
import { stdout } from './output.ts';
import { printProbes } from './probe.ts';
import { type ReadFlags, readOptions, withReadFlags } from './read-options.ts';

export function reportCommand(program: Command): void {
  withReadFlags(withReportFlags(program.command('report'), ...traceFormats))
    .description("print a run's figures")
    .argument('[run...]', `${runArgument} (default: latest)`)
    .option('--recheck <spec>', "grade it by this spec's checks, from its record and snapshots")
    .action(async (locations: string[], flags: ReportFlags & ReadFlags & { recheck?: string }) => {
      // A report's work on a large run makes long lists and drops them, and V8 would let those pile up.
      limitHeapGrowth(10);
      const { report } = await import('../present/data/report.ts');
      const { openRuns } = await import('../engine/run/open.ts');
      const runs = await openRuns(locations, readOptions(flags));
      const { refusedSinceLatest } = await import('../record/home.ts');
      const refused = (locations.length === 0 || locations.includes('latest')) && refusedSinceLatest();
      if (refused) process.stderr.write(`warning: ${refused}\n`);
      const isTable = ['text', 'json'].includes(flags.format) && flags.recheck === undefined;
      if (isTable && runs.every(({ header }) => header.purpose === 'probe')) return printProbes(runs, flags);

      if (flags.format === 'html' && flags.recheck === undefined) {
        const { probeReport } = await import('../present/data/probe.ts');
        const { renderHtml } = await import('../present/formats/html.ts');
        const { withSteps } = await import('../commands/viewer/embed.ts');
        const reported = runs.map((run) =>
          run.header.purpose === 'probe'
            ? { run, report: probeReport(run) }
            : { run, report: report(run, flags) },
        );
        stdout.write(renderHtml(await withSteps(reported)));
        return;
      }

      if (traceFormats.includes(flags.format)) return printTraces(runs, flags);
      await printReports(
        await Promise.all(
          runs.map(async (run) =>
            flags.recheck === undefined
              ? { run, report: report(run, flags) }
              : (await import('../commands/recheck/recheck.ts')).recheck(run, flags.recheck, flags),
          ),
        ),
        flags,
      );
    });
}

const traceFormats = ['otlp', 'otlp-lines'];

async function printTraces(
  runs: readonly Run[],
  { format, recheck: spec }: { format: string; recheck?: string },
): Promise<void> {
  const { exportOtlp } = await import('../commands/export-otlp.ts');
  const { recheck } = await import('../commands/recheck/recheck.ts');
  const graded = await Promise.all(runs.map(async (run) => (spec ? (await recheck(run, spec)).run : run)));
  const pieces = exportOtlp(graded, { lines: format === 'otlp-lines' });
  await pipeline(pieces, stdout, { end: false }).catch((error: unknown) => {
    // A failed write is reported as the command ends.
    if ((error as NodeJS.ErrnoException).syscall !== 'write') throw error;
  });
}
