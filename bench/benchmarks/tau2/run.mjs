// Compares rewards through Seatrial with those of tau2 alone, task by task, and exits 1 if any differs. Then it gives the
// surface of an agent that replays the reference actions with blind retries. PYTHON is where you have installed tau2.
//
//   node bench/benchmarks/tau2/run.mjs PYTHON [--domain retail] [--task-set retail] [--trials 2] [--no-surface]
import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { run } from '../../../dist/index.js';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    domain: { type: 'string', default: 'retail' },
    'task-set': { type: 'string' },
    trials: { type: 'string', default: '2' },
    'no-surface': { type: 'boolean' },
  },
});
const { domain, 'task-set': taskSet = domain } = values;
const python = resolve(positionals[0]);
const dir = mkdtempSync(join(tmpdir(), 'tau2-'));
cpSync(fileURLToPath(new URL('.', import.meta.url)), dir, { recursive: true });

const env = { ...process.env, LITELLM_LOCAL_MODEL_COST_MAP: 'True', LOGURU_LEVEL: 'ERROR' };
const printed = execFileSync(python, ['own_rewards.py', domain, taskSet], { cwd: dir, env });
writeFileSync(join(dir, 'own.json'), printed);
const own = Object.entries(JSON.parse(printed));

const specOf = (command, more) => ({
  agent: { command },
  services: { tau2: { type: 'tau2', domain, python } },
  tasks: { tau2: domain, taskSet, judged: false },
  models: { user: { script: './user.mjs' } },
  ...{ trials: 1, epsilon: [0], lambda: [0], concurrency: 2 },
  ...more,
});

for (const agent of ['solution', 'idle']) {
  const { trials } = await run(specOf(['echo', 'Hello.']), { dir, solution: agent === 'solution' });
  const earned = (id) =>
    trials.find(({ task }) => task === id).checks.find(({ name }) => name === 'tau2 state')?.outcome ===
    'passed';
  const differing = own.filter(([id, rewards]) => earned(id) !== (rewards[agent] === 1)).map(([id]) => id);
  const passed = own.filter(([id]) => earned(id)).length;
  console.log(
    `${agent}: the state reward on ${passed} of ${own.length} tasks. Unlike tau2's on: ${differing.join(', ') || 'none'}`,
  );
  if (differing.length > 0) process.exitCode = 1;
}

if (!values['no-surface']) {
  const stress = { trials: Number(values.trials), k: [1, 2], lambda: [0, 0.2], concurrency: 6, probe: false };
  const { location } = await run(specOf(['node', 'replayer.mjs', '${tau2.url}', '{{id}}'], stress), { dir });
  const cli = fileURLToPath(new URL('../../../dist/cli/main.js', import.meta.url));
  execFileSync(process.execPath, [cli, 'report', location, '--full'], { stdio: 'inherit' });
}
