import { exec } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { root } from './project.fixture.ts';

/** `npm test` makes it, with the package installed so that it runs this build. */
export const venv = join(root, 'python/.venv');

export const hasPythonPackage = existsSync(join(venv, '.installed'));
export const needsPython = 'needs Python 3.10 or later, with venv';

/** Runs a line of shell with that environment active. */
export async function inPythonEnvironment(line, cwd) {
  const env = { PATH: `${venv}/bin:${process.env.PATH}`, VIRTUAL_ENV: venv };
  const { code = 0, stdout, stderr } = await promisify(exec)(line, { cwd, env }).catch((failure) => failure);
  return { code, stdout, stderr };
}
