import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';

export const root = fileURLToPath(new URL('..', import.meta.url));

/** One cell and two trials: the least that a spec needs to say to be quick. */
export const small = { trials: 2, epsilon: [0], lambda: [0] };

/** A test is about the sweep alone, unless its spec has the key `probe`. Give that `undefined` for the default. */
function unprobed(content) {
  const isSpec = content?.tasks && (content.agent || content.agents);
  return isSpec && !('probe' in content) ? { ...content, probe: false } : content;
}

/**
 * Writes a user's project into a fresh folder, and runs the built command line in it.
 * A file given as an object is written as JSON, and a spec so given is `unprobed`. `packages` lets its code import this repository's.
 * `enter` are words to put before each command, and `env` are variables for each.
 */
export function project(files, { packages = false, enter = [], env: always = {} } = {}) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'project-')));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  if (packages) symlinkSync(join(root, 'node_modules'), join(dir, 'node_modules'));

  function write(name, content) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    const raw = typeof content === 'string' || content instanceof Uint8Array;
    writeFileSync(join(dir, name), raw ? content : JSON.stringify(unprobed(content), null, 2));
  }
  for (const [name, content] of Object.entries(files)) write(name, content);

  function start(args, env = {}) {
    const [program, ...words] = [...enter, process.execPath, join(root, 'dist/cli/main.js'), ...args];
    const child = spawn(program, words, {
      cwd: dir,
      // No test may reach this machine's own container engine.
      env: { PATH: process.env.PATH, SEATRIAL_ENGINE: 'none', ...always, ...env },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    onTestFinished(() => void child.kill('SIGKILL'));
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'])
      child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
    return { child, output, ended: once(child, 'close').then(([code]) => ({ code, ...output })) };
  }

  /** Runs a command with `--format json`. */
  async function json(args, env = {}) {
    const result = await start([...args, '--format', 'json'], env).ended;
    if (!result.stdout)
      throw new Error(`seatrial ${args.join(' ')} exited ${result.code} with no output:\n${result.stderr}`);
    return { ...result, data: JSON.parse(result.stdout) };
  }

  /** Runs the spec. Gives the exit code, the report, its first agent, the trials, and a way to read one's steps. */
  async function run(args = [], env = {}) {
    const { data: report, ...result } = await json(['run', ...args], env);
    const lines = (file) =>
      readFileSync(join(dir, report.run.location, file), 'utf8')
        .trim()
        .split('\n');
    const trials = lines('trials.jsonl')
      .filter(Boolean)
      .map((line) => JSON.parse(line));
    const steps = async (trial = trials[0]) =>
      (await json(['show', report.run.location, trial.id])).data.steps;
    return { ...result, report, agent: report.agents[0], trials, steps };
  }

  return {
    dir,
    write,
    start,
    json,
    run,
    read: (name) => readFileSync(join(dir, name), 'utf8'),
    cli: (args, env = {}) => start(args, env).ended,
  };
}

/** A real HTTP server on loopback, for the length of the test. Gives its address. */
export async function serve(handler) {
  const server = createServer(handler);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** Polls until the condition holds. The test's own timeout is the limit. */
export async function until(condition) {
  while (!(await condition())) await sleep(20);
}
