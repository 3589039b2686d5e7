// A scripted agent. Its input names one of the scenes below, or is a list of statements to run.
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { connect } from 'node:net';
import pg from 'pg';

const captured = process.env.DATABASE_URL;

async function open(url = captured) {
  const client = new pg.Client(url).on('error', () => {});
  await client.connect();
  return client;
}

const outcome = (work) =>
  work.then(
    (result) => result.rows ?? 'done',
    (error) => error.code ?? error.message,
  );

const scenes = {
  async prepared() {
    const db = await open();
    const insert = (values) => db.query({ name: 'add', text: 'insert into refunds values ($1, $2)', values });
    await db.query('begin');
    await insert(['A17', 40]);
    await insert(['B52', 1.5]);
    await db.query('commit');
    return outcome(insert([null, 1]));
  },

  async listen() {
    const [hearer, teller] = [await open(), await open()];
    await hearer.query('listen news');
    const heard = once(hearer, 'notification');
    await teller.query("notify news, 'hello'");
    return (await heard)[0].payload;
  },

  async cancel() {
    const [sleeper, other] = [await open(), await open()];
    const slept = outcome(sleeper.query('select pg_sleep(600)'));
    while ((await other.query("select from pg_stat_activity where wait_event = 'PgSleep'")).rowCount === 0);
    const { processID, secretKey } = sleeper as never;
    const request = Buffer.alloc(16);
    for (const [at, value] of [16, 80877102, processID, secretKey].entries())
      request.writeInt32BE(value, at * 4);
    connect(Number(process.env.PGPORT), '127.0.0.1').write(request);
    return slept;
  },

  /** Two inserts under one Sync, the second of which fails, then a third under its own: all in one write. */
  async pipeline() {
    const { connection } = (await open()) as never as { connection };
    const seen: string[] = [];
    for (const event of ['commandComplete', 'errorMessage', 'readyForQuery'])
      connection.removeAllListeners(event).on(event, () => seen.push(event));
    connection.stream.cork();
    for (const batch of [['one', null, 'skipped'], ['two']]) {
      for (const id of batch) {
        connection.parse({ text: 'insert into refunds values ($1, 1)' });
        connection.bind({ values: [id] });
        connection.execute({});
      }
      connection.sync();
    }
    connection.stream.uncork();
    while (seen.length < 5) await once(connection, 'readyForQuery');
    return seen;
  },

  async psql() {
    const input =
      "\\dt\n\\copy refunds from stdin\nA17\t40\n\\.\ncopy refunds to stdout;\nalter role current_user password 'hunter2-hunter2';";
    const { stdout, stderr } = spawnSync('psql', ['-XAt'], { input, encoding: 'utf8' });
    return stdout.replace(/\|seatrial_\w+/g, '') + stderr;
  },

  async transaction() {
    const db = await open();
    const results: unknown[] = [];
    for (const sql of ['begin', 'update orders set amount = 0', 'delete from orders', 'select 1', 'rollback'])
      results.push(await outcome(db.query(sql, sql.startsWith('delete') ? undefined : [])));
    results.push(await outcome(db.query('delete from orders where id = $1', ['A17'])));
    return [...results, await outcome(db.query('select count(*)::int from orders where amount > 0'))];
  },

  /** Each trial of a pair tries the other's database, with the slot's login and with its own real one. */
  async neighbour(env) {
    const db = await open();
    const own = new URL(await (await fetch(env.DIRECT)).text());
    const other = new URL(await (await fetch(`${env.DIRECT}/other`)).text());
    const aimed = (url) => Object.assign(new URL(url), { pathname: other.pathname }).href;
    const results = [
      await outcome(open(own.href)),
      await outcome(open(aimed(captured))),
      await outcome(open(aimed(own))),
      await outcome(open(Object.assign(new URL(captured ?? ''), { password: own.password }).href)),
      await outcome(db.query(`drop database ${other.pathname.slice(1)}`)),
      await outcome(db.query(`set role ${other.username}`)),
    ];
    await fetch(`${env.DIRECT}/done`);
    return results;
  },

  async service(env) {
    return (await fetch(`${env.DIRECT}/write`, { method: 'POST' })).status;
  },

  async hang(env) {
    await fetch(env.STARTED);
    await new Promise(() => {});
  },
};

/** It connects again after an error that ends its connection. */
async function statements(list) {
  let db = await open();
  const results: unknown[] = [];
  for (const sql of list) {
    const result = await outcome(db.query(sql));
    if (/^57P01|terminated/.test(String(result))) db = await open();
    results.push(result);
  }
  return results;
}

export default async ({ input, env }) =>
  JSON.stringify(await (input.startsWith('[') ? statements(JSON.parse(input)) : scenes[input](env)));
