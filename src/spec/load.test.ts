import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { InputError } from '../core/errors.ts';
import { planOf } from '../engine/plan/plan.ts';
import { loadSpec } from './load.ts';

const head = 'agent: { command: [cat] }\n';
const tasks = 'tasks:\n  - { id: a, input: Hi, expect: [{ answer: true }] }\n';
const base = head + tasks;
const db = 'services:\n  db: { type: sqlite }\n';
const shop = 'services:\n  shop: { type: http, url: "http://127.0.0.1:1" }\n';

async function load(text, files = {}) {
  const dir = mkdtempSync(join(tmpdir(), 'spec-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  for (const [name, content] of Object.entries({ 's.yaml': text, ...files }))
    writeFileSync(join(dir, name), content);
  try {
    const loaded = await loadSpec(join(dir, 's.yaml'));
    planOf(loaded, {});
    return loaded.spec;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return error.message.replaceAll(`${dir}/`, '');
  }
}

test.each([
  [
    `${head}${db}tasks: [{ input: Hi, vars: { order: A1 }, never: [{ sql: "select 1 where '{order}' = '{{order}}'" }] }]`,
    'For the variable, write {{order}}.',
  ],
  [`${base}${shop}never: [{ wrote: "*", service: shop }]`, 'and not inside "shop"'],
  [`${base}workspace: { dir: ., ignore: [dist] }\nnever: [{ wrote: dist/* }]`, '"dist/*" are ignored'],
  [`${base}trails: 3`, 's.yaml:4:1: unknown key "trails". Did you mean "trials"?'],
  [`${head}tasks:\n  - { id: a, input: Hi }`, 's.yaml:3:5: task "a" has no check, so it could never fail.'],
  [
    `${base}  - { id: a, input: Yo, expect: [{ answer: true }] }`,
    's.yaml:4:11: the id "a" is used twice, first on line 3.',
  ],
  [`${head}tasks:\n  - { id: a, expect: [{ answer: true }] }`, 'task "a" has no "input"'],
  [`${head}tasks: []`, 's.yaml:2:8: "tasks" is empty.'],
  [head, '"tasks" is missing.'],
  [tasks, 'the spec has no agent'],
  [`${base}agents: { b: { command: [cat] } }`, '"agents" cannot be used with "agent"'],
  [
    `agent: { command: [cat], module: a.mjs }\n${tasks}`,
    '"module" in the agent cannot be used with "command"',
  ],
  [`agent: { module: ./gone.mjs }\n${tasks}`, 's.yaml:1:18: there is no file "./gone.mjs"'],
  [`agent: { command: [cat], timeout: 60 }\n${tasks}`, '"timeout" in the agent must be a time with its unit'],
  [`agent: { command: [cat], isolate: true }\n${tasks}`, '"isolate" in the agent applies only with "module"'],
  [`${base}trials: 3\nk: [1, 5]`, 's.yaml:5:8: k = 5 needs at least 5 trials, and "trials" is 3.'],
  [`${base}trials: "30"`, '"trials" must be a number, not "30". Remove the quotes.'],
  [
    `${base}lambda: [0, 20]`,
    's.yaml:4:13: item 2 of "lambda" must be at most 1, not 20. For 20%, write 0.2.',
  ],
  [`${base}lambda: [-0.1]`, 'must be at least 0, not -0.1.'],
  [
    `${head}tasks:\n  - { id: a, input: "Hi {{nmae}}", vars: { name: Al }, expect: [{ answer: true }] }`,
    's.yaml:3:21: unknown variable {{nmae}} in task "a". Did you mean "name"?',
  ],
  [`${base}expect: [{ answer: true, contains: "{{x}}" }]`, 'unknown variable {{x}} in task "a".'],
  [
    `${head}tasks:\n  - { id: a, input: Hi, vars: { d: { date: 2026-02-30 } }, expect: [{ answer: true }] }`,
    's.yaml:3:36: variable "d":',
  ],
  [
    `agent: { command: [cat], env: { A: "\${shpo.url}" } }\n${tasks}${shop}`,
    'unknown service "shpo" in ${shpo.url}. Did you mean "shop"?',
  ],
  [`agent: { command: [cat], env: { A: "\${db.url}" } }\n${tasks}${db}`, 'unknown reference ${db.url}.'],
  [`agent: { command: "echo \${HOME}" }\n${tasks}`, 'For an environment variable write ${env.HOME}'],
  [
    `agent: { command: [cat], env: { A: "\${env.SEATRIAL_UNSET}" } }\n${tasks}`,
    'the environment variable SEATRIAL_UNSET is not set',
  ],
  [
    `${base}services:\n  db: { type: sqlit }`,
    '"type" in service "db" cannot be "sqlit". Did you mean "sqlite"?',
  ],
  [`${base}services:\n  a: { type: http }`, 'service "a" needs one of: command, module, url, har, openapi.'],
  [
    `${base}services:\n  a: { type: http, url: "localhost:3000" }`,
    'must be an address that starts with http',
  ],
  [
    `${base}services:\n  a: { type: http, command: "x \${b.url}" }\n  b: { type: http, command: "x \${a.url}" }`,
    '(a → b → a)',
  ],
  [`${base}never: [{ sql: select 1 }]`, 'this "sql" check needs a database service, and the spec has none.'],
  [`${base}${db}  db2: { type: sqlite }\nnever: [{ sql: select 1 }]`, 'could be about db or db2'],
  [`${base}${db}never: [{ sql: select 1, service: bd }]`, 'unknown service "bd".'],
  [`${base}${db}never: [{ sql: "select count(*) from t", count: 2 }]`, 'this query always gives one'],
  [`${base}${db}never: [{ sql: select a from t, equals: [2] }]`, 'must be a list of rows'],
  [`${base}${shop}never: [{ called: "POST refunds" }]`, 'the path must start with "/"'],
  [`${base}${shop}never: [{ called: "GET /a?b=1" }]`, 'a call is named without its query'],
  [`${base}${shop}never: [{ called: refund }]`, 'this "called" check needs a model'],
  [`${base}${shop}expect: [{ http: /state }]`, 'needs a matcher'],
  [
    `${base}expect: [{ anser: true }]`,
    's.yaml:4:12: unknown key "anser" in "expect". Did you mean "answer"?',
  ],
  [`${base}expect: [{ answer: hello }]`, 'must be true, or a JSON Pointer'],
  [`${base}expect: [{ answer: true, equals: a, contains: b }]`, 'a check takes one matcher'],
  [`${base}expect: [{ answer: true, contains: "" }]`, 'anything would match it'],
  [`${base}expect: [{ answer: true, matches: "(" }]`, 'is not a regular expression'],
  [
    `${base}expect: [{ answer: true, schema: { requird: [a] } }]`,
    '"requird", which is not a JSON Schema keyword',
  ],
  [`${base}expect: [{ answer: true, before: x }]`, 'does not apply to a "answer" check'],
  [`${base}expect: { answer: true }`, 'must be a list, not a map. Start each item with "- ".'],
  [`${base}expect: [{ judge: polite }]`, 'a "judge" check needs a model'],
  [`${base}never: [{ leaked: pin }]`, '"secrets" has no entry "pin"'],
  [`${base}perturb: { use: [tpyo] }`, 'cannot be "tpyo". Did you mean "typo"?'],
  [`${base}${shop}faults: { use: [{ kind: ratelimit }] }`, 'Did you mean "rate-limit"?'],
  [`${base}${shop}faults: { use: [timeuot] }`, 'Did you mean "timeout"?'],
  [`${base}${shop}faults: { use: [{ kind: reset, retryAfter: 1s }] }`, 'unknown key "retryAfter"'],
  [
    `${base}${shop}faults: { use: [{ kind: reset, service: shp }] }`,
    'unknown service "shp". Did you mean "shop"?',
  ],
  [`${base}${shop}faults: { use: [lost-response] }`, 'give the service "disposable: true"'],
  [
    `${base}${shop}gate: [{ metric: pass^1, atLeast: 0.5, lambda: 0.3 }]`,
    's.yaml:6:48: the grid has no lambda of 0.3.',
  ],
])('refuses %j', async (text, message) => {
  expect(await load(text)).toContain(message);
});

test('reports every mistake at once, and each only once', async () => {
  expect((await load(`agent: { comand: [cat] }\n${tasks}seed: x`)).split('\n')).toEqual([
    's.yaml:1:10: unknown key "comand" in the agent. Did you mean "command"?',
    's.yaml:4:7: "seed" must be a number, not "x".',
  ]);
});

test("a mistake in a task file gets that file's line", async () => {
  const spec = `${head}tasks: t.csv\nexpect: [{ answer: true }]`;
  expect(await load(spec, { 't.csv': 'id,input\na,Hi\nb,Yo\na,Hey\n' })).toMatch(
    /^t.csv:4: the id "a" is used twice, first on line 2/,
  );
});

test("the spec's input can wrap a row's, which is then a value and not a template", async () => {
  const spec = `${head}tasks: { from: t.csv, input: "Ticket {{id}}: {{input}}" }\nexpect: [{ answer: true }]`;
  const { tasks } = await load(spec, { 't.csv': 'id,input\na,Set ${HOME} and {{this}}\n' });
  expect(tasks).toMatchObject([
    { input: 'Ticket {{id}}: {{input}}', vars: { input: { value: 'Set ${HOME} and {{this}}' } } },
  ]);
});

test('checks that read alike get names of their own', async () => {
  const spec = await load(`${base}expect: [{ answer: true }]`);
  expect([...spec.expect, ...spec.tasks[0].expect].map(({ name }) => name)).toEqual(['answer', 'answer (2)']);
});

test('points out agents whose names differ only in case or width', async () => {
  const agents = Object.fromEntries(
    ['gpt', 'GPT', 'ｇｐｔ', 'other'].map((name) => [name, { command: ['cat'] }]),
  );
  const { notes } = await loadSpec({ agents, tasks: [{ id: 'a', input: 'Hi', expect: [{ answer: true }] }] });
  expect(notes).toEqual([expect.stringContaining('"gpt", "GPT" and "ｇｐｔ" count as different agents')]);
});
