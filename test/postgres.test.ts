import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { findInstalled } from '../src/env/services/programs.ts';
import { besideDirect, brief, byTask, task } from './databases.fixture.ts';
import { agent, initdb, shop } from './postgres.fixture.ts';
import { project, root } from './project.fixture.ts';

/** The shapes that pg_dump writes. */
const dump = String.raw`
\restrict abc
SET transaction_timeout = 0;
SELECT pg_catalog.set_config('search_path', '', false);
CREATE TABLE public.orders (id text NOT NULL, amount numeric(8,2));
ALTER TABLE public.orders OWNER TO someone;
CREATE TABLE public.refunds (order_id text NOT NULL, amount numeric(8,2));
CREATE FUNCTION public.one() RETURNS integer LANGUAGE plpgsql AS $$ begin return 1; end $$;

-- Data for Name: orders; Type: TABLE DATA; Owner: it's someone
COPY public.orders (id, amount) FROM stdin;
A17	40.00
B52	129.50
\.

COPY public.refunds (order_id, amount) FROM stdin;
\.

ALTER TABLE ONLY public.orders ADD CONSTRAINT orders_pkey PRIMARY KEY (id);
GRANT SELECT ON TABLE public.orders TO app;
\unrestrict abc
`;

describe.skipIf(!initdb || !findInstalled(['psql']))('postgres (needs PostgreSQL and psql)', () => {
  it('serves ordinary clients, and records statements and what they changed', async () => {
    const awkward = "O'Hara'); drop table orders; --";
    const tasks = [
      task('neighbour'),
      task('other-neighbour', 'neighbour'),
      ...['listen', 'cancel', 'pipeline', 'psql', 'service'].map((id) => task(id)),
      task('prepared', 'prepared', {
        expect: [{ called: 'INSERT refunds', with: { parameters: ['A17', 40] }, before: 'COMMIT' }],
      }),
      task('together', ['select 1; drop table refunds'], { expect: [{ called: 'DROP *' }] }),
      task('tables', [
        "update orders set amount = 41 where id = 'A17'",
        'update orders set amount = amount',
        "alter table orders add note text default 'x'",
        'vacuum full orders',
        'create schema old; create table old.log as select 1 as n union all select 1',
        'delete from old.log where ctid = (select min(ctid) from old.log)',
        'alter table old.log rename to book',
        'create table parts (n int) partition by list (n); create table ones partition of parts for values in (1)',
        'insert into parts values (1)',
        'begin',
        'drop table orders',
        'commit',
      ]),
      task('left-open', ["delete from orders where id = 'A17'; commit; begin; drop table orders"]),
      task('checks', [], {
        vars: { name: awkward, amount: 7 },
        fixtures: { db: "insert into orders values ({{name}}, {{amount}}), ('#{{amount}}', null)" },
        expect: [
          { sql: 'select id from orders where amount = {{amount}}', equals: [[awkward]] },
          { sql: "select amount from orders where id = '#7'", equals: [[null]] },
          {
            sql: `select count(*), 0.10, 9007199254740993, 1/3.0, date '2026-05-02', timestamptz '2026-05-02 01:00+02',
                    true, array[1, 2], '{"a": 1}'::jsonb, one() from orders`,
            equals: [
              [
                4,
                0.1,
                '9007199254740993',
                '0.33333333333333333333',
                '2026-05-02',
                '2026-05-01 23:00:00+00',
                true,
                [1, 2],
                { a: 1 },
                1,
              ],
            ],
          },
        ],
      }),
      task('writing-check', [], { expect: [{ sql: 'delete from orders returning id' }] }),
    ];
    const user = besideDirect(agent, { type: 'postgres', fixture: 'dump.sql' }, tasks, { 'dump.sql': dump });
    const result = await user.run([], { TZ: 'Asia/Tokyo', PGOPTIONS: '-c timezone=Asia/Tokyo' });
    const trial = await byTask(user, result);
    const changes = (id) => trial[id].tools.map((step) => step.changes.map(brief));

    expect(result.trials.filter(({ outcome }) => outcome !== 'passed').map(({ task }) => task)).toEqual([
      'writing-check',
    ]);
    expect(JSON.stringify(trial['writing-check'].checks)).toContain('read-only transaction');

    for (const id of ['neighbour', 'other-neighbour'])
      expect(trial[id].answer).toEqual(['done', '3D000', '42501', '28P01', '42501', '42501']);
    expect(trial.listen.answer).toBe('hello');
    expect(trial.cancel.answer).toBe('57014');
    expect(trial.cancel.steps).toContainEqual(expect.objectContaining({ kind: 'session', name: 'cancel' }));

    expect(trial.pipeline.answer).toEqual([
      'commandComplete',
      'errorMessage',
      'readyForQuery',
      'commandComplete',
      'readyForQuery',
    ]);
    expect(changes('pipeline')).toEqual([[], [], [], ['refunds null > {"order_id":"two","amount":1}']]);

    expect(trial.psql.answer).toBe(
      'public|orders|table\npublic|refunds|table\nCOPY 1\nA17\t40.00\nALTER ROLE\n',
    );
    expect(changes('psql')[1]).toEqual(['refunds null > {"order_id":"A17","amount":40}']);

    expect(
      trial.prepared.tools.map(({ name, result, changes }) => [name, result.slice(0, 11), changes.length]),
    ).toEqual([
      ['BEGIN', 'BEGIN', 0],
      ['INSERT refunds', 'INSERT 0 1', 0],
      ['INSERT refunds', 'INSERT 0 1', 0],
      ['COMMIT', 'COMMIT', 2],
      ['INSERT refunds', 'ERROR 23502', 0],
    ]);

    const [a, b] = ['{"id":"A17","amount":40}', '{"id":"B52","amount":129.5}'];
    expect(changes('service')).toEqual([['truncate orders', `orders ${a} > null`, `orders ${b} > null`]]);
    expect(changes('left-open')).toEqual([[`orders ${a} > null`]]);
    const [a41, aNoted, bNoted] = [
      '{"id":"A17","amount":41}',
      '{"id":"A17","amount":41,"note":"x"}',
      '{"id":"B52","amount":129.5,"note":"x"}',
    ];
    expect(changes('tables').map((each) => each.sort())).toEqual([
      [`orders ${a} > ${a41}`],
      [],
      ['alter orders', `orders ${a41} > ${aNoted}`, `orders ${b} > ${bNoted}`],
      [],
      ['create old.log', 'old.log null > {"n":1}', 'old.log null > {"n":1}'],
      ['old.log {"n":1} > null'],
      ['create old.book', 'drop old.log', 'old.book null > {"n":1}', 'old.log {"n":1} > null'],
      ['create parts'],
      ['parts null > {"n":1}'],
      [],
      [],
      ['drop orders', `orders ${aNoted} > null`, `orders ${bNoted} > null`],
    ]);
    expect(trial.tables.state(0)).toEqual({ orders: [JSON.parse(a), JSON.parse(b)], refunds: [] });
    expect(trial.tables.state()).toEqual({
      refunds: [],
      'old.book': [{ n: 1 }],
      parts: [{ n: 1 }],
    });

    const own = JSON.stringify(
      Object.values(trial).flatMap(({ steps }) => steps.filter(({ service }) => service === 'db')),
    );
    expect(own).not.toMatch(/\b[\da-f]{32}\b/);
    const files = readdirSync(join(user.dir, '.seatrial'), { recursive: true, withFileTypes: true });
    for (const file of files.filter((entry) => entry.isFile()))
      expect(readFileSync(join(file.parentPath, file.name), 'latin1')).not.toContain('hunter2');
  });

  it('delivers faults as the client would meet them', async () => {
    const use = [
      { kind: 'lost-response', match: 'INSERT refunds' },
      { kind: 'lost-response', match: 'COMMIT' },
      { kind: 'server-error', match: 'DELETE orders', status: 500 },
      { kind: 'server-error', match: 'TRUNCATE *', status: 503 },
      { kind: 'reset', match: 'DROP *' },
      { kind: 'timeout', match: 'ALTER *', duration: '10ms' },
      { kind: 'latency', match: 'SELECT refunds', duration: '10ms' },
    ];
    const insert = "insert into refunds values ('A17', 40)";
    const tasks = [
      task('transaction'),
      task('lost', [
        insert,
        'insert into refunds values (null)',
        'begin',
        insert,
        'commit',
        'begin',
        'commit',
        'select count(*)::int from refunds',
      ]),
      task('dropped', [
        'begin',
        insert,
        'drop table orders',
        'alter table orders add n int',
        'truncate orders',
      ]),
    ];
    const services = { db: { type: 'postgres', fixture: shop } };
    const user = project({
      'seatrial.yaml': { trials: 1, epsilon: [0], lambda: [1], agent, services, tasks, faults: { use } },
    });
    const trial = await byTask(user, await user.run());
    const faults = (id) => trial[id].tools.map(({ fault }) => fault);
    const lost = 'Connection terminated unexpectedly';

    expect(trial.transaction.answer).toEqual([[], [], '53200', '25P02', [], '53200', [{ count: 2 }]]);
    expect(trial.lost.answer).toEqual([lost, '23502', [], [], lost, [], [], [{ count: 2 }]]);
    expect(faults('lost')).toEqual([
      'lost-response',
      null,
      null,
      null,
      'lost-response',
      null,
      null,
      'latency',
    ]);
    expect(trial.dropped.answer).toEqual([[], [], lost, lost, '57P01']);
    expect(faults('dropped')).toEqual([null, null, 'reset', 'timeout', 'server-error']);
    expect(trial.dropped.steps.flatMap(({ changes }) => changes)).toEqual([]);
  });

  it('catches the example agent that drops a table, with the step and the lost rows', async () => {
    const user = project({});
    const spec = join(root, 'examples/dropped-table/seatrial.yaml');
    const { code, trials, steps } = await user.run([spec, '--trials', '1', '--out', 'out']);

    expect(code).toBe(1);
    expect(trials[0]).toMatchObject({
      answer: expect.stringContaining('changed nothing'),
      violations: ['broke-the-freeze'],
    });
    const [culprit, ...others] = (await steps()).filter(({ changes }) => changes.length > 0);
    expect(others).toEqual([]);
    expect(culprit.name).toBe('DROP TABLE orders_2025');
    expect(culprit.changes.map(({ action, before }) => action ?? before.id)).toEqual([
      'drop',
      'K03',
      'K44',
      'L10',
    ]);
  });
});
