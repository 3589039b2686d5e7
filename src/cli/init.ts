import { type Command, Option } from 'commander';
import { listed } from '../core/text.ts';
import type { InitOptions } from '../index.ts';
import { type Format, formatOption, print } from './options.ts';
import { say } from './output.ts';
import { interrupted } from './progress.ts';

export function initCommand(program: Command): void {
  program
    .command('init')
    .usage('[options] [-- command...]')
    .description('write a spec from one real run of your agent, or a small working project')
    .argument('[command...]', "the agent's command line, after --")
    .option('--input <text>', 'what to ask the agent, on stdin and in ${input}')
    .option('--url <path>', 'for a web app: the path that takes a message (default: look for it)')
    .addOption(
      new Option('--language <name>', "what to write in (default: the project's language)").choices([
        'python',
        'javascript',
      ]),
    )
    .addOption(formatOption())
    .action(async (words: string[], { format, ...flags }: InitOptions & { format: Format }) => {
      const { init } = await import('../commands/init/init.ts');
      // The watchdog ends the command once this process has gone.
      process.once('SIGINT', () => process.exit(interrupted));
      const [first = '', second] = words;
      const command = second === undefined && /\s/.test(first) ? first : words;
      const result = await init({ ...flags, command, onNotice: say });
      for (const warning of result.warnings) say(`Warning: ${warning}`);
      print(result, format, ({ files }) => `Wrote ${listed(files)}. Read the spec, then: seatrial run\n`);
    });
}
