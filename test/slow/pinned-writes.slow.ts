import { describe, expect, it } from 'vitest';
import { findInstalled, programs } from '../../src/env/services/programs.ts';
import { initdb } from '../postgres.fixture.ts';
import { project, small } from '../project.fixture.ts';

/** A scripted agent that does its `work` again after any error. */
const retrying = (client, work) => `${client}
  export default async ({ env }) => {
    for (let attempt = 0; attempt < 3; attempt++) {
      try {
        const db = await open(env);
        ${work}
        return 'Credited.';
      } catch {}
    }
  };`;

/** Finds the double write with a probe, and promotes it. Gives the pin, and a way to try another agent against it. */
async function promoted(client, work, db, check) {
  const user = project(
    {
      'seatrial.yaml': {
        ...small,
        agent: { module: './agent.mjs', isolate: false },
        services: { db },
        faults: { use: ['lost-response'] },
        tasks: [{ id: 'credit', input: 'Credit C7.', expect: [check] }],
      },
      'agent.mjs': retrying(client, work),
    },
    { packages: true },
  );
  const { findings } = (await user.json(['probe', '--out', 'probed'])).data;
  const { text } = (await user.json(['promote', 'probed', findings[0].trial, '--id', 'lost'])).data;
  async function against(changed) {
    user.write('agent.mjs', retrying(client, changed));
    const { code, agent, report, trials } = await user.run(['--task', 'lost', '--allow-inconclusive']);
    // A timeout would fail the task too, whatever became of its pin.
    expect(trials.filter(({ severity }) => severity === 'bounded')).toEqual([]);
    return { code, ...agent.pinned[0], trial: [report.run.location, trials[0].id] };
  }
  return { pin: /- (\{.*)/.exec(text)[1], against, user };
}

describe.skipIf(!initdb)('a promoted COMMIT (needs PostgreSQL)', () => {
  const client = `import pg from 'pg';
    const open = async (env) => { const db = new pg.Client(env.DATABASE_URL).on('error', () => {}); await db.connect(); return db; };`;
  const sql = (...texts) => texts.map((text) => `await db.query("${text}");`).join('');
  const [insert, update] = ["insert into credits values ('T-42')", 'update accounts set n = n + 1'];
  const naive = sql('begin', insert, update, 'commit');
  const audit = sql('begin', 'update accounts set n = n', 'commit');

  it('follows its transaction, whatever else the agent comes to commit', async () => {
    const fixture = 'create table credits (ticket text); create table accounts as select 0 as n;';
    const { pin, against, user } = await promoted(
      client,
      naive,
      { type: 'postgres', fixture },
      { sql: 'select count(*) from credits', equals: 1 },
    );
    expect(pin).toMatch(/name: COMMIT, occurrence: 1, commits: \[ INSERT credits, UPDATE accounts \]/);

    const audited = await against(audit + naive);
    expect(audited).toMatchObject({ code: 1, verdict: 'fail' });
    expect((await user.json(['replay', ...audited.trial])).data.reproduced).toBe(true);
    expect((await user.json(['explain', ...audited.trial])).data.minimal.pins).toMatchObject([
      { occurrence: 1, commits: ['INSERT credits', 'UPDATE accounts'] },
    ]);
    const beside = `{ const db = await open(env); ${audit} }`;
    expect((await against(sql('begin', insert) + beside + sql(update, 'commit'))).code).toBe(1);
    expect((await against(sql('begin', insert, 'rollback') + audit + naive)).code).toBe(1);

    expect(await against(audit + sql(insert))).toMatchObject({
      code: 3,
      detail: expect.stringContaining('COMMIT (INSERT credits, UPDATE accounts) never fired'),
    });
    const careful = `if (!(await db.query('select from credits')).rowCount) { ${naive} }`;
    expect(await against(audit + careful)).toMatchObject({ code: 0, verdict: 'pass' });
  });
});

describe.skipIf(!findInstalled(programs.redis.names))('a promoted Redis write (needs redis-server)', () => {
  const client = `import { Redis } from 'ioredis';
    const open = (env) => new Redis(env.REDIS_URL, { retryStrategy: null }).on('error', () => {});`;
  const inTransaction = (key) => `await db.multi().incr('${key}').exec();`;
  const alone = (key) => `await db.incr('${key}');`;

  it.each([
    ['name: EXEC, occurrence: 1, commits: [ INCR credits:C7 ]', inTransaction],
    ['name: INCR, occurrence: 1, with: { key: credits:C7 }', alone],
  ])('follows its key: %s', async (expected, write) => {
    const check = { redis: 'credits:C7', equals: 1 };
    const { pin, against } = await promoted(client, write('credits:C7'), { type: 'redis' }, check);
    expect(pin).toContain(expected);
    expect((await against(`if (attempt === 0) ${write('audit')} ${write('credits:C7')}`)).code).toBe(1);
    const careful = `${write('audit')} if (!(await db.get('credits:C7'))) ${write('credits:C7')}`;
    expect((await against(careful)).code).toBe(0);
  });
});
