import type { Command } from 'commander';
import { sweepAt } from '../core/run.ts';
import { type Format, formatOption, print, runArgument } from './options.ts';
import { type ReadFlags, readOptions, withReadFlags } from './read-options.ts';

export function compareCommand(program: Command): void {
  withReadFlags(program.command('compare'))
    .description('compare each later run with the first, or the agents of one run, on reliability and cost')
    .argument('[run...]', `${runArgument} (default: latest)`)
    .addOption(formatOption('markdown'))
    .action(async (locations: string[], { format, ...flags }: ReadFlags & { format: Format }) => {
      const { compare } = await import('../present/data/comparison.ts');
      const { renderComparisonMarkdown } = await import('../present/formats/markdown.ts');
      const { renderComparison } = await import('../present/terminal/comparison.ts');
      const { openEach } = await import('../engine/run/open.ts');
      const runs = await openEach(
        (locations.length > 0 ? locations : ['latest']).map(sweepAt),
        readOptions(flags),
      );
      print(compare(runs), format, format === 'markdown' ? renderComparisonMarkdown : renderComparison);
    });
}
