import { type Command, Option } from 'commander';
import { type Format, formatOption, number, print, runArgument } from './options.ts';
import { interrupted } from './progress.ts';

interface Flags {
  format: Format;
  from?: number;
  spec?: string;
  out?: string;
  debug?: boolean;
  inspect?: number;
}

export function replayCommand(program: Command): void {
  program
    .command('replay')
    .description('run a trial again from its record, with no key and no network')
    .argument('<run>', runArgument)
    .argument('<trial>', "a trial's id, or the start of it")
    .argument('[command...]', 'after "--": run in place of the agent\'s command, as under a debugger')
    .option('--from <step>', 'replay the steps before this one, and go on live', number)
    .option('--spec <spec>', "the run's spec, if it has moved")
    .option('--out <dir>', "the replay's folder (default: inside the run's)")
    .option('--debug', 'run the agent with no timeout and no sandbox, for a debugger')
    .addOption(
      new Option('--inspect [port]', 'as --debug, and a Node agent waits for a debugger')
        .preset('9229')
        .argParser(number),
    )
    .addOption(formatOption())
    .action(async (location: string, id: string, words: string[], flags: Flags) => {
      const { openRun } = await import('../engine/run/open.ts');
      const { replay } = await import('../engine/replay/replay.ts');
      const { renderReplay, replayExitCode } = await import('../present/terminal/replay.ts');
      if (words.length > 0 && !process.argv.includes('--'))
        program.error(`error: unexpected "${words[0]}". A step goes after --from, and a command after "--".`);
      const run = await openRun(location);
      const interruption = new AbortController();
      for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => interruption.abort());
      const { signal } = interruption;
      if (flags.inspect)
        process.stderr.write(`The agent will wait for a debugger on 127.0.0.1:${flags.inspect}.\n`);
      try {
        const command = words.length > 0 ? words : undefined;
        const result = await replay(run, id, { ...flags, command, signal });
        print(result, flags.format, renderReplay);
        process.exitCode = replayExitCode(result);
      } catch (error) {
        if (!signal.aborted) throw error;
        process.exitCode = interrupted;
      }
    });
}
