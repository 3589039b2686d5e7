// Installs each example's pinned packages in its own folder. Arguments narrow it to those examples.
import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

const examples = fileURLToPath(new URL('../../examples/stacks', import.meta.url));

const installers = [
  {
    pins: 'package.json',
    into: 'node_modules',
    commands: [['npm', 'install', '--no-package-lock', '--no-audit', '--no-fund']],
  },
  {
    pins: 'requirements.txt',
    into: '.venv',
    commands: [
      ['python3', '-m', 'venv', '.venv'],
      ['.venv/bin/python', '-m', 'pip', 'install', '--quiet', '-r', 'requirements.txt'],
    ],
  },
];

const contentOf = (file) => (existsSync(file) ? readFileSync(file, 'utf8') : undefined);

const named = process.argv.slice(2);
// The hooks' contract also needs frameworks that no example uses, and older releases.
const contract = ['../hooks', '../hooks/older'].map((path) => fileURLToPath(new URL(path, import.meta.url)));
for (const name of named.length > 0
  ? named
  : [...readdirSync(examples), 'langgraph/checkpointed', ...contract]) {
  const cwd = resolve(examples, name);
  for (const { pins, into, commands } of installers) {
    const [wanted, installed] = [join(cwd, pins), join(cwd, into, '.installed-pins')];
    if (!existsSync(wanted) || contentOf(wanted) === contentOf(installed)) continue;
    console.error(`Installing ${cwd}`);
    for (const [program, ...args] of commands) execFileSync(program, args, { cwd, stdio: 'inherit' });
    copyFileSync(wanted, installed);
  }
}
