import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { loadSpec } from '../load.ts';

function load(tasks, files) {
  const dir = mkdtempSync(join(tmpdir(), 'benchmark-'));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), typeof content === 'string' ? content : JSON.stringify(content));
  }
  return loadSpec({ agent: { command: ['true'] }, tasks }, dir);
}

const harborTask = (name, toml) => ({
  [`tasks/${name}/task.toml`]: toml,
  [`tasks/${name}/instruction.md`]: '# a canary line\r\n\r\nPrint ${HOME} and {{this}}.\r\n',
  [`tasks/${name}/environment/Dockerfile`]: 'FROM base',
  [`tasks/${name}/tests/test.sh`]: '',
});
const swe = {
  ...{ instance_id: 'a', problem_statement: 'Fix it.', image: 'a', eval_script: 'true' },
  ...{ log_parser: 'parse_log_pytest', FAIL_TO_PASS: ['t'], PASS_TO_PASS: [] },
};
const gaia = { task_id: 'a', Question: 'Why?', 'Final answer': 'so' };

test("a Harbor task brings its limits, and nothing of the user's shell", async () => {
  const toml = `[agent]\ntimeout_sec = 900.0\n[environment]\ndocker_image = "ready"\nmemory = "2G"
    [environment.env]\nSEARCH = "\${PATH}"\nMODE = "\${PATH:-quick}"`;
  const files = { ...harborTask('hash/a', toml), ...harborTask('b', '[environment]\ngpus = 1') };
  const { spec, notes } = await load({ harbor: 'tasks' }, files);
  expect(spec.tasks).toMatchObject([
    {
      id: 'a',
      input: 'Print \\${HOME} and \\{{this}}.',
      timeout: '900s',
      sandbox: { image: 'ready', memory: '2GB' },
    },
  ]);
  expect(spec.tasks[0].sandbox.env).toEqual({ MODE: 'quick' });
  expect(notes).toEqual([
    expect.stringMatching(/a GPU.*1 task: b/),
    expect.stringContaining('ask for SEARCH'),
  ]);

  const [task] = (await load({ harbor: 'tasks', build: true, timeout: '1m' }, files)).spec.tasks;
  expect(task).toMatchObject({ timeout: '1m', sandbox: { dockerfile: 'tasks/hash/a/environment' } });
});

test.each([
  [{ harbor: 'tasks' }, { 'tasks/a/task.yaml': 'instruction: x' }, /Terminal-Bench 1.*harbor task migrate/],
  [{ harbor: 'tasks' }, { 'tasks/a/task.toml': '[agent]\ntimeout_sec =' }, /a\/task\.toml:2:\d+: /],
  [
    { harbor: 'tasks' },
    harborTask('a', '[[steps]]\nname = "one"'),
    /cannot give a Harbor task several steps/,
  ],
  [{ harbor: 'tasks' }, { 'tasks/notes.md': '' }, /has a task\.toml/],
  [{ harbor: 'tasks', gaia: 'tasks' }, {}, /"gaia"/],
  [{ swebench: 'rows.jsonl' }, { 'rows.jsonl': { ...swe, image: undefined } }, /rows\.jsonl:1:.*SWE-bench 5/],
  [
    { swebench: 'rows.jsonl' },
    { 'rows.jsonl': { ...swe, log_parser: 'parse_log_jest' } },
    /Python repository/,
  ],
  [{ swebench: 'rows.json' }, { 'rows.json': [{ ...swe, FAIL_TO_PASS: '[]' }] }, /names no test/],
  [{ swebench: 'rows.parquet' }, { 'rows.parquet': 'PAR1' }, /to_json/],
  [
    { gaia: '.' },
    { 'metadata.jsonl': { ...gaia, 'Final answer': '?' } },
    /metadata\.jsonl:1:.*validation split/,
  ],
  [{ gaia: '.' }, { 'metadata.jsonl': { ...gaia, file_name: 'gone.pdf' } }, /no file "gone\.pdf"/],
  [{ gaia: '.' }, { 'metadata.jsonl': { ...gaia, file_name: '../key' } }, /with no folder/],
])('%j is refused with its cause (%#)', async (tasks, files, message) => {
  await expect(load(tasks, files)).rejects.toThrow(message);
});
