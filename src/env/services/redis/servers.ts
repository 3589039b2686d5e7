import { createHash } from 'node:crypto';
import { HarnessError, messageOf } from '../../../core/errors.ts';
import { count } from '../../../core/text.ts';
import { pause } from '../../../core/time.ts';
import { textOf } from '../../../gateway/protocols/redis/resp.ts';
import { describeExit, withLog } from '../../sandbox/child.ts';
import type { Supervisor } from '../../sandbox/supervisor.ts';
import { reservePort } from '../ports.ts';
import { programs, requireProgram } from '../programs.ts';
import type { PrepareContext } from '../service-kind.ts';
import { addressIn, newPassword } from '../wire/address.ts';
import { type RedisAddress, RedisClient } from './client.ts';

/** An empty database, for one trial alone. */
export interface Lease {
  /** The trial's own user. */
  address: RedisAddress;
  /** A connection of ours to it, which the trial's user cannot close. */
  client: RedisClient;
  /** True on a server that others use too. */
  shared: boolean;
  /** Told of the keys' names whenever they may have changed. */
  noteKeys?(names: readonly string[]): Promise<void>;
  /** How the server died, if it did. */
  death?(): string | undefined | Promise<string | undefined>;
  release(): Promise<void>;
}

/** `dir` is a folder that the database may use. */
type LeaseDatabase = (dir: string) => Promise<Lease>;

/** Everything but running the server. CONFIG SET, REPLICAOF and MIGRATE would reach files and hosts outside the trial. */
const trialRights = ['~*', '+@all', '-@admin', '-migrate'];

const startMs = 30_000;

/** A process for each trial, since numbered databases leak into each other through pub/sub and FLUSHALL. */
export function ownServers(supervisor: Supervisor): LeaseDatabase {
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
      const client = await RedisClient.open(admin).catch(() => undefined);
      if (client) {
        const death = (): string | undefined =>
          child.exit && withLog(`${describeExit(child.exit)} during the trial`, child);
        return { address, client, shared: false, death, release: () => stop().finally(() => client.close()) };
      }
      if (child.exit || performance.now() > deadline) {
        const cause = child.exit ? describeExit(child.exit) : 'did not start in time';
        await stop();
        throw new HarnessError(withLog(`${program} ${cause}. It must be version 6.2 or later.`, child));
      }
    }
  };
}

/** What reaches past one database. Channels do too, so the user gets none. */
const serverWide = ['flushall', 'swapdb', 'move', 'copy', 'select', 'function'];

/**
 * One database of the user's server, which must be empty, and which trials take in turn. While a trial has it, an
 * ACL user holds a digest of its keys' names. A later run clears what a killed run left only if that digest matches.
 */
export async function namedServer(url: URL, { defer }: PrepareContext): Promise<LeaseDatabase> {
  const admin = { ...addressIn(url, 6379), tls: url.protocol === 'rediss:' };
  if (!/^\d*$/.test(admin.database))
    throw new HarnessError('"server" must end in the number of a database, such as /15.');
  const database = String(Number(admin.database));
  const place = `database ${database} of ${admin.host}:${admin.port}`;
  const user = `seatrial-db${database}`;
  const markerUser = `${user}-keys`;
  const control = await RedisClient.open(admin).catch((error: unknown) => {
    throw new HarnessError(`cannot use ${place}: ${messageOf(error)}`);
  });
  defer(async () => control.close());
  // A server's `timeout` would close an idle connection, and this one shows that the run is alive.
  const beat = setInterval(() => control.one('PING').catch(() => {}), 1000).unref();
  defer(async () => clearInterval(beat));

  // Each run gives its name before it looks, so of two that start together at least one sees the other.
  await control.one('CLIENT', 'SETNAME', user);
  const clients = (await control.one('CLIENT', 'LIST')).data.toString();
  if (clients.split(` name=${user} `).length > 2)
    throw new HarnessError(
      `another run or service is using ${place}. Wait for it, or name another database.`,
    );

  const clear = async (): Promise<void> => {
    await control.all([['ACL', 'DELUSER', user], ['FLUSHDB'], ['ACL', 'DELUSER', markerUser]]);
  };
  const users = (await control.one('ACL', 'LIST')).items.map(({ data }) => data.toString());
  const noted = users.find((line) => line.startsWith(`user ${markerUser} `));
  if (noted?.includes(digestOf((await control.keys()).map(textOf)))) await clear();
  const unknown = await control.pipeline(serverWide.map((name) => ['COMMAND', 'INFO', name]));
  const denied = serverWide.filter((_, at) => unknown[at]?.items[0]?.type === '*').map((name) => `-${name}`);

  return async () => {
    const size = Number((await control.one('DBSIZE')).data.toString());
    if (size > 0)
      throw new HarnessError(
        `${place} holds ${count(size, 'key')}, which Seatrial will not delete. Name an empty database.`,
      );
    const password = newPassword();
    const noteKeys = async (names: readonly string[]): Promise<void> => {
      await control.one('ACL', 'SETUSER', markerUser, 'reset', `~${digestOf(names)}`);
    };
    await noteKeys([]);
    const rights = ['resetchannels', ...trialRights, ...denied, `+select|${database}`];
    await control.one('ACL', 'SETUSER', user, 'reset', 'on', `>${password}`, ...rights);
    const client = await RedisClient.open(admin);
    const release = (): Promise<void> => clear().finally(() => client.close());
    return { address: { ...admin, user, password, database }, client, shared: true, noteKeys, release };
  };
}

function digestOf(names: readonly string[]): string {
  return createHash('sha256')
    .update(JSON.stringify([...names].sort()))
    .digest('hex');
}
