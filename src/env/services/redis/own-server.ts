import { HarnessError } from '../../../core/errors.ts';
import { pause } from '../../../core/time.ts';
import { describeExit, withLog } from '../../sandbox/child.ts';
import type { Supervisor } from '../../sandbox/supervisor.ts';
import { reservePort } from '../ports.ts';
import { programs, requireProgram } from '../programs.ts';
import { newPassword } from '../wire/passwords.ts';
import { type Host, trialRights } from './host.ts';
import { Link } from './link.ts';

const startMs = 30_000;

/** A process for each trial, since numbered databases leak into each other through pub/sub and FLUSHALL. */
export function ownServers(supervisor: Supervisor): Host {
  const program = requireProgram(programs.redis);
  return async (dir) => {
    const { port, release: freePort } = await reservePort();
    const address = { host: '127.0.0.1', port, user: 'default', password: newPassword(), database: '0' };
    const admin = { ...address, user: 'seatrial', password: newPassword() };
    // The settings go on standard input, where other users cannot list them.
    const child = supervisor.start({ program, args: ['-'], cwd: dir, env: { LC_ALL: 'C' } });
    child.process.stdin?.end(`
      bind 127.0.0.1
      port ${port}
      save ""
      databases 1
      maxmemory 1gb
      loglevel warning
      user default on >${address.password} &* ${trialRights.join(' ')} +config|get +client|list
      user seatrial on >${admin.password} ~* &* +@all
    `);
    const stop = async (): Promise<void> => {
      child.process.kill('SIGKILL');
      await child.ended;
      freePort();
    };

    const deadline = performance.now() + startMs;
    for (;;) {
      await pause(3);
      const link = await Link.open(admin).catch(() => undefined);
      if (link) {
        const death = (): string | undefined =>
          child.exit && withLog(`${describeExit(child.exit)} during the trial`, child);
        return { address, link, shared: false, death, release: () => stop().finally(() => link.close()) };
      }
      if (child.exit || performance.now() > deadline) {
        const cause = child.exit ? describeExit(child.exit) : 'did not start in time';
        await stop();
        throw new HarnessError(withLog(`${program} ${cause}. It must be version 6.2 or later.`, child));
      }
    }
  };
}
