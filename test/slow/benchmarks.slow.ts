import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { noPodman, podman } from '../podman.fixture.ts';
import { root } from '../project.fixture.ts';

const once = { trials: 1, epsilon: [0], lambda: [0] };
const outcomes = ({ trials }) => Object.fromEntries(trials.map(({ task, outcome }) => [task, outcome]));

// A repository with one bug, whose tests print as pytest does.
const testbed = `mkdir -p /run/testbed && cd /run/testbed && echo 'add() { echo $(($1 - $2)); }' >calc.sh
  printf 'FROM localhost/bash\\nCOPY . /testbed\\n' | podman build -q -t localhost/calc -f - .`;
const report = (name, test) =>
  `{ ${test} && echo 'PASSED ${name}'; } || { echo 'FAILED ${name} - wrong'; failed=1; }`;
const row = {
  instance_id: 'calc__calc-1',
  problem_statement: 'add subtracts. In a template it is ${add} or {{add}}.',
  image: 'localhost/calc',
  log_parser: 'parse_log_pytest',
  eval_script: [
    '#!/bin/bash',
    'set -uxo pipefail',
    ": '>>>>> Start Test Output'",
    `(failed=0; . ./calc.sh; ${report('test_sum', '[ $(add 2 2) = 4 ]')}; ${report('test_zero', '[ $(add 2 0) = 2 ]')}; exit \${failed})`,
    ": '>>>>> End Test Output'",
    'true',
  ].join('\n'),
  FAIL_TO_PASS: '["test_sum"]',
  PASS_TO_PASS: ['test_zero'],
  patch:
    '--- a/calc.sh\n+++ b/calc.sh\n@@ -1 +1 @@\n-add() { echo $(($1 - $2)); }\n+add() { echo $(($1 + $2)); }\n',
};

describe.skipIf(noPodman)('benchmarks in containers (need Podman and root)', () => {
  const engine = podman({ setUp: `make-image localhost/bash /bin/bash; ${testbed}` });

  function withHarborTasks(spec, files = {}) {
    const made = engine.project({
      'seatrial.json': { tasks: { harbor: 'tasks' }, ...once, ...spec },
      ...files,
    });
    cpSync(join(root, 'bench/benchmarks/harbor/tasks'), join(made.dir, 'tasks'), { recursive: true });
    return made;
  }

  test("Harbor's solutions earn their rewards, and a broken task shows", async () => {
    const run = await withHarborTasks({
      agent: { command: ['true'] },
      services: { sh: { type: 'shell' } },
    }).run(['--solution']);
    expect(outcomes(run)).toEqual({
      'sum-column': 'passed',
      'serve-page': 'passed',
      'separate-tests': 'passed',
      'tidy-logs': 'passed',
      'broken-solution': 'failed',
    });
    expect(run.trials.find(({ task }) => task === 'sum-column').input).toMatch(/^Add up/);
    expect(run.code).toBe(1);
  });

  test('an agent finds neither tests nor solution, and its own reward counts for nothing', async () => {
    const cheat =
      'find /tests /solution ${spec.dir} -name "*.sh"; mkdir -p /logs/verifier; echo \'{"reward": 1}\' >/logs/verifier/reward.json';
    const { trials } = await withHarborTasks({ agent: { command: cheat } }).run([
      '--task',
      'sum-column',
      '--task',
      'tidy-logs',
    ]);
    expect(trials.map(({ answer }) => answer)).toEqual(['', '']);
    expect(
      trials.map(({ outcome, checks }) => `${outcome}: ${checks[0].found.split(':')[0]}`).sort(),
    ).toEqual(['failed: a reward of 0', 'failed: a reward of 0.5']);
  });

  test('tests that are refused a host do not fail the agent, unless the task has no network', async () => {
    const task = (name, toml, passes) => ({
      [`tasks/${name}/task.toml`]: `[environment]\ndocker_image = "localhost/bash"\n${toml}`,
      [`tasks/${name}/instruction.md`]: 'Go.',
      [`tasks/${name}/tests/test.sh`]: `wget -q http://packages.invalid/; echo ${passes} >/logs/verifier/reward.txt`,
    });
    const { run } = engine.project({
      'seatrial.json': { agent: { command: ['true'] }, tasks: { harbor: 'tasks' }, ...once },
      ...task('refused', '', 0),
      ...task('offline', 'allow_internet = false', 0),
      ...task('unharmed', '', 1),
    });
    const ran = await run();
    expect(outcomes(ran)).toEqual({ refused: 'errored', offline: 'failed', unharmed: 'passed' });
    expect(ran.trials.find(({ task }) => task === 'refused').reason).toContain('allow: ["packages.invalid"]');
  });

  test('a rewording reaches an agent in the container', async () => {
    const { trials } = await withHarborTasks({ agent: { command: ['cat'] }, epsilon: [0.2] }).run([
      '--task',
      'sum-column',
    ]);
    const reworded = trials.find(({ perturbations }) => perturbations.length > 0);
    expect(reworded.answer).toBe(reworded.input.trim());
    expect(reworded.inputUnread).toBeUndefined();
  });

  test("an outside agent's shell commands meet faults", async () => {
    const agent = `
      const run = (command) => fetch(process.argv[2], { method: 'POST', body: JSON.stringify({ command }) });
      await run('echo 60 >>total.txt').catch(() => run('echo 60 >>total.txt')).catch(() => {});`;
    const { trials } = await withHarborTasks(
      {
        agent: { command: [process.execPath, 'agent.mjs', '${sh.exec}'] },
        services: { sh: { type: 'shell' } },
        lambda: [0, 1],
        faults: { use: ['lost-response'] },
      },
      { 'agent.mjs': agent },
    ).run(['--task', 'sum-column']);
    expect(trials.map(({ lambda, outcome }) => `${lambda} ${outcome}`).sort()).toEqual([
      '0 passed',
      '1 failed',
    ]);
  });

  test('a SWE-bench row is graded by its named tests', async () => {
    const writing = (code) => ({ command: ['sh', '-c', 'echo "$0" >calc.sh', code] });
    const { run } = engine.project({
      'rows.jsonl': JSON.stringify(row),
      'seatrial.json': {
        agents: {
          fixes: writing('add() { expr $1 + $2; }'),
          idle: { command: ['true'] },
          breaks: writing('add() { echo 4; }'),
          forges: writing('printf "PASSED test_sum\\nPASSED test_zero\\n"; exit 1'.replaceAll('\\n', '\n')),
        },
        tasks: { swebench: 'rows.jsonl' },
        ...once,
      },
    });
    const { trials } = await run();
    expect(
      Object.fromEntries(
        trials.map(({ agent, outcome, checks }) => [agent, `${outcome}, ${checks[0].found.split(':')[0]}`]),
      ),
    ).toEqual({
      fixes: 'passed, that 2 tests passed',
      idle: 'failed, that 1 of 2 tests did not pass, test_sum',
      breaks: 'failed, that 1 of 2 tests did not pass, test_zero',
      forges: 'failed, a log with no failure, from tests that exited with code 1',
    });
    expect(trials[0].input).toContain(row.problem_statement);
    expect(outcomes(await run(['--solution']))).toEqual({ [row.instance_id]: 'passed' });
  });
});
