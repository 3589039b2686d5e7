// The built command line on the whole project, watched from outside.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { procFile } from '../../build/core/processes.js';
import { clonesIn } from './leftovers.mjs';

const main = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

/** Gives the peak memory of Seatrial's own process, the most clones seen at once, and a way to read what went wrong. */
export async function runHarness({ project, scratch, lanes, out }) {
  const cli = spawn(process.execPath, [main, 'run', '-j', lanes, '--out', out], {
    cwd: project,
    env: { PATH: process.env.PATH, TMPDIR: scratch },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let log = '';
  cli.stderr.setEncoding('utf8').on('data', (text) => {
    log += text;
  });
  let peakBytes = 0;
  let clones = 0;
  // VmHWM is the kernel's high-water mark, so only a peak after the last reading is missed.
  const watch = setInterval(() => {
    peakBytes = 1024 * /VmHWM:\s*(\d+)/.exec(procFile(cli.pid, 'status'))?.[1] || peakBytes;
    clones = Math.max(clones, clonesIn(scratch));
  }, 100);
  const [code, signal] = await once(cli, 'close').finally(() => clearInterval(watch));
  const exit = code === 0 ? [] : [`seatrial ended with ${code ?? signal}: ${log.trim().slice(-1000)}`];
  return {
    peakBytes,
    clones,
    problems: (orders) => [...exit, ...wrongIn(join(out, 'trials.jsonl'), orders)],
  };
}

function wrongIn(file, orders) {
  const lines = existsSync(file) ? readFileSync(file, 'utf8').split('\n').filter(Boolean) : [];
  const trials = lines.map((line) => JSON.parse(line));
  return orders.flatMap((order) => {
    const own = trials.filter(({ task }) => task === order);
    if (own.length !== 1) return [`${order}: ${own.length} attempts, where one was planned`];
    const [{ outcome, reason, stderr }] = own;
    return outcome === 'passed' ? [] : [`${order}: ${outcome}. ${reason} ${stderr ?? ''}`];
  });
}
