import type { Command } from 'commander';
import type { CollectOptions } from '../index.ts';
import { type Format, formatOption, number, print, repeated } from './options.ts';
import { say } from './output.ts';

export function collectCommand(program: Command): void {
  program
    .command('collect')
    .description("receive production traces over OTLP/HTTP, and score them by the spec's checks")
    .argument('[spec]', 'the spec whose checks apply (default: seatrial.yaml, if there is one)')
    .option('--spec <spec>', 'the spec, in place of the argument')
    .option('--out <dir>', 'the run to start or add to (default: .seatrial/production)')
    .option('--port <port>', 'the port to listen on; 0 takes a free one (default: 4318)', number)
    .option('--host <host>', 'the address to listen on; any but loopback needs a token (default: 127.0.0.1)')
    .option(
      '--token <token>',
      'what senders must give as "Authorization: Bearer TOKEN" (default: $SEATRIAL_COLLECT_TOKEN)',
    )
    .option('--sample <share>', 'the share of traces to keep, chosen by trace id (default: 1)', number)
    .option('--redact <pattern>', 'a regular expression for more text to hide; may be repeated', repeated)
    .option(
      '--settle <time>',
      'score a trace once it has its root and has been quiet this long (default: 2s)',
    )
    .option('--wait <time>', 'how long to wait for a root span (default: 1m)')
    .option(
      '--max-pending <n>',
      'tell senders to retry while this many traces await a score (default: 10000)',
      number,
    )
    .option('--baseline <run>', 'the run whose pass rate the alarm watches for (default: latest)')
    .option(
      '--from <file>',
      'score the traces in this file or folder, and do not listen; may be repeated',
      repeated,
    )
    .addOption(formatOption())
    .action(async (spec: string | undefined, { format, ...flags }: CollectOptions & { format: Format }) => {
      const { collect } = await import('../commands/production/collect.ts');
      const { renderCollected } = await import('../commands/production/production-text.ts');
      const collector = await collect({ ...flags, spec: spec ?? flags.spec, onWarning: say });
      // A second signal ends it at once, which loses nothing.
      for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'])
        process.once(name, () => void collector.stop().catch(() => {}));
      for (const note of collector.notes) say(note);
      if (collector.url)
        say(`Listening on ${collector.url} and writing to ${collector.location}. Ctrl-C stops it.`);
      print(await collector.ended, format, renderCollected);
    });
}
