// How the harness grows with a run, and what it weighs before one.
import { execFileSync } from 'node:child_process';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { seededRandom } from '../../build/core/random.js';
import { folderWith, inTurns, peakAgainstLimit, root, seatrial, timed, timedSeatrial } from './bench.mjs';
import { noOp } from './peers.mjs';

export async function* memory() {
  const peak = async (trials) => (await timedSeatrial(['run'], noOp(trials), trials)).megabytes;
  const [small, large] = [await peak(10_000), await peak(100_000)];
  const measured = `${large.toFixed(0)} MB against ${small.toFixed(0)} MB`;
  yield { work: 'Peak memory, 100,000 trials against 10,000', measured, ratio: large / small, atMost: 1.5 };
  yield peakAgainstLimit('The same', { megabytes: large });
}

/** A run made by repeating the demo's real summaries, drawn at random within each task and cell, with times of their own. */
function enlarged(demo, size) {
  const header = JSON.parse(readFileSync(join(demo, 'run.json'), 'utf8'));
  const real = readFileSync(join(demo, 'trials.jsonl'), 'utf8').trim().split('\n').map(JSON.parse);
  const groups = new Map();
  for (const trial of real) {
    const key = [trial.agent, trial.task, trial.epsilon, trial.lambda, trial.condition].join();
    groups.set(key, [...(groups.get(key) ?? []), trial]);
  }
  const repeats = Math.ceil(size / groups.size);
  for (const task of header.design.tasks) task.trials = repeats;
  const dir = folderWith({ 'run.json': header });
  const random = seededRandom('enlarged');
  let made = 0;
  for (let repeat = 1; repeat <= repeats; repeat++) {
    const lines = [...groups.values()].map((group) => {
      const id = (++made).toString(16).padStart(12, '0');
      const like = group[Math.floor(random() * group.length)];
      const startedAt = new Date(Date.parse(like.startedAt) + 37 * made).toJSON();
      const resources = { ...like.resources, durationMs: Math.round(random() * 100_000) / 10 };
      return `${JSON.stringify({ ...like, id, repeat, startedAt, resources })}\n`;
    });
    appendFileSync(join(dir, 'trials.jsonl'), lines.join(''));
  }
  return dir;
}

export async function* report() {
  const cwd = folderWith({});
  await timed([...seatrial, 'demo', '--no-probe', '--out', 'demo'], { cwd });
  const measure = (size) => timed([...seatrial, 'report', enlarged(join(cwd, 'demo'), size)]);
  const [small, large] = [await measure(100_000), await measure(1_000_000)];
  yield {
    work: '`report` on 1,000,000 trials against 100,000',
    measured: `${large.seconds.toFixed(1)} s against ${small.seconds.toFixed(1)} s`,
    ratio: large.seconds / small.seconds,
    atMost: 12,
  };
  yield peakAgainstLimit('Peak memory of that `report`', large);
}

export async function* version() {
  const time = (command) => async () => (await timed(command)).seconds * 1000;
  const [ours, node] = await inTurns(
    41,
    time([...seatrial, '--version']),
    time([process.execPath, '-e', '0']),
  );
  yield {
    work: '`--version` against `node -e 0`',
    measured: `${ours.toFixed(0)} ms against ${node.toFixed(0)} ms`,
    ratio: ours / node,
    atMost: 2,
  };
}

export async function* install() {
  const cwd = folderWith({});
  const npm = (args, options) => execFileSync('npm', args, { encoding: 'utf8', stdio: 'pipe', ...options });
  const packed = npm(['pack', '--silent', '--ignore-scripts', '--pack-destination', cwd], { cwd: root });
  writeFileSync(join(cwd, 'package.json'), '{}');
  npm(['install', '--no-audit', '--no-fund', `./${packed.trim().split('\n').at(-1)}`], { cwd });
  const megabytes = (Number.parseInt(execFileSync('du', ['-sk', 'node_modules'], { cwd }), 10) * 1024) / 1e6;
  yield {
    work: 'Installed size on disk with dependencies, against 80 MB',
    measured: `${megabytes.toFixed(1)} MB`,
    ratio: megabytes / 80,
    atMost: 1,
  };
}
