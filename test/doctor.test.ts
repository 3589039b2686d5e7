import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { project } from './project.fixture.ts';

it('doctor tells a program that works from one that is only there, and says how to get it', async () => {
  const { dir, json, cli } = project({
    'bin/redis-server': '#!/bin/sh\necho "Redis server v=7.2.9 sha=0"',
    'bin/git': '#!/bin/sh\necho "missing a library" >&2; exit 1',
  });
  for (const name of ['redis-server', 'git']) chmodSync(join(dir, 'bin', name), 0o755);
  const env = { PATH: join(dir, 'bin') };
  const { code, data } = await json(['doctor'], env);
  const byName = Object.fromEntries(data.capabilities.map((each) => [each.name, each]));
  expect(code).toBe(0);
  expect(Object.keys(byName)).toEqual([
    'node',
    'sandbox',
    'containers',
    'sqlite',
    'postgres',
    'redis',
    's3',
    'git',
  ]);
  expect(byName).toMatchObject({
    node: { available: true, detail: process.version },
    sqlite: { available: true, detail: expect.stringMatching(/^SQLite 3\./) },
    redis: { available: true, detail: `7.2.9 at ${env.PATH}/redis-server`, remedies: [] },
    git: { available: false, detail: expect.stringContaining('missing a library') },
  });
  expect((await cli(['doctor'], env)).stdout).toMatch(/✗ git.*sudo apt-get install git/s);
});
