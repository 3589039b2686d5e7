import type { Command } from 'commander';
import type { HistoryOptions } from '../index.ts';
import { type Format, formatOption, numberThat, print } from './options.ts';
import { stdout } from './output.ts';

export function historyCommand(program: Command): void {
  program
    .command('history')
    .description('follow each gate figure, cost and task across runs, and say what got worse and when')
    .argument('[folder...]', "a run, or a folder with runs anywhere under it (default: this project's runs)")
    .option('--name <name>', 'the spec whose runs to take (default: that of the latest run)')
    .option('--branch <branch>', 'only the runs that were made on this branch')
    .option(
      '--last <n>',
      'how many of the latest runs to take (default: 30)',
      numberThat((n) => Number.isInteger(n) && n > 0, 'a whole number above 0'),
    )
    .option('--full', 'print every finding, figure, task and run')
    .addOption(formatOption('markdown', 'csv', 'html'))
    .action(async (locations: string[], flags: HistoryOptions & { full?: boolean; format: Format }) => {
      const { format } = flags;
      const seatrial = await import('../index.ts');
      const { runs, ...caveats } = await seatrial.openHistory(locations, flags);
      const found = seatrial.history(runs, caveats);
      if (format === 'html') {
        const reported = runs.map((run) => ({ run, report: seatrial.report(run) }));
        stdout.write(seatrial.renderHistoryHtml(found, await seatrial.withSteps(reported)));
      } else if (format === 'markdown') stdout.write(seatrial.renderHistoryMarkdown(found));
      else if (format === 'csv') stdout.write(seatrial.renderHistoryCsv(found));
      else print(found, format, (_, style) => seatrial.renderHistory(found, style, flags));
    });
}
