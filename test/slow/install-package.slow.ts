import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project } from '../project.fixture.ts';
import { freshClone, run } from './clone.fixture.ts';

// These download the package's dependencies again, from the registry that npm is set up for.

function demoFrom(dir, source) {
  const user = join(dir, 'user');
  mkdirSync(user);
  run(user, 'npm', 'init', '--yes');
  run(user, 'npm', 'install', source);
  return run(user, 'npx', '--no', 'seatrial', 'demo', '--trials', '6');
}

/** With none of this repository's development packages to fall back on. */
function expectSuiteToRun(user) {
  const small = ['--trials', '1', '--lambda', '0', '--allow-inconclusive'];
  expect(run(user, 'npx', '--no', 'seatrial', 'suite', ...small)).toMatch(/(\d+) of \1 trials passed/);
}

test('in a fresh clone npm start runs the demo, and the package that npm pack makes there runs the demo and the suite', () => {
  const { dir } = project({});
  const clone = freshClone(dir);
  expect(run(clone, 'npm', 'start')).toContain('naive: never double-refund: hit');
  const tarball = run(clone, 'npm', 'pack', '--silent').trim();
  expect(demoFrom(dir, join(clone, tarball))).toContain('careful: never double-refund: not hit');
  expectSuiteToRun(join(dir, 'user'));
});

test('the package, installed from a git URL, runs the demo', () => {
  const { dir } = project({});
  expect(demoFrom(dir, `git+file://${freshClone(dir)}`)).toContain('careful: never double-refund: not hit');
});
