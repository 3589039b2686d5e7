// Times N hermetic trials against the same work with no harness. bench/performance.md gives the method.
// Usage: npm run build && node bench/replicas/run.mjs [N] [-j J]
// It exits 1 on a wrong answer, a retried trial, anything left behind, or a ratio over MOST. With a few dozen
// replicas or fewer, Seatrial's start-up weighs heavily.
import { chmodSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { availableParallelism, cpus, loadavg, tmpdir, totalmem } from 'node:os';
import { join } from 'node:path';
import { InvalidArgumentError, program } from 'commander';
import { openBare } from './bare.mjs';
import { runHarness } from './harness.mjs';
import { leftovers } from './leftovers.mjs';
import { writeProject } from './workload.mjs';

const MOST = 1.5;

function whole(text) {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a whole number above 0.');
  return Number(text);
}
program.argument('[N]', 'replicas', whole, 1000).option('-j <J>', 'replicas at a time', whole, 4).parse();
const [count] = program.processedArgs;
const { j: lanes } = program.opts();

/** Of this process and the descendants that have been waited for: fields 14 to 17 of proc(5), in hundredths. */
function cpuSeconds() {
  const fields = readFileSync('/proc/self/stat', 'utf8').split(') ').at(-1).split(' ');
  return fields.slice(11, 15).reduce((sum, ticks) => sum + ticks / 100, 0);
}

const spent = { bare: { wall: 0, cpu: 0 }, harness: { wall: 0, cpu: 0 } };
async function timed(side, work) {
  const [wall, cpu] = [performance.now(), cpuSeconds()];
  const result = await work();
  spent[side].wall += (performance.now() - wall) / 1000;
  spent[side].cpu += cpuSeconds() - cpu;
  return result;
}

const [load] = loadavg();
const orders = Array.from({ length: count }, (_, index) => `order-${index + 1}`);
const root = realpathSync(mkdtempSync(join(tmpdir(), 'replicas-')));
const [project, out, bareDir, harnessDir] = ['project', 'run', 'bare', 'harness'].map((name) =>
  join(root, name),
);
for (const dir of [bareDir, harnessDir]) mkdirSync(dir);
// Under root, PostgreSQL runs as another user.
for (const dir of [root, bareDir, harnessDir]) chmodSync(dir, 0o711);
writeProject(project, orders);

const deferred = [() => rmSync(bareDir, { recursive: true })];
const problems = { wrong: [], left: [], bare: [] };
let peakBytes;
try {
  // Half of the bare side goes before the harness and half after, so that a drift in the machine's speed meets both.
  const half = Math.ceil(count / 2);
  const bare = await timed('bare', () =>
    openBare({ project, scratch: bareDir, lanes }, (undo) => deferred.push(undo)),
  );
  problems.bare.push(...(await timed('bare', () => bare(orders.slice(0, half)))));
  const run = await timed('harness', () => runHarness({ project, scratch: harnessDir, lanes, out }));
  problems.left = leftovers(harnessDir, [harnessDir, project]);
  if (run.clones < 1 || run.clones > lanes)
    problems.left.push(`${run.clones} cloned databases were seen at once, not 1 to ${lanes}`);
  problems.wrong = run.problems(orders);
  peakBytes = run.peakBytes;
  problems.bare.push(...(await timed('bare', () => bare(orders.slice(half)))));
} finally {
  for (const undo of deferred.reverse()) await timed('bare', undo);
}

const ratio = spent.harness.wall / spent.bare.wall;
const times = ({ wall, cpu }) => `${wall.toFixed(1)} s (${cpu.toFixed(1)} s of CPU)`;
const verdict = (list, good) =>
  list.length === 0 ? good : [`FAILED (${list.length})`, ...list.slice(0, 5)].join('\n  ');
console.log(`Replicas     ${count}, ${lanes} at a time
Machine      ${availableParallelism()} cores of ${cpus()[0]?.model}, ${(totalmem() / 2 ** 30).toFixed(0)} GB, Node ${process.versions.node}, load ${load.toFixed(1)} at the start
Bare         ${times(spent.bare)}, ${verdict(problems.bare, 'every answer right')}
Seatrial     ${times(spent.harness)}, ${verdict(problems.wrong, 'every end state right')}
Overhead     ${((1000 * (spent.harness.cpu - spent.bare.cpu)) / count).toFixed(0)} ms of CPU a replica, start-up included
Peak memory  ${(peakBytes / 2 ** 20).toFixed(0)} MB
Left behind  ${verdict(problems.left, 'nothing')}
Ratio        ${ratio.toFixed(2)}, ${ratio <= MOST ? 'within' : 'FAILED: over'} the limit of ${MOST}`);

const sound = Object.values(problems).every((list) => list.length === 0);
if (sound) rmSync(root, { recursive: true });
else console.log(`The project and its run are kept in ${root}`);
process.exitCode = sound && ratio <= MOST ? 0 : 1;
