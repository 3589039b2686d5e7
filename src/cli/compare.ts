import type { Command } from 'commander';
import { type Format, formatOption, print, runArgument } from './options.ts';

export function compareCommand(program: Command): void {
  program
    .command('compare')
    .description('compare each later run with the first, or the agents of one run, on reliability and cost')
    .argument('[run...]', `${runArgument} (default: latest)`)
    .addOption(formatOption('markdown'))
    .action(async (locations: string[], { format }: { format: Format }) => {
      const { compare, openRun, renderComparison, renderComparisonMarkdown } = await import('../index.ts');
      const runs = await Promise.all(
        (locations.length > 0 ? locations : ['latest']).map((each) => openRun(each)),
      );
      print(compare(runs), format, format === 'markdown' ? renderComparisonMarkdown : renderComparison);
    });
}
