import type { Command } from 'commander';
import type { ProductionOptions } from '../index.ts';
import { type Format, formatOption, print } from './options.ts';
import { type ReadFlags, readOptions, withReadFlags } from './read-options.ts';

type Flags = ProductionOptions & ReadFlags & { baseline: string; format: Format };

export function productionCommand(program: Command): void {
  withReadFlags(program.command('production'))
    .description(
      'compare production traces with your tests: the pass rate over time, an alarm, and what no task covers',
    )
    .argument('[run]', 'a collected run, or a file or folder of traces', 'production')
    .option('--baseline <run>', 'the run of your tests', 'latest')
    .option('--agent <name>', 'which agent of that run is in production, if it has several')
    .option('--since <time>', 'leave out earlier traces, and so start the alarm afresh')
    .addOption(formatOption())
    .action(async (location: string, flags: Flags) => {
      const { openRun } = await import('../engine/run/open.ts');
      const { production, productionExitCode } = await import('../commands/production/production.ts');
      const { renderProduction } = await import('../commands/production/production-text.ts');
      const result = production(
        await openRun(location, readOptions(flags)),
        await openRun(flags.baseline),
        flags,
      );
      print(result, flags.format, renderProduction);
      process.exitCode = productionExitCode(result);
    });
}
