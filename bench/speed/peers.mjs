// promptfoo and Inspect AI, installed from their registries into a folder outside the package.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Database from 'libsql';
import { folderWith, inTurns, specOf, timed, timedSeatrial } from './bench.mjs';

const trials = 10_000;
const width = 8;
const run = (program, args, options) => execFileSync(program, args, { stdio: ['ignore', 2, 2], ...options });

/** promptfoo contacts its maker even when told not to, so a peer gets a network with only loopback. */
const offline = ['bwrap', '--dev-bind', '/', '/', '--unshare-net', '--die-with-parent', '--'];

/** The folder of a Node that promptfoo accepts. */
function recentNode(peers) {
  if (Number.parseInt(process.versions.node, 10) >= 24) return dirname(process.execPath);
  const prefix = join(peers, 'node24');
  if (!existsSync(prefix))
    run('micromamba', ['create', '-qy', '-p', prefix, '-c', 'conda-forge', 'nodejs=24']);
  return join(prefix, 'bin');
}

async function promptfoo(peers) {
  const env = { PATH: `${recentNode(peers)}:${process.env.PATH}` };
  const home = join(peers, 'promptfoo');
  const program = join(home, 'node_modules/.bin/promptfoo');
  if (!existsSync(program)) {
    mkdirSync(home, { recursive: true });
    writeFileSync(join(home, 'package.json'), '{}');
    run('npm', ['install', 'promptfoo'], { cwd: home, env: { ...process.env, ...env } });
  }
  const cwd = folderWith({
    'agent.mjs':
      "export default class { id() { return 'no-op'; } async callApi() { return { output: 'ok' }; } }",
    'promptfooconfig.json': {
      prompts: ['Say ok, {{task}}.'],
      providers: ['file://agent.mjs'],
      tests: Array.from({ length: 100 }, (_, task) => ({ vars: { task } })),
      defaultTest: { assert: [{ type: 'equals', value: 'ok' }] },
    },
  });
  const flags = ['--repeat', trials / 100, '-j', width, '--no-cache', '--no-table', '--no-progress-bar'];
  const quiet = { PROMPTFOO_DISABLE_TELEMETRY: '1', PROMPTFOO_DISABLE_UPDATE: '1', NO_COLOR: '1' };
  const { seconds } = await timed([...offline, program, 'eval', ...flags.map(String)], {
    cwd,
    env: { ...env, ...quiet },
  });
  // From what it saved, since after a long run it exits before its summary is printed.
  const saved = new Database(join(cwd, '.promptfoo/promptfoo.db'));
  const { passed } = saved.prepare('select count(*) as passed from eval_results where success').get();
  if (passed !== trials) throw new Error(`promptfoo saved ${passed} passes of ${trials}`);
  const { version } = JSON.parse(readFileSync(join(home, 'node_modules/promptfoo/package.json'), 'utf8'));
  return { name: `promptfoo ${version}`, seconds };
}

const inspectTask = `
import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput
from inspect_ai.scorer import match
from inspect_ai.solver import solver

@solver
def no_op():
    async def solve(state, generate):
        state.output = ModelOutput.from_content("no-op", "ok")
        return state
    return solve

samples = [Sample(input=f"Say ok, {task}.", target="ok") for task in range(100)]
task = inspect_ai.Task(dataset=samples, solver=no_op(), scorer=match(), epochs=${trials / 100})
[log] = inspect_ai.eval(task, model="mockllm/model", max_samples=${width}, display="none")
assert log.results.completed_samples == ${trials} and log.results.scores[0].metrics["accuracy"].value == 1
print(inspect_ai.__version__)
`;

async function inspect(peers) {
  const venv = join(peers, 'venv');
  if (!existsSync(join(venv, 'bin/inspect'))) {
    run('python3', ['-m', 'venv', venv]);
    run(join(venv, 'bin/pip'), ['install', '-q', 'inspect-ai']);
  }
  const cwd = folderWith({ 'no_op.py': inspectTask });
  const { seconds, stdout } = await timed([...offline, join(venv, 'bin/python'), 'no_op.py'], { cwd });
  return { name: `Inspect AI ${stdout.trim()}`, seconds };
}

export const noOp = (count, isolate = false) =>
  folderWith({
    'agent.mjs': "export default async () => 'ok';",
    'seatrial.json': specOf({ module: './agent.mjs', isolate }, count, { concurrency: width }),
  });

async function against({ name, seconds }, rounds) {
  const [ours] = await inTurns(
    rounds,
    async () => (await timedSeatrial(['run'], noOp(trials), trials)).seconds,
  );
  return {
    work: `10,000 no-op module trials, saved, against ${name}`,
    measured: `${ours.toFixed(2)} s against ${seconds.toFixed(1)} s`,
    ratio: seconds / ours,
    atLeast: 20,
  };
}

export async function* againstInspect({ peers, rounds }) {
  yield await against(await inspect(peers), rounds);
}

/** With a process for each, all 10,000 would take minutes. */
const isolatedTrials = 500;

export async function* againstPromptfoo({ peers, rounds }) {
  const peer = await promptfoo(peers);
  yield await against(peer, rounds);

  const each = (seconds, count) => (1000 * seconds) / count;
  const { seconds } = await timedSeatrial(['run'], noOp(isolatedTrials, true), isolatedTrials);
  const [ours, theirs] = [each(seconds, isolatedTrials), each(peer.seconds, trials)];
  yield {
    work: `The same with default isolation, for each of ${isolatedTrials} trials`,
    measured: `${ours.toFixed(1)} ms against ${theirs.toFixed(1)} ms`,
    ratio: theirs / ours,
    atLeast: 1,
  };

  const began = performance.now();
  const lane = async () => {
    for (let made = 0; made < isolatedTrials / width; made++) await timed([process.execPath, '-e', '0']);
  };
  await Promise.all(Array.from({ length: width }, lane));
  const bare = (performance.now() - began) / (width * Math.ceil(isolatedTrials / width));
  yield { work: 'Of that, starting an empty Node process', measured: `${bare.toFixed(1)} ms` };
}
