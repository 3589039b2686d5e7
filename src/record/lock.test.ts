import { spawnSync } from 'node:child_process';
import { readdirSync, utimesSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project } from '../../test/project.fixture.ts';
import { Lock, ownSignature, writerOf } from './lock.ts';

const ended = spawnSync('true').pid;
const withPid = (pid) => ownSignature().replace(/^\d+/, pid);

test.each([
  ['of a process that has ended', withPid(ended)],
  ['of an early release', `${ended} ${hostname()}`],
  ['that is empty', ''],
  ['that is all zeros', '\0'.repeat(40)],
  ...(process.platform === 'linux' ? [['whose id now belongs to another process', withPid(1)]] : []),
])('a lock %s is taken over', (_, lock) => {
  const { dir, read } = project({ lock, [`lock.${Buffer.from(withPid(ended)).toString('base64url')}`]: '' });
  const taken = new Lock(dir);
  expect([read('lock'), writerOf(dir)]).toEqual([ownSignature(), process.pid]);
  taken.release();
  expect(readdirSync(dir)).toEqual([]);
});

test('a live holder is respected, in this process or of an early release', () => {
  const { dir, write } = project({});
  new Lock(dir);
  expect(() => new Lock(dir)).toThrow(`being written by process ${process.pid}.`);
  write('lock', `${process.ppid} ${hostname()}`);
  expect(() => new Lock(dir)).toThrow(`being written by process ${process.ppid}.`);
});

test('a lock from another machine holds until its lease runs out, which is waited for', () => {
  const { dir } = project({ lock: '7 elsewhere' });
  expect(writerOf(dir)).toBe(7);
  const touched = Date.now() - 14_800;
  utimesSync(join(dir, 'lock'), new Date(touched), new Date(touched));
  new Lock(dir);
  expect(Date.now() - touched).toBeGreaterThanOrEqual(14_999);
  expect(writerOf(dir)).toBe(process.pid);
});

test("a holder that was taken for dead finds out, and leaves its successor's lock alone", () => {
  const { dir, write, read } = project({});
  const lock = new Lock(dir);
  write('lock', '7 elsewhere');
  expect(() => lock.renew()).toThrow('taken over');
  lock.release();
  expect(read('lock')).toBe('7 elsewhere');
});
