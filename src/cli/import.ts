import type { Command } from 'commander';
import { type Format, formatOption, print } from './options.ts';
import { interrupted } from './progress.ts';
import { type ReadFlags, readOptions, withReadFlags } from './read-options.ts';

const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'];

export function importCommand(program: Command): void {
  const command = program
    .command('import')
    .description("turn another tool's results or traces into one run")
    .argument('<file...>', 'files or folders, in any format that Seatrial reads; they may be gzipped')
    .option('--out <dir>', "the run's folder (default: a new one in .seatrial/runs/)")
    .addOption(formatOption());
  withReadFlags(command).action(
    async (files: string[], flags: ReadFlags & { out?: string; format: Format }) => {
      const { importRun } = await import('../ingest/importers/save.ts');
      const { renderImported } = await import('../present/terminal/results.ts');
      const overview = new (await import('../commands/viewer/kept-overview.ts')).ImportOverview();
      const stop = new AbortController();
      const abort = (): void => stop.abort();
      for (const name of signals) process.once(name, abort);
      try {
        const imported = await importRun(files, {
          ...readOptions(flags),
          out: flags.out,
          signal: stop.signal,
          onTrial: overview.add,
        });
        print(imported, flags.format, renderImported);
        for (const name of signals) process.off(name, abort);
        await overview.keep(imported.run.location);
      } catch (error) {
        if (!stop.signal.aborted) throw error;
        process.stderr.write('Interrupted. No run was written.\n');
        process.exitCode = interrupted;
      }
    },
  );
}
