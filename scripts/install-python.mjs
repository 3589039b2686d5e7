// Makes python/.venv, with the Python package and the tools that check it, unless it is up to date.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';

const run = (program, ...args) => execFileSync(program, args, { cwd: 'python', stdio: 'inherit' });
const install = (...args) =>
  run('.venv/bin/python', '-m', 'pip', 'install', '--quiet', '--disable-pip-version-check', ...args);

const stamp = 'python/.venv/.installed';
const sources = ['requirements-dev.txt', 'pyproject.toml'].map((name) => readFileSync(`python/${name}`));
// A virtual environment cannot be moved, so its place counts too.
const wanted = [process.cwd(), ...sources].join('\n');

if (!existsSync(stamp) || readFileSync(stamp, 'utf8') !== wanted) {
  try {
    run('python3', '-m', 'venv', '--clear', '.venv');
    install('--requirement', 'requirements-dev.txt');
    install('--no-build-isolation', '--editable', '.');
    writeFileSync(stamp, wanted);
  } catch {
    console.error(
      'python/.venv could not be made, so its tests will be skipped. They need Python 3.10 or later.',
    );
  }
}
