import { createHash } from 'node:crypto';
import { HarnessError, messageOf } from '../../../core/errors.ts';
import { count } from '../../../core/text.ts';
import { textOf } from '../../../gateway/protocols/redis/resp.ts';
import type { PrepareContext } from '../service-kind.ts';
import { addressIn } from '../wire/address.ts';
import { newPassword } from '../wire/passwords.ts';
import { type Host, trialRights } from './host.ts';
import { Link } from './link.ts';

/** What reaches past one database. Channels do too, so the user gets none. */
const serverWide = ['flushall', 'swapdb', 'move', 'copy', 'select', 'function'];

/**
 * One database of the user's server, which must be empty, and which trials take in turn. While a trial has it, an
 * ACL user bears a digest of its keys' names: the proof that lets a later run clear what a killed one left.
 */
export async function namedServer(url: URL, { defer }: PrepareContext): Promise<Host> {
  const admin = { ...addressIn(url, 6379), tls: url.protocol === 'rediss:' };
  if (!/^\d*$/.test(admin.database))
    throw new HarnessError('"server" must end in the number of a database, such as /15.');
  const database = String(Number(admin.database));
  const place = `database ${database} of ${admin.host}:${admin.port}`;
  const user = `seatrial-db${database}`;
  const ledger = `${user}-keys`;
  const keeper = await Link.open(admin).catch((error: unknown) => {
    throw new HarnessError(`cannot use ${place}: ${messageOf(error)}`);
  });
  defer(async () => keeper.close());
  // A server's `timeout` would close an idle connection, and this one shows that the run is alive.
  const beat = setInterval(() => keeper.one('PING').catch(() => {}), 1000).unref();
  defer(async () => clearInterval(beat));

  // Each run gives its name before it looks, so of two that start together at least one sees the other.
  await keeper.one('CLIENT', 'SETNAME', user);
  const clients = (await keeper.one('CLIENT', 'LIST')).data.toString();
  if (clients.split(` name=${user} `).length > 2)
    throw new HarnessError(
      `another run or service is using ${place}. Wait for it, or name another database.`,
    );

  const clear = async (): Promise<void> => {
    await keeper.all([['ACL', 'DELUSER', user], ['FLUSHDB'], ['ACL', 'DELUSER', ledger]]);
  };
  const users = (await keeper.one('ACL', 'LIST')).items.map(({ data }) => data.toString());
  const noted = users.find((line) => line.startsWith(`user ${ledger} `));
  if (noted?.includes(digestOf((await keeper.keys()).map(textOf)))) await clear();
  const unknown = await keeper.pipeline(serverWide.map((name) => ['COMMAND', 'INFO', name]));
  const denied = serverWide.filter((_, at) => unknown[at]?.items[0]?.type === '*').map((name) => `-${name}`);

  return async () => {
    const size = Number((await keeper.one('DBSIZE')).data.toString());
    if (size > 0)
      throw new HarnessError(
        `${place} holds ${count(size, 'key')}, which Seatrial will not delete. Name an empty database.`,
      );
    const password = newPassword();
    const noteKeys = async (names: readonly string[]): Promise<void> => {
      await keeper.one('ACL', 'SETUSER', ledger, 'reset', `~${digestOf(names)}`);
    };
    await noteKeys([]);
    const rights = ['resetchannels', ...trialRights, ...denied, `+select|${database}`];
    await keeper.one('ACL', 'SETUSER', user, 'reset', 'on', `>${password}`, ...rights);
    const link = await Link.open(admin);
    const release = (): Promise<void> => clear().finally(() => link.close());
    return { address: { ...admin, user, password, database }, link, shared: true, noteKeys, release };
  };
}

function digestOf(names: readonly string[]): string {
  return createHash('sha256')
    .update(JSON.stringify([...names].sort()))
    .digest('hex');
}
