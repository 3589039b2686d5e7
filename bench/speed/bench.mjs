// What every row needs: a project to run, and a way to time a process.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));
export const seatrial = [process.execPath, join(root, 'dist/cli/main.js')];
export const here = (name) => fileURLToPath(new URL(name, import.meta.url));

const scratch = mkdtempSync(join(tmpdir(), 'speed-'));
const children = new Set();
process.on('exit', () => {
  for (const child of children) child.kill('SIGKILL');
  rmSync(scratch, { recursive: true, force: true });
});

let projects = 0;

export function folderWith(files) {
  const dir = join(scratch, String(++projects));
  mkdirSync(dir);
  for (const [name, content] of Object.entries(files))
    writeFileSync(join(dir, name), typeof content === 'string' ? content : JSON.stringify(content));
  return dir;
}

/** One cell of tasks that are each passed by the answer "ok". */
export function specOf(agent, trials, more = {}) {
  const tasks = trials % 100 === 0 ? 100 : 1;
  return {
    agent,
    tasks: Array.from({ length: tasks }, (_, task) => ({ id: `task-${task}`, input: `Say ok, ${task}.` })),
    expect: [{ answer: true, equals: 'ok' }],
    trials: trials / tasks,
    epsilon: [0],
    lambda: [0],
    ...more,
  };
}

/** Starts a process with a clean environment. `ended` gives its wall time, and the CPU time and peak memory of it alone. */
export function start([program, ...args], { cwd = scratch, env = {} } = {}) {
  const began = performance.now();
  const child = spawn(program, args, { cwd, env: { PATH: process.env.PATH, HOME: cwd, ...env } });
  children.add(child);
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].on('data', (text) => (output[name] += text));
  let used = {};
  const sampler = setInterval(() => (used = usedBy(child.pid) ?? used), 20);
  const ended = once(child, 'close').then(([code]) => {
    clearInterval(sampler);
    children.delete(child);
    return { code, ...output, seconds: (performance.now() - began) / 1000, ...used };
  });
  return { child, output, ended };
}

export async function timed(command, options) {
  const result = await start(command, options).ended;
  if (result.code !== 0) throw new Error(`${command.join(' ')} exited ${result.code}:\n${result.stderr}`);
  return result;
}

/** A time counts only if every trial passed. */
export async function timedSeatrial(args, cwd, trials) {
  const result = await timed([...seatrial, ...args, '--format', 'json'], { cwd });
  const { passed } = JSON.parse(result.stdout).trials;
  if (passed !== trials)
    throw new Error(`${passed} of ${trials} trials passed:\n${result.stdout.slice(0, 3000)}`);
  return result;
}

/** Starts a server, and waits for it to print something that matches. */
export async function served(command, ready, options) {
  const server = start(command, options);
  const said = () => ready.exec(server.output.stdout + server.output.stderr);
  while (!said()) {
    if (server.child.exitCode !== null)
      throw new Error(`${command.join(' ')} ended:\n${server.output.stderr}`);
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
  return { ...server, said: said() };
}

export function peakAgainstLimit(work, { megabytes }) {
  return {
    work: `${work}, against 300 MB`,
    measured: `${megabytes.toFixed(0)} MB`,
    ratio: megabytes / 300,
    atMost: 1,
  };
}

export function median(values) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

/** Takes turns between the sides, so that a drift in the machine's speed meets all alike. Gives each one's median. */
export async function inTurns(rounds, ...sides) {
  const results = sides.map(() => []);
  for (let round = 0; round < rounds; round++)
    for (const [at, side] of sides.entries()) results[at].push(await side());
  return results.map(median);
}

/** The CPU time that some work's processes took, with all that they started. */
export async function cpuSecondsOf(work) {
  // proc(5): fields 16 and 17 are the times of the children that have been waited for.
  const spent = () => {
    const [user, system] = readFileSync('/proc/self/stat', 'utf8')
      .replace(/.*\) /, '')
      .split(' ')
      .slice(13, 15);
    return (Number(user) + Number(system)) / 100;
  };
  const before = spent();
  await work();
  return spent() - before;
}

function usedBy(pid) {
  try {
    const read = (name) => readFileSync(`/proc/${pid}/${name}`, 'utf8');
    // proc(5): fields 14 and 15 are the user and system time, in hundredths of a second.
    const [user, system] = read('stat').replace(/.*\) /, '').split(' ').slice(11, 13).map(Number);
    const kibibytes = Number(/VmHWM:\s*(\d+)/.exec(read('status'))[1]);
    return { megabytes: (kibibytes * 1024) / 1e6, cpuSeconds: (user + system) / 100 };
  } catch {
    return undefined;
  }
}
