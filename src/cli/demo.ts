import type { Command } from 'commander';
import type { DemoOptions } from '../index.ts';
import { number, type ReportFlags, withReportFlags } from './options.ts';
import { interrupted, runAndReport } from './progress.ts';

const introduction = `A refund desk: an HTTP shop on SQLite, and two tool-calling agents, one naive and one careful.
Both sound sure of themselves. Seatrial checks the shop's database, and not only what they say.
`;

export function demoCommand(program: Command): void {
  const command = program
    .command('demo')
    .description('run the bundled example, with no key and no set-up')
    .option(
      '--upstream <url>',
      'use a real Chat Completions API in place of the script, with any key in OPENAI_API_KEY',
    )
    .option('--model <name>', "the model to ask there (default: gpt-4o-mini); alone, it means OpenAI's API")
    .option('--out <dir>', "the run's folder (default: a new one in .seatrial/runs/)")
    .option('--trials <n>', 'trials of each task in each cell', number)
    .option('--seed <n>', 'the seed of every random draw', number)
    .option('-j, --concurrency <n>', 'trials at once', number)
    .option('--no-probe', 'do not probe after the sweep')
    .option(
      '-y, --yes',
      'run over 200 trials on a real model without asking, once the pilot has given the price',
    );
  withReportFlags(command).action(async (flags: DemoOptions & ReportFlags) => {
    const { demo } = await import('../commands/demo.ts');
    process.stderr.write(`${introduction}\n`);
    const report = await runAndReport((hooks) => demo({ ...flags, ...hooks }), flags);
    // The naive agent is meant to fail the gate, so only a demo that could not run is an error.
    if (!report) process.exitCode = interrupted;
    else if (report.trials.passed + report.trials.failed === 0) process.exitCode = 4;
  });
}
