import { resolve } from 'node:path';
import { z } from 'zod';
import type { State } from '../../../core/change.ts';
import { HarnessError, messageOf } from '../../../core/errors.ts';
import type { Service } from '../../../core/service.ts';
import { placeholdersIn, type Scope } from '../../../core/template.ts';
import { readText } from '../../../files/text.ts';
import { commandTable } from '../../../gateway/protocols/redis/protocol.ts';
import type { ServiceKind } from '../service-kind.ts';
import { addressReferences, referencesTo, serverSchema, serverUrl } from '../wire/address.ts';
import { slotPasswords } from '../wire/passwords.ts';
import { dumpOf, loadFixture } from './fixture.ts';
import { Front, type FrontOptions } from './front.ts';
import type { Lease } from './host.ts';
import { Keyspace } from './keyspace.ts';
import { Link } from './link.ts';
import { namedServer } from './named-server.ts';
import { ownServers } from './own-server.ts';

const schemes = ['redis', 'rediss'];

const options = z.strictObject({
  type: z.literal('redis'),
  fixture: z
    .string()
    .optional()
    .describe('A .redis or .txt file with a command on each line, or commands written here.'),
  server: serverSchema(schemes).describe(
    'An empty database on a running server, as "redis://localhost/15" or "rediss://…". It is emptied after each trial. The account must be able to run ACL and CLIENT. Default: Seatrial starts a server for each trial.',
  ),
});

/** A Redis database for each trial, filled from a dump that is made once. */
export const redis = {
  type: 'redis',
  options,

  traits: ({ fixture = '', server }, name) => ({
    references: addressReferences,
    abilities: ['keys', 'changes', 'named-tools', 'tool-calls'],
    wire: 'tcp',
    files: fixtureFile(fixture) ? [{ path: ['fixture'], file: fixture }] : [],
    fixtureFile,
    agentEnv: { REDIS_URL: `\${${name}.url}` },
    takesTurns: server !== undefined,
    notes: server
      ? [
          `Service "${name}" was one database of a running Redis server, so trials took turns on it and had no pub/sub.`,
        ]
      : [],
  }),

  async prepare({ fixture = '', server }, run) {
    const host = server ? await namedServer(serverUrl(server, schemes), run) : ownServers(run.supervisor);
    // As the trial's user, so that a fixture can do no more to a server than the agent can.
    const load = async ({ address }: Lease, given: string, scope?: Scope): Promise<void> => {
      const link = await Link.open(address);
      try {
        const script = fixtureFile(given) ? await readText(resolve(run.specDir, given)) : given;
        await loadFixture(link, script, fixtureFile(given) ?? 'fixture', scope);
      } catch (error) {
        throw new HarnessError(`${scope ? "the task's" : 'its'} fixture did not load: ${messageOf(error)}`);
      } finally {
        link.close();
      }
    };
    const perTask = !fixtureFile(fixture) && placeholdersIn(fixture).length > 0;
    const first = await host(run.dir);
    const build = async () => {
      if (!perTask) await load(first, fixture);
      const contents = (await watch(first)).state();
      return {
        contents,
        dump: await dumpOf(first.link),
        table: commandTable(await first.link.one('COMMAND')),
      };
    };
    const { contents, dump, table } = await build().finally(first.release);
    const passwordOf = slotPasswords();

    return async ({ dir, fixtures, scope, slot }) => {
      const lease = await host(dir);
      try {
        await lease.link.all(dump);
        const own = [...(perTask ? [fixture] : []), ...fixtures];
        for (const given of own) await load(lease, given, scope);
        const keyspace = await watch(lease, own.length > 0 ? undefined : contents);
        return serviceOf(keyspace, { lease, table, password: passwordOf(slot) });
      } catch (error) {
        await lease.release();
        throw error;
      }
    };
  },
} satisfies ServiceKind<z.output<typeof options>>;

function fixtureFile(fixture: string): string | undefined {
  return /^([^\n]+\.redis|\S+\.txt)$/i.test(fixture) ? fixture : undefined;
}

async function watch({ link, noteKeys }: Lease, contents?: State): Promise<Keyspace> {
  const keyspace = await Keyspace.watch(link, contents);
  if (!contents) await keyspace.changes();
  await noteKeys?.(Object.keys(keyspace.state()));
  return keyspace;
}

function serviceOf(keyspace: Keyspace, frontOptions: FrontOptions): Service {
  const { lease, password } = frontOptions;
  return {
    references: referencesTo(lease.address.tls ? 'rediss' : 'redis', lease.address),
    viaGateway: (port) =>
      referencesTo('redis', { ...lease.address, host: '127.0.0.1', port, user: 'default', password }),
    accept: (socket, pass) => void new Front(socket, pass, frontOptions).serve(),
    state: async () => keyspace.state(),
    read: (key) => keyspace.read(key),
    async changes() {
      const changes = await keyspace.changes();
      if (changes.length > 0) await lease.noteKeys?.(Object.keys(keyspace.state()));
      return changes;
    },
    breakage() {
      const reason = lease.death?.();
      return reason ? { reason, survivable: false } : undefined;
    },
    stop: lease.release,
  };
}
