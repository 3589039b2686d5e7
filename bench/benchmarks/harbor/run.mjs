// Runs the tasks in tasks/ through Harbor and through Seatrial, on one Podman. It compares their rewards, exits 1 if any
// differs, and then times both. HARBOR is the path of the harbor command.
//
//   test/podman.sh node bench/benchmarks/harbor/run.mjs HARBOR [--trials 5] [-j 2]
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { trials: { type: 'string', default: '5' }, jobs: { type: 'string', short: 'j', default: '2' } },
});
const cli = fileURLToPath(new URL('../../../dist/cli/main.js', import.meta.url));
const dir = mkdtempSync(join(tmpdir(), 'harbor-'));
cpSync(fileURLToPath(new URL('tasks', import.meta.url)), join(dir, 'tasks'), { recursive: true });
execFileSync('sh', ['-c', 'podman-serve; make-image localhost/bash /bin/bash'], { stdio: 'inherit' });
const env = { PATH: process.env.PATH, HOME: dir, SEATRIAL_ENGINE: 'podman', DOCKER_BUILDKIT: '0' };

let runs = 0;
/** Runs a command that writes to a new folder. Gives that folder, and the seconds from its start to its exit. */
function timed(program, argsFor) {
  const out = `run-${++runs}`;
  const start = performance.now();
  const { status, stderr } = spawnSync(program, argsFor(out), { cwd: dir, env, encoding: 'utf8' });
  if (status > 1) throw new Error(stderr);
  return { out: join(dir, out), seconds: (performance.now() - start) / 1000 };
}

function harbor(agent, trials) {
  const { out, seconds } = timed(positionals[0], (name) => [
    ...['run', '-p', 'tasks', '-e', 'podman', '-a', agent === 'idle' ? 'nop' : 'oracle'],
    ...['-k', trials, '-n', values.jobs, '-o', '.', '--job-name', name, '--quiet', '--yes'],
  ]);
  const results = readdirSync(out)
    .filter((name) => name.includes('__'))
    .map((name) => JSON.parse(readFileSync(join(out, name, 'result.json'), 'utf8')));
  const rewards = results.map((each) => [
    basename(each.task_name),
    each.verifier_result?.rewards.reward ?? each.exception_info?.exception_message,
  ]);
  return { rewards, seconds };
}

function seatrial(agent, trials) {
  const spec = { agent: { command: ['true'] }, tasks: { harbor: 'tasks' }, epsilon: [0], lambda: [0] };
  writeFileSync(join(dir, 'seatrial.json'), JSON.stringify(spec));
  const { out, seconds } = timed(process.execPath, (name) => [
    ...[cli, 'run', '--out', name, '--trials', trials, '-j', values.jobs],
    ...(agent === 'idle' ? [] : ['--solution']),
  ]);
  const rewards = readFileSync(join(out, 'trials.jsonl'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
    .map(({ task, checks }) => [task, Number(/^a reward of ([\d.]+)/.exec(checks[0]?.found)?.[1])]);
  return { rewards, seconds };
}

const inOrder = ({ rewards }) =>
  rewards
    .map((pair) => pair.join(' '))
    .sort()
    .join(', ');
for (const agent of ['solution', 'idle']) {
  const [theirs, ours] = [harbor(agent, '1'), seatrial(agent, '1')].map(inOrder);
  console.log(`${agent}: ${ours}${ours === theirs ? ', as in Harbor' : `. In Harbor: ${theirs}`}`);
  if (ours !== theirs) process.exitCode = 1;
}

// The images' layers are now cached for both.
const [theirs, ours] = [harbor, seatrial].map((tool) => tool('solution', values.trials));
if (inOrder(ours) !== inOrder(theirs)) process.exitCode = 1;
const [slow, fast] = [theirs, ours].map(({ rewards, seconds }) => rewards.length / seconds);
console.log(
  `Trials a second, over ${ours.rewards.length}: Harbor ${slow.toFixed(2)}, Seatrial ${fast.toFixed(2)}, ratio ${(fast / slow).toFixed(1)}`,
);
