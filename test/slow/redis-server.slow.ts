import { spawn } from 'node:child_process';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { describe, expect, it, onTestFinished } from 'vitest';
import { isListening, reservePort } from '../../src/env/services/ports.ts';
import { findInstalled, programs } from '../../src/env/services/programs.ts';
import { task } from '../databases.fixture.ts';
import { project, root, serve, small, until } from '../project.fixture.ts';

const program = findInstalled(programs.redis.names);
const agent = { module: join(root, 'test/redis-agent.fixture.ts'), isolate: false };
const fixture = '# The shop.\nSET name "Ines \\xc3\\x89"\r\nHSET cart boots 2\nSET lock 1 EX 1000\n';

describe.skipIf(!program)('redis (needs redis-server)', () => {
  it('on a named server, keeps to one empty database and clears only what a killed run left', async () => {
    const { port } = await reservePort();
    const server = spawn(program ?? '', ['--bind', '127.0.0.1', '--port', String(port), '--save', ''], {
      cwd: tmpdir(),
      stdio: 'ignore',
    });
    onTestFinished(() => void server.kill('SIGKILL'));
    await until(() => isListening(port));
    const [theirs, ours] = [new Redis(port, '127.0.0.1'), new Redis(port, '127.0.0.1', { db: 3 })];
    onTestFinished(() => [theirs, ours].forEach((client) => void client.disconnect()));
    await theirs.set('precious', 'data');
    const on = (tasks, env = {}) =>
      project({
        'seatrial.yaml': {
          ...small,
          agent: { ...agent, env },
          tasks,
          services: { cache: { type: 'redis', fixture, server: `redis://127.0.0.1:${port}/3` } },
        },
      });
    const next = on([
      task('roam', ['INCR n', 'SELECT 0', 'SWAPDB 0 3', 'PUBLISH a b', 'RESET', 'FLUSHALL', 'DBSIZE']),
    ]);

    let started = false;
    const STARTED = await serve((_, response) => {
      started = true;
      response.end();
    });
    const doomed = on([task('hang')], { STARTED }).start(['run']);
    await until(() => started || doomed.child.exitCode !== null);
    expect(started, doomed.output.stderr).toBe(true);
    expect(await next.cli(['run'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('another run'),
    });
    doomed.child.kill('SIGKILL');
    await until(async () => !String(await theirs.client('LIST')).includes('seatrial'));

    await ours.set('added', 'by someone');
    expect(await next.cli(['run'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('holds 5 keys'),
    });
    await ours.del('added');
    const { trials } = await next.run();
    expect(trials.map(({ answer }) => JSON.parse(answer))).toEqual(
      Array(2).fill([1, 'NOPERM', 'NOPERM', 'NOPERM', 'ERR', 'OK', 0]),
    );
    expect([await theirs.keys('*'), await ours.dbsize(), await theirs.acl('USERS')]).toEqual([
      ['precious'],
      0,
      ['default'],
    ]);
  });
});
