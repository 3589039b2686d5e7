import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { findInstalled, programs } from '../../src/env/services/programs.ts';
import { besideDirect, brief, byTask, task } from '../databases.fixture.ts';
import { project, root } from '../project.fixture.ts';

const program = findInstalled(programs.redis.names);
const agent = { module: join(root, 'test/redis-agent.fixture.ts'), isolate: false };
const fixture = '# The shop.\nSET name "Ines \\xc3\\x89"\r\nHSET cart boots 2\nSET lock 1 EX 1000\n';

describe.skipIf(!program || !findInstalled(['redis-cli']))('redis (needs redis-server and redis-cli)', () => {
  it('serves ordinary clients, and records commands and what they changed', async () => {
    const tasks = [
      task('neighbour'),
      task('other-neighbour', 'neighbour'),
      ...['resp2', 'resp3', 'blocking', 'inline', 'cli'].map((id) => task(id)),
      task('leave', 'leave', { expect: [{ redis: 'n', equals: 25 }] }),
      task('types', [
        'RPUSH l b a',
        'SADD s b a',
        'ZADD z 1.5 m',
        'XADD x 1-1 f v',
        'SETBIT bits 0 1',
        'MULTI',
        'HINCRBY cart boots 1',
        'RENAME name who',
        'EXEC',
        'FLUSHALL',
      ]),
      task('confined', ['CONFIG SET maxmemory 0', 'SELECT 1', 'TTL lock']),
      task('checks', ['SET seen 1'], {
        vars: { 'full name': 'a "b"\nFLUSHALL', n: 2 },
        fixtures: { db: 'SET user:{{n}} {{ full name }}' },
        expect: [
          { redis: 'user:{{n}}', equals: '{{full name}}' },
          { redis: 'cart', contains: { boots: '{{n}}' } },
          { redis: 'cart', equals: { boots: '2' } },
          { redis: 'none', exists: false },
          { called: 'SET', with: { key: 'seen' } },
          { wrote: '*', count: 1 },
        ],
      }),
      task('wrong', [], { expect: [{ redis: 'cart', contains: { boots: 3 } }] }),
    ];
    const user = besideDirect(agent, { type: 'redis', fixture: 'shop.redis' }, tasks, {
      'shop.redis': fixture,
    });
    const result = await user.run();
    const trial = await byTask(user, result);

    expect(result.trials.filter(({ outcome }) => outcome !== 'passed').map(({ task }) => task)).toEqual([
      'wrong',
    ]);
    for (const id of ['neighbour', 'other-neighbour']) expect(trial[id].answer).toEqual(['in', 'WRONGPASS']);
    expect(trial.resp2.answer).toEqual([['b', 'hello'], ['pong', ''], 0, 'Ines É']);
    expect(trial.resp3.answer).toEqual([['b', 'hello'], 'PONG', 0, 'Ines É']);
    expect(trial.blocking.answer).toEqual(['jobs', 'first']);
    expect(trial.inline.answer).toBe('-NOAUTH\r\n-WRONGPASS\r\n+OK\r\n+OK\r\n$3\r\nb c\r\n+OK\r\n');
    expect(trial.cli.answer).toBe('1\nboots 2\n');
    expect(trial.cli.tools.map(({ name, result }) => [name, result])).toEqual([
      ['INCR', '1'],
      ['HGETALL', '{"boots":"2"}'],
    ]);
    expect(trial.confined.answer).toEqual(['NOPERM', 'ERR', expect.toSatisfy((ttl) => ttl > 0)]);

    const changes = trial.types.tools.map((step) => step.changes.map(brief));
    expect(changes.slice(0, -1)).toEqual([
      ['l null > ["b","a"]'],
      ['s null > ["a","b"]'],
      ['z null > {"m":1.5}'],
      ['x null > [{"id":"1-1","fields":{"f":"v"}}]'],
      ['bits null > "\\\\x80"'],
      [],
      [],
      [],
      ['cart {"boots":"2"} > {"boots":"3"}', 'name "Ines É" > null', 'who null > "Ines É"'],
    ]);
    expect(changes.at(-1)).toHaveLength(8);
    expect(trial.types.state(0)).toEqual({ name: 'Ines É', cart: { boots: '2' }, lock: '1' });
    expect(trial.types.state()).toEqual({});

    const own = Object.values(trial).flatMap(({ steps }) =>
      steps.filter(({ service, name }) => service === 'db' && name !== 'INFO'),
    );
    expect(JSON.stringify(own)).not.toMatch(/\b[\da-f]{32}\b/);
  });

  it('delivers faults as the client would meet them', async () => {
    const use = [
      { kind: 'lost-response', match: 'INCR' },
      { kind: 'lost-response', match: 'EXEC' },
      { kind: 'server-error', match: 'DEL' },
      { kind: 'server-error', match: 'MULTI' },
      { kind: 'reset', match: 'FLUSH*' },
    ];
    const list = [
      'INCR n',
      'INCR name',
      'MULTI',
      'INCR n',
      'EXEC',
      'MULTI',
      'INCR n',
      'DEL n',
      'EXEC',
      'FLUSHDB',
      'GET n',
    ];
    const services = { db: { type: 'redis', fixture } };
    const user = project({
      'seatrial.yaml': {
        trials: 1,
        epsilon: [0],
        lambda: [1],
        agent,
        services,
        tasks: [task('all', list)],
        faults: { use },
      },
    });

    expect((await byTask(user, await user.run())).all.answer).toEqual([
      'Connection',
      'ERR',
      'OK',
      'QUEUED',
      'Connection',
      'OK',
      'QUEUED',
      'LOADING',
      'EXECABORT',
      'Connection',
      '2',
    ]);
  });
});
