import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { reservePort } from '../../src/env/services/ports.ts';
import { task } from '../databases.fixture.ts';
import { agent, initdb, shop } from '../postgres.fixture.ts';
import { project, serve, small, until } from '../project.fixture.ts';

describe.skipIf(!initdb)('postgres on a named server (needs PostgreSQL)', () => {
  let dir: string;
  let server: ChildProcess;
  let admin: pg.Client;
  let port: number;

  beforeAll(async () => {
    dir = mkdtempSync(join(tmpdir(), 'server-'));
    const owner = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : undefined;
    if (owner) chownSync(dir, owner.uid, owner.gid);
    const bin = dirname(realpathSync(initdb ?? ''));
    writeFileSync(join(dir, 'password'), 'chief');
    execFileSync(join(bin, 'initdb'), ['-NUchief', '-Ascram-sha-256', '--pwfile=password', 'data'], {
      cwd: dir,
      ...owner,
    });
    ({ port } = await reservePort());
    server = spawn(join(bin, 'postgres'), ['-Ddata', '-F', '-h127.0.0.1', `-p${port}`, '-k', ''], {
      cwd: dir,
      stdio: 'ignore',
      ...owner,
    });
    await until(async () => {
      admin = new pg.Client(`postgres://chief:chief@127.0.0.1:${port}/postgres`);
      return admin.connect().then(
        () => true,
        () => false,
      );
    });
    await admin.query("create role tester login createdb createrole password 'p@ss-of-tester'");
    // Named as ours are, but someone else's.
    await admin.query('create role seatrial_0123456789abcd role tester');
    await admin.query('create database seatrial_0123456789abcd_1 owner seatrial_0123456789abcd');
  });

  afterAll(async () => {
    await admin?.end();
    server.kill('SIGQUIT');
    await once(server, 'exit');
    rmSync(dir, { recursive: true });
  });

  const names = async () =>
    (
      await admin.query('select datname from pg_database union all select rolname from pg_roles order by 1')
    ).rows.map(({ datname }) => datname);

  const spec = (tasks, fixture = shop, env = {}) => ({
    'seatrial.yaml': {
      ...small,
      trials: 1,
      agent: { ...agent, env },
      services: {
        db: { type: 'postgres', fixture, server: `postgres://tester:p%40ss-of-tester@127.0.0.1:${port}` },
      },
      tasks,
    },
  });

  it("clears what a killed run left, and nothing of a live run's or anyone else's", async () => {
    const before = await names();
    let started = false;
    const STARTED = await serve((_, response) => {
      started = true;
      response.end();
    });
    const doomed = project(spec([task('hang')], shop, { STARTED })).start(['run']);
    await until(() => started || doomed.child.exitCode !== null);
    expect(started, doomed.output.stderr).toBe(true);
    const during = await names();
    expect(during.length).toBe(before.length + 5);

    const wipe = task('wipe', ['truncate orders'], {
      fixtures: { db: "insert into orders values ('C08', 85)" },
      expect: [
        { wrote: 'orders', count: 4 },
        { sql: 'select count(*) from orders', equals: 0 },
      ],
    });
    const next = project(spec([wipe]));
    expect((await next.run()).agent.trials).toMatchObject({ planned: 1, passed: 1 });
    expect(await names()).toEqual(during);

    doomed.child.kill('SIGKILL');
    await until(
      async () => (await admin.query("select from pg_locks where locktype = 'advisory'")).rowCount === 0,
    );
    const broken = await project(spec([wipe], 'select 1;\n\nselect nonsense;')).cli(['run']);
    expect(broken).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('fixture:3: column "nonsense" does not exist'),
    });
    expect(await names()).toEqual(before);
  });
});
