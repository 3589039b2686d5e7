import type { Command } from 'commander';
import { concurrencyOption, type Format, formatOption, number, print, repeated } from './options.ts';
import { withTicker } from './progress.ts';

export function paraphraseCommand(program: Command): void {
  program
    .command('paraphrase')
    .description("have a model reword each task's input, into a file to review and commit")
    .argument('[spec]', 'the spec (default: the one in this folder)')
    .option('--count <n>', 'paraphrases of each input (default: 3)', number)
    .option('--task <id>', 'only this task; may be repeated', repeated)
    .addOption(concurrencyOption('inputs at once'))
    .addOption(formatOption())
    .action(
      async (
        spec: string | undefined,
        flags: { format: Format; count?: number; task?: string[]; concurrency?: number },
      ) => {
        const { paraphrase } = await import('../commands/paraphrase.ts');
        const { renderParaphrased } = await import('../present/terminal/results.ts');
        const result = await withTicker('inputs', (onProgress) => paraphrase(spec, { ...flags, onProgress }));
        print(result, flags.format, renderParaphrased);
      },
    );
}
