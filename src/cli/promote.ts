import type { Command } from 'commander';
import { type ExplainFlags, explaining, withExplainFlags } from './explain.ts';
import { number, print } from './options.ts';
import { filesOf, type ReadFlags, readOptions, withMoreFiles } from './read-options.ts';
import { type TraceFlags, withTraceFlags } from './trace-options.ts';

export function promoteCommand(program: Command): void {
  withMoreFiles(withTraceFlags(withExplainFlags(program.command('promote'))))
    .description('make a failed trial, an imported one or a production trace a regression task')
    .option('--id <name>', "the new task's id, and its file's name")
    .option(
      '--trials <n>',
      'its trials in each run (default: enough to catch the failure 99 times in 100, up to 200)',
      number,
    )
    .action(
      async (
        location: string,
        id: string,
        flags: ExplainFlags & TraceFlags & ReadFlags & { id?: string; trials?: number },
      ) => {
        const { openRun, promote } = await import('../index.ts');
        const { renderPromotion } = await import('../commands/promote/text.ts');
        const { requireSpec } = await import('../commands/promote/promote.ts');
        const run = await openRun(filesOf(location, flags), readOptions(flags));
        requireSpec(run, flags.spec);
        const result = await explaining((hooks) =>
          promote(run, id, { ...flags, vars: flags.var ?? {}, ...hooks }),
        );
        if (result) print(result, flags.format, renderPromotion);
      },
    );
}
