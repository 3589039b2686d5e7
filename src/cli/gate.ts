import { type Command, Option } from 'commander';
import { sweepAt } from '../core/run.ts';
import type { Run } from '../index.ts';
import { type Format, printReports, reportFormatOption, runArgument } from './options.ts';
import { type ReadFlags, readOptions, withReadFlags } from './read-options.ts';

interface Flags extends ReadFlags {
  baseline?: string;
  spec?: string;
  recheck?: string;
  allowInconclusive?: boolean;
  format: Format;
}

const NO_RULES = `
No rule was evaluated, so only a task that fails every clean trial can fail this command.
Put rules in a file, and add --spec rules.yaml:

  gate:
    - { metric: pass^1, atLeast: 0.8 }
`;

export function gateCommand(program: Command): void {
  withReadFlags(program.command('gate'))
    .description('judge a finished run again, without running anything, and exit with its verdict')
    .argument('[run]', runArgument, 'latest')
    .option('--baseline <run>', 'an earlier run for the gate to compare with')
    .option('--spec <spec>', "judge by this file's gate, in place of the run's own")
    .addOption(
      new Option('--recheck <spec>', "first grade it, and any baseline, by this file's checks").conflicts(
        'spec',
      ),
    )
    .option(
      '--allow-inconclusive',
      'exit 0 in place of 3 if the only cause is too few trials, some errored trials or a spent budget',
    )
    .addOption(reportFormatOption())
    .action(async (location: string, flags: Flags) => {
      const { spec, allowInconclusive = false, format } = flags;
      const { exitCode } = await import('../present/data/status.ts');
      const { gate, refuseSuperseded } = await import('../commands/gate.ts');
      const { recheck } = await import('../commands/recheck/recheck.ts');
      const { report } = await import('../present/data/report.ts');
      const { openEach } = await import('../engine/run/open.ts');
      const isLatest = location === 'latest';
      if (isLatest) refuseSuperseded();
      const locations = flags.baseline === undefined ? [location] : [location, flags.baseline];
      const [run, baseline] = (await openEach(locations.map(sweepAt), readOptions(flags))) as [Run, Run?];
      const evaluated =
        flags.recheck === undefined
          ? { run, report: report(run, { gate: await gate(run, { baseline, spec, isLatest }) }) }
          : await recheck(
              run,
              flags.recheck,
              baseline && { baseline: (await recheck(baseline, flags.recheck)).run },
            );
      await printReports([evaluated], { format, allowInconclusive });
      if (evaluated.report.gate.rules.length === 0) process.stderr.write(NO_RULES);
      process.exitCode = exitCode(evaluated.report, { allowInconclusive });
    });
}
