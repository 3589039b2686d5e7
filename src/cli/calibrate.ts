import type { Command } from 'commander';
import { concurrencyOption, type Format, formatOption, number, print } from './options.ts';
import { withTicker } from './progress.ts';

interface Flags {
  format: Format;
  spec?: string;
  check?: string;
  run?: string;
  repeats?: number;
  concurrency?: number;
}

export function calibrateCommand(program: Command): void {
  program
    .command('calibrate')
    .description('measure a judge against labelled rows, so that reports can correct for its error')
    .argument('<labels>', 'a .csv, .tsv or .jsonl file: "label", with "answer", "transcript" or "trial"')
    .option('--spec <spec>', 'the spec with the judge check (default: the one in this folder)')
    .option('--check <name>', "which judge: its check's name, or some words of its rubric")
    .option('--run <run>', 'the run whose trials the rows name (default: latest)')
    .option('--repeats <n>', 'how often each row is asked (default: 3)', number)
    .addOption(concurrencyOption('requests to the judge at once'))
    .addOption(formatOption())
    .action(async (labels: string, flags: Flags) => {
      const { calibrate } = await import('../commands/calibrate/calibrate.ts');
      const { renderCalibration } = await import('../present/terminal/results.ts');
      const result = await withTicker('verdicts', (onProgress) =>
        calibrate(labels, { ...flags, onProgress }),
      );
      print(result, flags.format, renderCalibration);
    });
}
