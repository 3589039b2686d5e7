import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, test } from 'vitest';
import { root } from './project.fixture.ts';

const venv = join(root, 'python/.venv');

describe.skipIf(!existsSync(join(venv, '.installed')))(
  'Python (needs python3 3.10 or later, with venv)',
  () => {
    test.each([
      ['.', 'ruff check --no-cache', /All checks passed/],
      ['.', 'ruff format --no-cache --check', /\d+ files already formatted/],
      ['.', 'mypy', /Success/],
      ['python', 'mypy', /Success/],
      // No test may be skipped.
      ['python', 'pytest --quiet', /^\d+ passed in /m],
    ])('in %s, %s passes', async (folder, command, success) => {
      const [program, ...args] = command.split(' ');
      const { code, stdout, stderr } = await promisify(execFile)(join(venv, 'bin', program), args, {
        cwd: join(root, folder),
      }).catch((failure) => failure);
      expect(code, stdout + stderr).toBeUndefined();
      expect(stdout).toMatch(success);
    });
  },
);
