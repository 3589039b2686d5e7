import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import type { Driver } from '../environment.ts';
import { hostFiles } from './host-files.ts';
import { isScript } from './installs.ts';
import { type Mirror, TrialCopy } from './mirror.ts';
import type { Supervisor } from './supervisor.ts';

/**
 * Runs a trial's programs as plain processes, with no sandbox. The agent works in a copy of the spec's folder from
 * `mirror`, or with no mirror in the folder itself.
 */
export function processDriver(supervisor: Supervisor, mirror: Mirror | undefined): Driver {
  return {
    confined: false,
    start({ dir, gateway, serviceFiles }) {
      const agentFiles = mirror && new TrialCopy(mirror, gateway);
      const running: Promise<unknown>[] = [];
      const { read, write, remove } = hostFiles(dir);
      return {
        async exec(launch, role) {
          if (role === 'check')
            return supervisor.start(serviceFiles.taken ? serviceFiles.moved(launch) : launch);
          // An agent's scripts move to its copy. Any other path that it is given is the user's own choice.
          const child = supervisor.start(agentFiles?.moved(launch, isScript) ?? launch);
          running.push(child.ended);
          return child;
        },
        async keep(asked, kept) {
          const launch = agentFiles?.moved(asked, isScript) ?? asked;
          return {
            child: kept ?? supervisor.start(launch),
            cwd: launch.cwd,
            env: launch.env,
            confined: false,
          };
        },
        connect: connectLocally,
        read,
        write,
        remove,
        agentCopy: () => agentFiles?.taken,
        async stop() {
          await Promise.allSettled(running);
          agentFiles?.giveBack();
        },
      };
    },
  };
}

/** A server that listens on "localhost" may have taken either address. */
export function connectLocally(port: number): Promise<Socket> {
  const dial = async (host: string): Promise<Socket> => {
    const socket = connect({ port, host });
    await once(socket, 'connect');
    return socket;
  };
  return dial('127.0.0.1').catch((error: unknown) => dial('::1').catch(() => Promise.reject(error)));
}
