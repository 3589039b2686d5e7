import { execFileSync } from 'node:child_process';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../project.fixture.ts';

export const run = (cwd, program, ...args) =>
  execFileSync(program, args, { cwd, encoding: 'utf8', stdio: 'pipe' });

/** The files that git tracks, as they are now, in a repository of their own. */
export function freshClone(dir) {
  const clone = join(dir, 'clone');
  for (const file of run(root, 'git', 'ls-files', '-z').split('\0').filter(Boolean))
    cpSync(join(root, file), join(clone, file));
  run(clone, 'git', 'init');
  run(clone, 'git', 'add', '.');
  run(clone, 'git', '-c', 'user.name=test', '-c', 'user.email=test@example.test', 'commit', '-m', 'All');
  return clone;
}
