import { HarnessError } from '../../../core/errors.ts';
import { describeExit, withLog } from '../../sandbox/child.ts';
import type { Launch, Supervisor } from '../../sandbox/supervisor.ts';

/** What building a workspace takes. */
export interface Workshop {
  specDir: string;
  /** Absolute paths of what no agent may see. */
  hidden: readonly string[];
  supervisor: Supervisor;
  signal: AbortSignal;
}

const limitMinutes = 30;

/** These would point git at the user's own repository, as they do when Seatrial runs from a hook. */
const repositoryVariables =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|NAMESPACE|\w*OBJECT_DIRECTOR\w+)$/;

/** Runs a program in the user's own environment, where their registries and keys are. Gives its output, if kept. */
export async function runToEnd(
  what: string,
  launch: Launch,
  { supervisor, signal }: Workshop,
): Promise<string> {
  const inherited = Object.entries(process.env).filter(([name]) => !repositoryVariables.test(name));
  const env = { ...(Object.fromEntries(inherited) as Record<string, string>), ...launch.env };
  const child = supervisor.start({ keepStdout: true, ...launch, env });
  child.process.stdin?.end();
  const exit = await child.finish(limitMinutes * 60_000, signal);
  if (exit?.type === 'exited' && exit.code === 0 && !child.overLimit) return child.stdout().trim();
  throw new HarnessError(
    withLog(`${what} ${exit ? describeExit(exit) : `did not end in ${limitMinutes}m`}`, child),
  );
}
