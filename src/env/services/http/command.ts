import { mergeEnvironments } from '../../../core/environment.ts';
import { HarnessError } from '../../../core/errors.ts';
import type { CommandLine } from '../../../core/schemas.ts';
import { milliseconds, pause, within } from '../../../core/time.ts';
import { describeExit, withLog } from '../../sandbox/child.ts';
import { expandAll, launchOf, privateEnv } from '../../sandbox/command-line.ts';
import { isListening, reservePort } from '../ports.ts';
import type { PrepareContext } from '../service-kind.ts';
import type { StartServer } from './server.ts';

/** How long a server that hung up on its last call is given to turn out dead. */
const dyingMs = 2000;

/** A process for each trial, which is ready once its port takes a connection. */
export function commandServer(
  command: CommandLine,
  {
    env,
    startTimeout = '30s',
    isolate = true,
  }: { env?: Record<string, string>; startTimeout?: string; isolate?: boolean },
  { specDir, supervisor }: PrepareContext,
): StartServer {
  return async ({ scope, dir, env: shared, project, signal }) => {
    const { port, release } = await reservePort();
    const environment = mergeEnvironments(privateEnv(dir), shared, expandAll(env, scope), {
      PORT: String(port),
    });
    const launch = launchOf(command, scope, specDir, environment);
    const child = supervisor.start(isolate ? project.files.moved(launch) : launch);
    const stop = async (): Promise<void> => {
      await child.kill();
      release();
    };

    const deadline = performance.now() + milliseconds(startTimeout);
    while (!(await isListening(port))) {
      const late = performance.now() > deadline || signal.aborted;
      if (late || !child.running) {
        await stop();
        const cause = late
          ? `nothing listened on 127.0.0.1:$PORT within ${startTimeout}`
          : `it ${describeExit(await child.ended)}`;
        throw new HarnessError(withLog(cause, child));
      }
      await pause(10);
    }
    return {
      url: `http://127.0.0.1:${port}`,
      upstream: { keepHost: true },
      async death(steps) {
        // Its connections close before its exit is reported, and the agent may have ended in between.
        if (steps.findLast(({ error, real }) => error || real)?.error) await within(child.ended, dyingMs);
        if (child.running) return undefined;
        return withLog(`${describeExit(await child.ended)} during the trial`, child);
      },
      stop,
    };
  };
}
