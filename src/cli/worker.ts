import type { Command } from 'commander';
import { count } from '../core/text.ts';
import { concurrencyOption, queueOption } from './options.ts';
import { say } from './output.ts';

export function workerCommand(program: Command): void {
  program
    .command('worker')
    .description('take trials from a queue and run them, for runs of this spec')
    .argument('[spec]', 'a .yaml, .json, .ts or .js file (default: seatrial.yaml)')
    .addOption(queueOption('the Redis that the runs use, as in redis://host:6379').makeOptionMandatory())
    .addOption(concurrencyOption())
    .option('--once', 'exit when a run that it worked on is over')
    .action(
      async (spec: string | undefined, flags: { queue: string; concurrency?: number; once?: boolean }) => {
        const { worker } = await import('../engine/run/worker.ts');
        const [leave, stop] = [new AbortController(), new AbortController()];
        for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
          process.on(name, () => {
            if (leave.signal.aborted) return stop.abort();
            say('Leaving once the trials under way have ended. A second signal drops them.');
            leave.abort();
          });
        }
        let trials = 0;
        await worker(spec, {
          ...flags,
          leave: leave.signal,
          signal: stop.signal,
          onReady: ({ name, width, queue }) =>
            say(`Worker ${name} is waiting on ${queue}, for ${count(width, 'trial')} at once.`),
          onJoin: (run) => say(`Joined run ${run}.`),
          onTrial: () => void trials++,
          onWarning: (warning) => say(`Warning: ${warning}`),
        });
        say(`Ran ${count(trials, 'trial')}.`);
      },
    );
}
