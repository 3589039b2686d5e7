import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Report, Run } from '../index.ts';
import { type FormatName, formats } from '../present/formats/index.ts';
import type { Style } from '../present/terminal/layout.ts';
import { stdout, styleOf } from './output.ts';

export type Format = 'text' | 'json' | FormatName;

/** Text and JSON, and any other formats that the command has. */
export function formatOption(...others: string[]): Option {
  return new Option('--format <format>', 'how to print the results')
    .choices(['text', 'json', ...others])
    .default('text');
}

export function concurrencyOption(description = 'trials at once'): Option {
  return new Option('-j, --concurrency <n>', description).argParser(number);
}

export function queueOption(
  description = 'have workers run the trials, through this Redis: redis://host:6379',
): Option {
  return new Option('--queue <url>', description);
}

export function reportFormatOption(...others: string[]): Option {
  return formatOption(...Object.keys(formats), ...others);
}

/** The flags that tune a report's figures, and how much of them the text shows. */
export interface ReportFlags {
  format: Format;
  full?: boolean;
  streak?: number;
  target?: number;
  allowInconclusive?: boolean;
}

export function withReportFlags(command: Command, ...otherFormats: string[]): Command {
  return command
    .option('--full', 'print every figure, and not only the verdict, the findings and pass^k')
    .option(
      '--streak <n>',
      'report the chance that this many tasks in a row all pass (default: 10)',
      numberThat((n) => Number.isInteger(n) && n > 0, 'a whole number above 0'),
    )
    .option(
      '--target <rate>',
      'the success rate at which work could run unreviewed (default: 0.95)',
      numberThat((rate) => rate > 0 && rate < 1, 'between 0 and 1'),
    )
    .addOption(reportFormatOption(...otherFormats));
}

/** Checked while parsing, so that a typo is reported before the run starts. */
export function numberThat(fits: (value: number) => boolean, wanted: string): (text: string) => number {
  return (text) => {
    if (!fits(number(text))) throw new InvalidArgumentError(`It must be ${wanted}.`);
    return number(text);
  };
}

export const runArgument = 'a run\'s folder or id, "latest", or another tool\'s results';

export function print<Result>(
  result: Result,
  format: Format,
  render: (result: Result, style: Style) => string,
): void {
  stdout.write(
    format === 'json' ? `${JSON.stringify(result, null, 2)}\n` : render(result, styleOf(process.stdout)),
  );
}

/** Prints one document for all of the runs. */
export async function printReports(
  runs: readonly { run: Run; report: Report }[],
  flags: ReportFlags & { recheck?: string },
): Promise<void> {
  const { format } = flags;
  if (format !== 'text' && format !== 'json') {
    const render = await formats[format]();
    const whole =
      format === 'html' ? await (await import('../commands/viewer/embed.ts')).withSteps(runs) : runs;
    stdout.write(render(whole, flags));
    return;
  }
  const { renderReport } = await import('../present/terminal/run.ts');
  const reports = runs.map(({ report }) => report);
  // These two flags tune figures that only the full report gives.
  const full = flags.full || flags.streak !== undefined || flags.target !== undefined;
  const recheck = flags.recheck === undefined ? [] : ['--recheck', flags.recheck];
  print(reports.length > 1 ? reports : reports[0], format, (_, style) =>
    runs
      .map(({ run, report }) =>
        renderReport(report, style, { full, flags: [...(run.flags ?? []), ...recheck] }),
      )
      .join('\n'),
  );
}

export function number(text: string): number {
  if (!/^-?(\d+\.?\d*|\.\d+)$/.test(text.trim())) throw new InvalidArgumentError('It must be a number.');
  return Number(text);
}

/** `0,0.1,0.2`, or the flag given again. */
export function numbers(text: string, earlier: number[] = []): number[] {
  return [...earlier, ...text.split(',').map(number)];
}

export function repeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}
