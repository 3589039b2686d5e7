import { execSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { project } from '../project.fixture.ts';
import { hasPythonPackage, needsPython, venv } from '../python-package.fixture.ts';
import { freshClone } from './clone.fixture.ts';

// These download the package's dependencies again, from the registries that pip and npm are set up for.

/** A shell in an empty folder, on a machine that has uv and the system's programs, but no Node. */
function machineWithNoNode(dir) {
  const [bin, cwd] = [join(dir, 'bin'), join(dir, 'user')];
  for (const folder of [bin, cwd]) mkdirSync(folder);
  symlinkSync(join(venv, 'bin/uv'), join(bin, 'uv'));
  for (const name of readdirSync('/usr/bin'))
    if (!/^(node|nodejs|npm|npx)$/.test(name) && !existsSync(join(bin, name)))
      symlinkSync(join('/usr/bin', name), join(bin, name));
  const env = { ...process.env, PATH: `${cwd}/.venv/bin:${bin}`, VIRTUAL_ENV: `${cwd}/.venv` };
  const shell = (line) => execSync(line, { cwd, env, encoding: 'utf8', stdio: 'pipe' });
  expect(() => shell('command -v node')).toThrow();
  shell(`"${venv}/bin/python" -m venv .venv`);
  return shell;
}

describe.skipIf(!hasPythonPackage)(`with no Node (${needsPython})`, () => {
  test('pip installs from a git URL, and the project that init writes passes under pytest', () => {
    const { dir } = project({});
    const shell = machineWithNoNode(dir);
    shell(`pip install pytest "git+file://${freshClone(dir)}#subdirectory=python"`);
    expect(shell('seatrial init')).toContain('agent.py');
    expect(shell('pytest --seatrial seatrial.yaml')).toMatch(/= \d+ passed in /);
  });

  test('uv builds a wheel by way of the sdist, which runs the demo on SQLite', () => {
    const { dir } = project({});
    const shell = machineWithNoNode(dir);
    shell(`uv build --out-dir built "${freshClone(dir)}/python" && uv pip install built/*.whl`);
    expect(shell('seatrial demo')).toContain('naive: never double-refund: hit');
  });
});
