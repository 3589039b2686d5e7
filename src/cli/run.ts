import { type Command, Option } from 'commander';
import { sweepAt } from '../core/run.ts';
import type { RunOptions } from '../index.ts';
import {
  concurrencyOption,
  number,
  numbers,
  print,
  queueOption,
  type ReportFlags,
  repeated,
  withReportFlags,
} from './options.ts';
import { interrupted, runAndReport } from './progress.ts';

export interface RunFlags extends Omit<RunOptions, 'baseline'>, ReportFlags {
  baseline?: string;
  dryRun?: boolean;
  resume?: string;
  rerunErrored?: boolean;
  allowInconclusive?: boolean;
}

const fixedOnceBegun = [
  'out',
  'trials',
  'epsilon',
  'lambda',
  'quick',
  'seed',
  'task',
  'agent',
  'solution',
  'untilDecided',
  'probe',
  'shareReplies',
  'dryRun',
];

export function runCommand(program: Command): void {
  const command = program
    .command('run')
    .description('run every trial of a spec, print the report, and exit with its verdict')
    .argument('[spec]', 'a .yaml, .json, .ts or .js file (default: seatrial.yaml)');
  withRunFlags(command)
    .option('--agent <name>', 'only this agent; may be repeated, and * stands for any text', repeated)
    .addOption(
      new Option('--solution', "run each task's reference solution in place of the agents").conflicts([
        'agent',
        'queue',
        'baseline',
      ]),
    )
    .addOption(new Option('--resume <dir>', 'finish a run that was stopped').conflicts(fixedOnceBegun))
    .option('--rerun-errored', 'with --resume: also run each errored trial again')
    .action(runSpec);
  // Before the flags are read, since a bad flag refuses a run too.
  program.hook('preSubcommand', async (_program, chosen) => {
    if (chosen !== command) return;
    const { markRefused } = await import('../record/home.ts');
    process.once('exit', (code) => {
      const { dryRun, resume } = command.opts<RunFlags>();
      if (code === 2 && !dryRun && resume === undefined)
        markRefused(command.args.find((word) => !word.startsWith('-')));
    });
  });
}

export function withRunFlags(command: Command): Command {
  command
    .option('--out <dir>', "the run's folder (default: a new one in .seatrial/runs/ beside the spec)")
    .option('--trials <n>', 'trials of each task in each cell', number)
    .option('--epsilon <levels>', 'levels of rewording, as in 0,0.1,0.2', numbers)
    .option('--lambda <levels>', 'shares of calls that meet a fault, as in 0,0.1,0.2', numbers)
    .option('--quick', 'run only the clean cell and the highest level of each axis')
    .option('--seed <n>', 'the seed of every random draw', number)
    .option('--task <id>', 'only this task; may be repeated, and * stands for any text', repeated)
    .addOption(concurrencyOption())
    .addOption(queueOption())
    .option('--baseline <run>', 'an earlier run for the gate to compare with')
    .option(
      '--allow-inconclusive',
      'exit 0 in place of 3 if the only cause is too few trials, some errored trials or a spent budget',
    )
    .option(
      '-y, --yes',
      'run over 200 trials on a real model without asking, once the pilot has given the price',
    )
    .option('--until-decided', 'stop each cell as soon as its rules are settled')
    .option('--probe', 'probe after the sweep, even if the spec says not to')
    .option('--no-probe', 'do not probe after the sweep')
    .option('--share-replies', "share a real model's replies between trials, even if the spec says not to")
    .option('--no-share-replies', 'have every trial ask the model itself')
    .option('--dry-run', 'check the spec and say what would run');
  return withReportFlags(command);
}

export async function runSpec(spec: string | undefined, flags: RunFlags, command: Command): Promise<void> {
  const { exitCode } = await import('../present/data/status.ts');
  const { openRun } = await import('../engine/run/open.ts');
  const { plan, run } = await import('../engine/run/run.ts');
  const { renderPlan } = await import('../present/terminal/results.ts');
  const { resume } = await import('../engine/run/resume.ts');
  const { format, resume: location, allowInconclusive = false } = flags;
  if (flags.rerunErrored && location === undefined)
    command.error("error: option '--rerun-errored' needs '--resume <dir>'");
  if (flags.dryRun && format !== 'text' && format !== 'json')
    command.error(`error: option '--dry-run' prints text or json, not ${format}`);
  // Opened first, while "latest" still means the run before this one.
  const baseline = flags.baseline === undefined ? undefined : await openRun(sweepAt(flags.baseline));
  if (flags.dryRun) return print(await plan(spec, { ...flags, baseline }), format, renderPlan);
  const report = await runAndReport(
    (hooks) =>
      location === undefined
        ? run(spec, { ...flags, ...hooks, baseline })
        : resume(location, { ...flags, ...hooks, baseline, spec }),
    flags,
  );
  process.exitCode = report ? exitCode(report, { allowInconclusive }) : interrupted;
}
