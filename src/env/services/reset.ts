import { HarnessError } from '../../core/errors.ts';
import { describeExit, withLog } from '../sandbox/child.ts';
import type { Launch, Supervisor } from '../sandbox/supervisor.ts';

const limitMs = 5 * 60_000;

/** Runs the command that resets a server of the user's. `whose` is as in "its". */
export async function runReset(
  whose: string,
  launch: Launch,
  supervisor: Supervisor,
  signal: AbortSignal,
): Promise<void> {
  const child = supervisor.start(launch);
  child.process.stdin?.end();
  const exit = await child.finish(limitMs, signal);
  if (exit?.type === 'exited' && exit.code === 0) return;
  throw new HarnessError(
    withLog(`${whose} reset command ${exit ? describeExit(exit) : 'did not end in 5m'}`, child),
  );
}
