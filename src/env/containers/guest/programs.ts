import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import type { Json } from '../../../core/json.ts';
import { orNothing } from '../../../core/paths.ts';
import { killNow, markVariable, processIds, startTimeOf } from '../../../core/processes.ts';
import { Child, type Exit } from '../../sandbox/child.ts';
import { plainGroup } from '../../sandbox/plain-group.ts';
import { canOpenTerminal, withTerminal } from '../../sandbox/terminal.ts';
import type { ProgramEvent } from '../protocol.ts';
import type { Handlers } from './handlers.ts';
import { memoryKills, settings } from './settings.ts';

const running = new Map<number, Child>();
const guest = new Set([process.pid]);

export const programHandlers: Pick<Handlers, 'exec' | 'kill' | 'send' | 'sweep'> = {
  async exec(launch, stream) {
    const { id, ipc, keepStdout, detaches } = launch;
    const { program, args, cwd, env } = withTerminal({
      ...launch,
      terminal: launch.terminal && canOpenTerminal(),
    });
    const { uid, gid } = settings;
    const mark = `${id}/`;
    const killsBefore = memoryKills();
    const started = spawn(program, args, {
      cwd,
      env: { ...env, [markVariable]: mark },
      ...(uid + gid > 0 && { uid, gid }),
      detached: true,
      stdio: ['pipe', 'pipe', 'pipe', ipc ? 'ipc' : 'ignore'],
    });
    // When memory runs out, the kernel must pick the program and not the guest.
    orNothing(() => writeFileSync(`/proc/${started.pid}/oom_score_adj`, '1000'));
    const child = new Child(started, plainGroup(started.pid, mark, guest), launch);
    running.set(id, child);
    stream.respond();

    const tell = (event: ProgramEvent): boolean =>
      !stream.writable || stream.write(`${JSON.stringify(event)}\n`);
    for (const type of ['stdout', 'stderr'] as const) {
      const pipe = started[type];
      pipe?.on('data', (data: Buffer | string) => {
        const hasRoom = tell({ type, base64: Buffer.from(data).toString('base64') });
        // Kept output has a limit of its own, and all of it must be read before the program counts as ended.
        if (!hasRoom && !(keepStdout && type === 'stdout')) pipe.pause();
      });
      for (const event of ['drain', 'finish', 'close']) stream.on(event, () => pipe?.resume());
    }
    started.on('message', (message) => tell({ type: 'message', message: message as Json }));
    if (started.stdin) stream.pipe(started.stdin).once('close', () => stream.resume());

    const report = (type: 'exited' | 'ended', exit: Exit): void => {
      const failed = exit.type === 'killed' || (exit.type === 'exited' && exit.code !== 0);
      const starved = failed && memoryKills() > killsBefore ? "went over the container's memory" : undefined;
      tell({ type, exit, overLimit: child.overLimit ?? starved });
    };
    const exit = await child.exited;
    report('exited', exit);
    report('ended', detaches ? exit : await child.ended);
    running.delete(id);
    stream.end();
  },

  kill: async ({ id }) => void (await running.get(id)?.kill()),

  // With a callback, a closed channel is no error.
  send: ({ id, message }) => void running.get(id)?.process.send?.(message as object, () => {}),

  async sweep() {
    if (process.pid !== 1) throw new Error('the guest is not the first process of a container');
    const killed = new Set<number>();
    // A process may fork as it is being killed, so look again until none is found.
    for (let round = 0; round < 50; round++) {
      const spared = (await Promise.all([...running.values()].map((child) => child.members()))).flat();
      const strays = processIds().filter(
        (pid) => !guest.has(pid) && !spared.includes(pid) && startTimeOf(pid),
      );
      if (strays.length === 0) break;
      for (const pid of strays) killNow(pid);
      for (const pid of strays) killed.add(pid);
      await new Promise((resolve) => setTimeout(resolve, 2 + round));
    }
    return killed.size;
  },
};
