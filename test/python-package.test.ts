import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { root } from './project.fixture.ts';
import { hasPythonPackage, inPythonEnvironment, needsPython } from './python-package.fixture.ts';

describe.skipIf(!hasPythonPackage)(`the Python in this repository (${needsPython})`, () => {
  test.each([
    ['ruff check --no-cache', '.', /All checks passed/],
    ['ruff format --no-cache --check', '.', /\d+ files already formatted/],
    ['mypy --cache-dir python/.venv/mypy-hooks', '.', /Success/],
    ['mypy', 'python', /Success/],
    // No test may be skipped.
    ['pytest --quiet', 'python', /^\d+ passed in /m],
  ])(
    'passes "%s" in %s',
    async (command, folder, success) => {
      const { code, stdout, stderr } = await inPythonEnvironment(command, join(root, folder));
      expect(code, stdout + stderr).toBe(0);
      expect(stdout).toMatch(success);
    },
    600_000,
  );
});
