import { type Command, Option } from 'commander';
import type { ProbeOptions, ProbeReportOptions, Run } from '../index.ts';
import {
  concurrencyOption,
  type Format,
  formatOption,
  number,
  print,
  queueOption,
  repeated,
} from './options.ts';
import { interrupted, withProgress } from './progress.ts';

interface PrintFlags extends ProbeReportOptions {
  format: Format;
  full?: boolean;
}

export function probeCommand(program: Command): void {
  program
    .command('probe')
    .description('try each fault at each call of a passing trial')
    .argument('[spec]', 'a .yaml, .json, .ts or .js file (default: seatrial.yaml)')
    .option('--out <dir>', "the probe's folder (default: a new one in .seatrial/runs/ beside the spec)")
    .option('--resume <run>', 'finish a probe that was stopped: its folder, its id, or "latest"')
    .option('--depth <n>', 'with 2, also try a second fault during each recovery', number)
    .option('--tries <n>', 'how many trials must pass for a fault to count as survived (default: 1)', number)
    .option('--task <id>', 'only this task; may be repeated, and * stands for any text', repeated)
    .option('--agent <name>', 'only this agent; may be repeated, and * stands for any text', repeated)
    .option('--seed <n>', 'the seed of every random draw', number)
    .addOption(concurrencyOption())
    .addOption(queueOption())
    .option('-y, --yes', 'run over 200 trials on a real model without asking')
    .addOption(
      new Option(
        '--fail-on <severity>',
        'exit 1 only on a finding of this severity or worse (default: bounded, which means any finding)',
      ).choices(['bounded', 'silent', 'catastrophic']),
    )
    .option('--full', 'print every finding and every table')
    .addOption(formatOption())
    .action(async (spec: string | undefined, flags: ProbeOptions & PrintFlags) => {
      const { probe } = await import('../engine/probe/probe.ts');
      const { probeExitCode, probeReport } = await import('../present/data/probe.ts');
      const { run, line, signal } = await withProgress((hooks) => probe(spec, { ...flags, ...hooks }));
      const { finishCommand } = await import('../present/data/commands.ts');
      const finish = `To finish it: ${finishCommand(run)}`;
      if (signal.aborted) line.say(`Interrupted. This is what had been tried. ${finish}`);
      else if (run.stop) line.say(`Stopped early. ${run.stop.message} ${finish}`);
      await printProbes([run], flags);
      process.exitCode = signal.aborted ? interrupted : probeExitCode(probeReport(run, flags));
    });
}

export async function printProbes(runs: readonly Run[], flags: PrintFlags): Promise<void> {
  const { probeReport } = await import('../present/data/probe.ts');
  const { renderProbe } = await import('../present/terminal/run.ts');
  const reports = runs.map((run) => probeReport(run, flags));
  print(reports.length > 1 ? reports : reports[0], flags.format, (_, style) =>
    reports.map((report) => renderProbe(report, style, flags)).join('\n'),
  );
}
