import { isUtf8 } from 'node:buffer';
import { resolve } from 'node:path';
import { z } from 'zod';
import type { State } from '../../../core/change.ts';
import { HarnessError, messageOf } from '../../../core/errors.ts';
import type { Service } from '../../../core/service.ts';
import { expand, placeholdersIn, type Scope } from '../../../core/template.ts';
import { readText } from '../../../files/text.ts';
import { commandTable } from '../../../gateway/protocols/redis/protocol.ts';
import { isError, type Words, wordsIn } from '../../../gateway/protocols/redis/resp.ts';
import {
  checkContainer,
  containerFiles,
  containerShape,
  imageShape,
  isContained,
} from '../container/options.ts';
import type { ServiceKind } from '../service-kind.ts';
import { addressReferences, referencesTo, serverSchema, serverUrl, slotPasswords } from '../wire/address.ts';
import { RedisClient } from './client.ts';
import { Keyspace } from './keyspace.ts';
import { type ProxyOptions, RedisProxy } from './proxy.ts';
import { type Lease, namedServer, ownServers } from './servers.ts';

const schemes = ['redis', 'rediss'];

const options = z
  .strictObject({
    type: z.literal('redis'),
    fixture: z
      .string()
      .optional()
      .describe('A .redis or .txt file with a command on each line, or commands written here.'),
    server: serverSchema(schemes).describe(
      'An empty database on a running server, as "redis://localhost/15" or "rediss://…". It is emptied after each trial. The account must be able to run ACL and CLIENT. Default: Seatrial starts a server for each trial.',
    ),
    ...containerShape,
    ...imageShape,
  })
  .superRefine(checkContainer(['server']));

/** A Redis database for each trial, filled from a dump that is made once. */
export const redis = {
  type: 'redis',
  options,

  traits: ({ fixture = '', server, ...given }, name) => ({
    references: addressReferences,
    abilities: ['keys', 'changes', 'named-tools', 'tool-calls'],
    wire: 'tcp',
    files: [
      ...(fixtureFile(fixture) ? [{ path: ['fixture'], file: fixture }] : []),
      ...containerFiles(given),
    ],
    fixtureFile,
    agentEnv: { REDIS_URL: `\${${name}.url}` },
    takesTurns: server !== undefined,
    notes: server
      ? [
          `Service "${name}" was one database of a running Redis server, so trials took turns on it and had no pub/sub.`,
        ]
      : [],
  }),

  async prepare({ fixture = '', server, ...container }, run) {
    // As the trial's user, so that a fixture can do no more to a server than the agent can.
    const load = async ({ address }: Lease, given: string, scope?: Scope): Promise<void> => {
      const client = await RedisClient.open(address);
      try {
        const script = fixtureFile(given) ? await readText(resolve(run.specDir, given)) : given;
        await loadFixture(client, script, fixtureFile(given) ?? 'fixture', scope);
      } catch (error) {
        throw new HarnessError(`${scope ? "the task's" : 'its'} fixture did not load: ${messageOf(error)}`);
      } finally {
        client.close();
      }
    };
    const passwordOf = slotPasswords();
    if (isContained(container)) {
      const leaseFor = await (await import('./contained.ts')).containedServers(container, run);
      return async (trial) => {
        const lease = await leaseFor(trial);
        try {
          for (const given of [fixture, ...trial.fixtures])
            await load(lease, given, given === fixture && fixtureFile(given) ? undefined : trial.scope);
          const table = commandTable(await lease.client.one('COMMAND'));
          return serviceOf(await watch(lease), { lease, table, password: passwordOf(trial.slot) });
        } catch (error) {
          await lease.release();
          throw error;
        }
      };
    }

    const host = server ? await namedServer(serverUrl(server, schemes), run) : ownServers(run.supervisor);
    const perTask = !fixtureFile(fixture) && placeholdersIn(fixture).length > 0;
    const first = await host(run.dir);
    const build = async () => {
      if (!perTask) await load(first, fixture);
      const contents = (await watch(first)).state();
      return {
        contents,
        dump: await dumpOf(first.client),
        table: commandTable(await first.client.one('COMMAND')),
      };
    };
    const { contents, dump, table } = await build().finally(first.release);

    return async ({ dir, fixtures, scope, slot }) => {
      const lease = await host(dir);
      try {
        await lease.client.all(dump);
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

async function watch({ client, noteKeys }: Lease, contents?: State): Promise<Keyspace> {
  const keyspace = await Keyspace.watch(client, contents);
  if (!contents) await keyspace.changes();
  await noteKeys?.(Object.keys(keyspace.state()));
  return keyspace;
}

function serviceOf(keyspace: Keyspace, proxyOptions: ProxyOptions): Service {
  const { lease, password } = proxyOptions;
  return {
    references: referencesTo(lease.address.tls ? 'rediss' : 'redis', lease.address),
    viaGateway: (port) =>
      referencesTo('redis', { ...lease.address, host: '127.0.0.1', port, user: 'default', password }),
    accept: (socket, pass) => void new RedisProxy(socket, pass, proxyOptions).serve(),
    state: async () => keyspace.state(),
    read: (key) => keyspace.read(key),
    async changes() {
      const changes = await keyspace.changes();
      if (changes.length > 0) await lease.noteKeys?.(Object.keys(keyspace.state()));
      return changes;
    },
    async breakage() {
      const reason = await lease.death?.();
      return reason ? { reason, survivable: false } : undefined;
    },
    stop: lease.release,
  };
}

/** Runs a command from each line. With a scope, placeholders are filled in once the words are split, so a value stays one word. */
async function loadFixture(
  client: RedisClient,
  script: string,
  source: string,
  scope?: Scope,
): Promise<void> {
  const commands = script.split('\n').flatMap((text, at) => {
    const place = `${source}:${at + 1}`;
    try {
      const compact = scope
        ? text.replace(/\{\{\s*([^{}]*?)\s*\}\}/g, (_, name: string) => `{{${name.replaceAll(' ', '\0')}}}`)
        : text;
      const words = /^\s*#/.test(text) ? [] : wordsIn(Buffer.from(compact));
      return words.length > 0 ? [{ place, words: words.map((word) => filledIn(word, scope)) }] : [];
    } catch (error) {
      throw new Error(`${place}: ${messageOf(error)}`);
    }
  });
  const replies = await client.pipeline([...commands.map(({ words }) => words), ['PING']]);
  for (const [at, reply] of replies.entries()) {
    const error = [reply, ...reply.items].find(isError);
    if (error) throw new Error(`${commands[at]?.place ?? source}: ${error.data}`);
  }
  if (String(replies.at(-1)?.data) === 'QUEUED') throw new Error(`${source}: it has a MULTI with no EXEC`);
}

/** A variable's name may hold spaces, which were kept from splitting it. */
function filledIn(word: Buffer, scope: Scope | undefined): string | Buffer {
  if (!scope || !isUtf8(word)) return word;
  return expand(
    word.toString().replace(/\{\{[^{}]*\}\}/g, (variable) => variable.replaceAll('\0', ' ')),
    scope,
  );
}

/** Commands that make this database again. A time to live starts afresh, so that late trials get what early ones did. */
async function dumpOf(client: RedisClient): Promise<Words[]> {
  const keys = await client.keys();
  const replies = await client.all(
    keys.flatMap((key) => [
      ['PTTL', key],
      ['DUMP', key],
    ]),
  );
  return keys.flatMap((key, at) => {
    const [ttl, dump] = replies.slice(at * 2, at * 2 + 2);
    return dump?.type === '$'
      ? [['RESTORE', key, String(Math.max(0, Number(String(ttl?.data)))), dump.data]]
      : [];
  });
}
