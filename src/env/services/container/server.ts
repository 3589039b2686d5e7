import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { HarnessError, messageOf } from '../../../core/errors.ts';
import { listed } from '../../../core/text.ts';
import { milliseconds, pause } from '../../../core/time.ts';
import { Containers } from '../../containers/containers.ts';
import type { PrepareContext, StartContext } from '../service-kind.ts';
import { composeSource } from './compose.ts';
import { imageSource } from './image.ts';
import type { ContainedOptions } from './options.ts';
import type { Running } from './source.ts';

/** A server in a container. It publishes no port: a port of this machine's loopback leads there through its guest. */
export interface ContainedServer extends Omit<Running, 'guest'> {
  port: number;
  /** Tries until the server takes it, while the error is one that `isPassing`. If it gives up, the server is stopped. */
  whenReady<Result>(attempt: () => Promise<Result>, isPassing?: (error: unknown) => boolean): Promise<Result>;
}

const retryMs = 50;
/** Asking the engine starts a process. */
const triesBetweenLooks = 20;

export async function containedServer(
  options: ContainedOptions,
  usualPort: number | undefined,
  run: PrepareContext,
): Promise<(trial: StartContext) => Promise<ContainedServer>> {
  const containers = await Containers.of(run.supervisor);
  const source = await (options.compose ? composeSource : imageSource)(options, containers, run);
  const declared = [...new Set(source.ports)];
  const inside =
    options.port ??
    (usualPort && (declared.length !== 1 || declared.includes(usualPort))
      ? usualPort
      : declared.length === 1 && declared[0]);
  if (!inside)
    throw new HarnessError(
      `it declares ${declared.length > 0 ? `the ports ${listed(declared.map(String))}` : 'no port'}. Say which one to use, with "port".`,
    );
  const { startTimeout = '2m' } = options;

  return async (trial) => {
    const deadline = performance.now() + milliseconds(startTimeout);
    const { guest, ...running } = await source.start(trial, deadline);
    const open = new Set<Socket>();
    const server = createServer({ allowHalfOpen: true, pauseOnConnect: true }, (socket) => {
      open.add(socket.on('error', () => {}).once('close', () => open.delete(socket)));
      guest.carry(socket, inside).catch(() => socket.destroy());
    });
    const stop = async (): Promise<void> => {
      server.close();
      for (const socket of open) socket.destroy();
      await running.stop();
    };
    const whenReady: ContainedServer['whenReady'] = async (attempt, isPassing = () => true) => {
      for (let tries = 1; ; tries++) {
        try {
          return await attempt();
        } catch (error) {
          const isLate = performance.now() > deadline || trial.signal.aborted;
          const givesUp = isLate || !isPassing(error);
          const death = givesUp || tries % triesBetweenLooks === 0 ? await running.death() : undefined;
          if (death || givesUp) {
            const cause = death
              ? `it ${death}`
              : `${messageOf(error)}${isLate ? `, after ${startTimeout}\n${await running.log()}` : ''}`;
            await stop();
            throw new HarnessError(cause.trim());
          }
          await pause(retryMs);
        }
      }
    };
    await whenReady(async () => (await guest.dial(inside)).destroy());
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return { ...running, port: (server.address() as AddressInfo).port, whenReady, stop };
  };
}
