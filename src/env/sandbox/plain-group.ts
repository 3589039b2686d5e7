import { setTimeout as sleep } from 'node:timers/promises';
import { endTrees, membersOf } from '../../core/processes.ts';
import type { ProcessGroup } from './child.ts';

/** A process group, with the orphans that carry its mark. `older` are processes from before ours. */
export function plainGroup(pid: number | undefined, mark: string, older: ReadonlySet<number>): ProcessGroup {
  let killed = false;
  const kill = async (): Promise<void> => {
    if (pid !== undefined) await endTrees([pid], mark, older);
    killed = true;
  };
  const members = async (): Promise<number[]> =>
    pid === undefined || killed ? [] : membersOf(pid, mark, older);
  const outlast: ProcessGroup['outlast'] = async (top, onLeftovers) => {
    const exit = await top;
    while ((await members()).length > 0) {
      onLeftovers(exit);
      await sleep(20);
    }
  };
  return { wrappers: 0, kill, sweep: kill, outlast, members, exit: (top) => top, hint: () => undefined };
}
