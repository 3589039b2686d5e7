import { messageOf } from '../../../core/errors.ts';
import type { ContainedOptions } from '../container/options.ts';
import { containedServer } from '../container/server.ts';
import type { PrepareContext, StartContext } from '../service-kind.ts';
import { RedisClient } from './client.ts';
import type { Lease } from './servers.ts';

/** The first database of a container that is the trial's alone. Its password is read from how it was started. */
export async function containedServers(
  options: ContainedOptions,
  run: PrepareContext,
): Promise<(trial: StartContext) => Promise<Lease>> {
  const start = await containedServer(options, 6379, run);
  return async (trial) => {
    const { port, env, command, whenReady, death, stop } = await start(trial);
    const given = /--requirepass[ =]+["']?([^\s"']+)/.exec([...command, env.REDIS_ARGS ?? ''].join(' '))?.[1];
    const password =
      given?.replace(/^\$\{?(\w+)\}?$/, (_, name: string) => env[name] ?? '') ?? env.REDIS_PASSWORD ?? '';
    const address = { host: '127.0.0.1', port, user: 'default', password, database: '0' };
    const open = async (): Promise<RedisClient> => {
      const client = await RedisClient.open(address);
      await client.one('DBSIZE').catch((error: unknown) => {
        client.close();
        throw error;
      });
      return client;
    };
    const client = await whenReady(open, (error) => !/NOAUTH|WRONGPASS|AUTH/.test(messageOf(error)));
    return { address, client, shared: false, death, release: () => stop().finally(() => client.close()) };
  };
}
