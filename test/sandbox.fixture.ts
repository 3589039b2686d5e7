import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, readdirSync, readFileSync, realpathSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { probeSandbox } from '../build/env/sandbox/bubblewrap.js';
import { project, root } from './project.fixture.ts';

export const noBubblewrap = !(await probeSandbox()).usable;

/** A spec of one trial, which passes on any answer. */
export const specOf = (agent, more = {}) => ({
  agent,
  tasks: [{ id: 'only', input: 'go', expect: [{ answer: true }] }],
  trials: 1,
  epsilon: [0],
  lambda: [0],
  ...more,
});

/** Root also runs the tests as `nobody`. Anyone else can only be themselves. */
export const users = process.getuid() === 0 ? ['root', 'nobody'] : ['an ordinary user'];

/**
 * A machine in small: a home, a temporary folder, and a spec in `home/work`. Paths of `files` start from the home.
 * `run` runs the built command line there as this user.
 */
export function machine(files, user = users[0]) {
  const inHome = Object.entries(files).map(([name, content]) => [join('home', name), content]);
  const made = project(Object.fromEntries(inHome));
  const [home, tmp] = ['home', 'tmp'].map((name) => join(made.dir, name));
  mkdirSync(tmp);
  const ids = user === 'nobody' ? { uid: 65534, gid: 65534 } : {};
  const main = join(user === 'nobody' ? installedIn(made.dir) : root, 'dist/cli/main.js');

  function start(args, { cwd = 'work', env = {} } = {}) {
    if (user === 'nobody') execFileSync('chown', ['-hR', '65534:65534', home, tmp]);
    const child = spawn(process.execPath, [main, ...args], {
      cwd: join(home, cwd),
      env: { PATH: process.env.PATH, HOME: home, TMPDIR: tmp, ...env },
      stdio: ['ignore', 'pipe', 'pipe'],
      ...ids,
    });
    onTestFinished(() => void child.kill('SIGKILL'));
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr']) child[name].on('data', (text) => (output[name] += text));
    return { child, ended: once(child, 'close').then(([code]) => ({ code, ...output })) };
  }

  async function run(args = [], options = {}) {
    const { stdout, stderr } = await start(['run', '--format', 'json', ...args], options).ended;
    if (!stdout) throw new Error(stderr);
    const folder = join(home, options.cwd ?? 'work', JSON.parse(stdout).run.location);
    const lines = readFileSync(join(folder, 'trials.jsonl'), 'utf8').trim().split('\n');
    const trials = lines.map((line) => JSON.parse(line));
    const { notes } = JSON.parse(readFileSync(join(folder, 'run.json'), 'utf8'));
    return { trials, notes, by: Object.fromEntries(trials.map((trial) => [trial.agent, trial])) };
  }

  return { home, tmp, start, run, write: (name, content) => made.write(join('home', name), content) };
}

/** The checkout may lie where another user cannot read it, so that user gets an installed copy. */
function installedIn(dir) {
  const copy = join(dir, 'installed');
  for (const name of ['dist', 'package.json'])
    cpSync(join(root, name), join(copy, name), { recursive: true });
  const modules = realpathSync(join(root, 'node_modules'));
  try {
    execFileSync('test', ['-r', join(modules, 'zod/package.json')], { uid: 65534, gid: 65534 });
    symlinkSync(modules, join(copy, 'node_modules'));
  } catch {
    execFileSync('cp', ['-R', modules, join(copy, 'node_modules')]);
  }
  execFileSync('chmod', ['755', dir]);
  return copy;
}

/** The ids of processes with this word among their arguments. */
export function processesWith(word) {
  return readdirSync('/proc').flatMap((name) => {
    try {
      return readFileSync(`/proc/${name}/cmdline`, 'utf8').split('\0').includes(word) ? [Number(name)] : [];
    } catch {
      return [];
    }
  });
}
