import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import type pg from 'pg';
import { HarnessError, messageOf } from '../../../core/errors.ts';
import type { Json } from '../../../core/json.ts';
import type { Service } from '../../../core/service.ts';
import { placeholdersIn, type Scope } from '../../../core/template.ts';
import { listed } from '../../../core/text.ts';
import { pause } from '../../../core/time.ts';
import { readText } from '../../../files/text.ts';
import type { PrepareContext, StartService } from '../service-kind.ts';
import { addressIn, referencesTo, serverUrl, slotPasswords } from '../wire/address.ts';
import { startCluster } from './cluster.ts';
import { connectTo } from './driver.ts';
import { loadFixture, readScript } from './fixture.ts';
import type { PostgresAddress } from './login.ts';
import { fixtureFile, type PostgresOptions, schemes } from './options.ts';
import { type Login, PostgresProxy } from './proxy.ts';
import { restore } from './restore.ts';
import { type Clone, PostgresRoles } from './roles.ts';
import { differences, emptySnapshot, type Snapshot, stateOf, takeSnapshot } from './snapshot.ts';

/** Builds the template once, and gives each trial a clone of it. */
export async function prepareTrials(
  { fixture = '', server }: PostgresOptions,
  run: PrepareContext,
): Promise<StartService> {
  const url = server === undefined ? undefined : serverUrl(server, schemes);
  const roles = await PostgresRoles.open(
    url ? namedServer(url, run.specDir) : await startCluster(run),
    Boolean(url),
  );
  run.defer(() => roles.close(Boolean(url)));

  const perTask = !fixtureFile(fixture) && placeholdersIn(fixture).length > 0;
  const template = await roles.buildTemplate(async (client) => {
    if (!perTask) await applyFixture(client, roles.role, fixture, run.specDir);
    return takeSnapshot(client, emptySnapshot);
  });
  const passwordOf = slotPasswords();
  const sslmode = url?.searchParams.get('sslmode');

  return async ({ fixtures, scope, slot }) => {
    const clone = await roles.clone();
    let reader: pg.Client | undefined;
    try {
      reader = await connectTo(clone.reader);
      const own = [...(perTask ? [fixture] : []), ...fixtures];
      for (const given of own) await applyFixture(reader, clone.owner.user, given, run.specDir, scope);
      // A clone has its template's ids, files and rows, in the same places.
      const start = own.length > 0 ? await takeSnapshot(reader, template) : template;
      const login = { user: 'agent', password: passwordOf(slot), database: run.name };
      const references = referencesTo('postgresql', clone.owner, sslmode ? `?sslmode=${sslmode}` : '');
      return { references, ...serviceOf(clone, reader, start, login) };
    } catch (error) {
      await reader?.end();
      await clone.drop();
      throw error;
    }
  };
}

export async function applyFixture(
  client: pg.Client,
  role: string,
  given: string,
  specDir: string,
  scope?: Scope,
): Promise<void> {
  try {
    const script = fixtureFile(given) ? await readText(resolve(specDir, given)) : given;
    if (script.startsWith('PGDMP')) throw new Error(`${given} is an archive. Dump with --format=plain.`);
    await loadFixture(client, role, readScript(script, scope), fixtureFile(given) ?? 'fixture');
  } catch (error) {
    throw new HarnessError(`${scope ? "the task's" : 'its'} fixture did not load: ${messageOf(error)}`);
  }
}

export function serviceOf(
  clone: Clone,
  reader: pg.Client,
  start: Snapshot,
  login: Login,
): Omit<Service, 'references'> {
  const proxy = new PostgresProxy(login, clone.owner);
  let last = start;
  return {
    viaGateway: (port) => referencesTo('postgresql', { ...login, host: '127.0.0.1', port }),
    accept: (socket, pass) => proxy.accept(socket, pass),
    state: async () => stateOf(last),
    async changes() {
      const before = last;
      let now = await takeSnapshot(reader, before);
      while (now.unread.length > 0 && proxy.windingDown) {
        await pause(10);
        now = await takeSnapshot(reader, now);
      }
      last = now;
      return last === before ? [] : differences(before, last);
    },
    async restore(state, sample) {
      const owner = await connectTo(clone.owner);
      await restore(owner, state, sample).finally(() => owner.end());
    },
    query: async (sql, scope) => (await resultOf(reader, sql, scope)).rows,
    columns: async (sql, scope) =>
      (await resultOf(reader, sql, scope)).fields.map(({ name, dataTypeID }) => ({
        name,
        isNumber: numberTypes.includes(dataTypeID),
      })),
    breakage(steps) {
      const unreachable = steps.find((step) => step.error && step.kind === 'session');
      if (unreachable) return { reason: `could not be reached: ${unreachable.error}`, survivable: false };
      if (last.unread.length === 0) return undefined;
      return {
        reason: `had ${listed(last.unread)} locked at the end, so changes may have been missed`,
        survivable: false,
      };
    },
    async stop() {
      await reader.end();
      await clone.drop();
    },
  };
}

/** The ids of bigint, smallint, integer, real, double precision and numeric. */
const numberTypes = [20, 21, 23, 700, 701, 1700];

async function resultOf(
  reader: pg.Client,
  sql: string,
  scope: Scope,
): Promise<{ rows: Json[][]; fields: pg.FieldDef[] }> {
  const [statement, ...more] = readScript(sql, scope);
  if (!statement || more.length > 0) throw new HarnessError('a check takes exactly one statement');
  await reader.query(`begin read only; set local statement_timeout = '30s'; set local row_security = off`);
  try {
    const { rows, fields, command } = await reader.query({
      text: statement.sql,
      values: statement.parameters,
      rowMode: 'array',
    });
    if (fields.length === 0 && command !== 'SELECT')
      throw new HarnessError('the statement must be a query, such as a SELECT');
    return { rows, fields };
  } finally {
    await reader.query('rollback');
  }
}

/** `sslmode` means what it does to libpq, except that `allow` and `prefer` go without TLS and `verify-ca` also checks the name. */
function namedServer(url: URL, specDir: string): PostgresAddress {
  const { user, database, ...rest } = addressIn(url, 5432);
  const mode = url.searchParams.get('sslmode') ?? '';
  const root = url.searchParams.get('sslrootcert');
  const ca = root && root !== 'system' ? readFileSync(resolve(specDir, root)) : undefined;
  const ssl = /^(require|verify-)/.test(mode)
    ? { ca, rejectUnauthorized: mode !== 'require' || root !== null }
    : undefined;
  return { ...rest, user: user || 'postgres', database: database || 'postgres', ssl };
}
