import { type Command, InvalidArgumentError } from 'commander';
import { isNumeral } from '../core/json.ts';
import { type ExplainFlags, withExplainFlags, withRerunProgress } from './explain.ts';
import { number, print, repeated } from './options.ts';
import { filesOf, type ReadFlags, readOptions, withMoreFiles } from './read-options.ts';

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
        const { openRun } = await import('../engine/run/open.ts');
        const { promote, requireSpec } = await import('../commands/promote/promote.ts');
        const { renderPromotion } = await import('../commands/promote/text.ts');
        const run = await openRun(filesOf(location, flags), readOptions(flags));
        requireSpec(run, flags.spec);
        const result = await withRerunProgress((hooks) =>
          promote(run, id, { ...flags, vars: flags.var ?? {}, ...hooks }),
        );
        if (result) print(result, flags.format, renderPromotion);
      },
    );
}

type Variables = Record<string, string | number>;

interface TraceFlags {
  expect?: string[];
  never?: string[];
  var?: Variables;
}

/** What a task needs and a trace does not hold. */
function withTraceFlags(command: Command): Command {
  return command
    .option(
      '--expect <check>',
      "for a trace or an import: what must hold, as in '{ called: refund }'; may be repeated",
      repeated,
    )
    .option('--never <check>', 'for a trace or an import: what must not hold; may be repeated', repeated)
    .option(
      '--var <name=value>',
      "for a trace or an import: a variable that the spec's checks use; may be repeated",
      variable,
    );
}

function variable(text: string, earlier: Variables = {}): Variables {
  const [, name, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (name === undefined || value === undefined) throw new InvalidArgumentError('It must be like order=A17.');
  return { ...earlier, [name]: isNumeral(value) ? Number(value) : value };
}
