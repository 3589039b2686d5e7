import { HarnessError } from '../../../core/errors.ts';
import type { CommandLine } from '../../../core/schemas.ts';
import { expand } from '../../../core/template.ts';
import { describeExit, withLog } from '../../sandbox/child.ts';
import { expandAll, launchOf, privateEnv } from '../../sandbox/command-line.ts';
import type { PrepareContext } from '../service-kind.ts';
import type { StartServer } from './server.ts';

const resetLimitMs = 5 * 60_000;

/** A server of the user's that is already up. */
export function urlServer(
  url: string,
  {
    env,
    headers,
    reset,
  }: { env?: Record<string, string>; headers?: Record<string, string>; reset?: CommandLine },
  { specDir, supervisor }: PrepareContext,
): StartServer {
  return async ({ scope, dir, handsOff, signal }) => {
    if (reset && !handsOff) {
      const child = supervisor.start(
        launchOf(reset, scope, specDir, { ...privateEnv(dir), ...expandAll(env, scope) }),
      );
      child.process.stdin?.end();
      const exit = await child.finish(resetLimitMs, signal);
      if (exit?.type !== 'exited' || exit.code !== 0) {
        throw new HarnessError(
          withLog(`its reset command ${exit ? describeExit(exit) : 'did not end in 5m'}`, child),
        );
      }
    }
    return { url: expand(url, scope), upstream: { headers: expandAll(headers, scope) } };
  };
}
