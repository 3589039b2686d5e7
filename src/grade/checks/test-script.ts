import { milliseconds } from '../../core/time.ts';
import { describeExit } from '../../env/sandbox/child.ts';
import type { Evidence } from './check.ts';

/** A script with no `#!` line is run by the shell that calls it, and benchmarks expect that to be Bash. */
const inBestShell = 'exec 2>&1; chmod +x "$0"; command -v bash >/dev/null && exec bash -c "$0"; exec "$0"';

/** Runs a benchmark's test script in the trial's container, and gives all that it printed. Its exit code means nothing. */
export async function runTestScript(
  path: string,
  { timeout, env, proxied }: { timeout: string; env?: Record<string, string>; proxied?: boolean },
  evidence: Evidence,
): Promise<string> {
  const child = await evidence.start({
    program: '/bin/sh',
    args: ['-c', inBestShell, path],
    cwd: evidence.dir,
    env: { ...evidence.env(), ...env },
    keepStdout: true,
    limits: {},
    proxied,
  });
  child.process.stdin?.end();
  const exit = await child.finish(milliseconds(timeout), evidence.signal);
  if (child.overLimit) throw new Error(`the tests ${child.overLimit}`);
  if (!exit) throw new Error(`the tests timed out after ${timeout}${endOf(child.stdout())}`);
  if (exit.type !== 'exited') throw new Error(`the tests' shell ${describeExit(exit)}`);
  return child.stdout();
}

/** Such scripts write to paths like /tests, which must not be those of this machine. */
export function requireContainer({ inContainer }: Evidence): void {
  if (!inContainer) throw new Error('it needs a container. Give the task "sandbox: { image: NAME }"');
}

/** The last of a log, to follow a sentence. */
export function endOf(log: string): string {
  return log.trim() && `: ${log.trim().slice(-1500)}`;
}
