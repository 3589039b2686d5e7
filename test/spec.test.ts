import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Validator } from '@cfworker/json-schema';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { project, root, small } from './project.fixture.ts';

const echo = { command: ['cat'] };
const task = { id: 'greet', input: 'Say hello', expect: [{ answer: true, contains: 'hello' }] };

const yaml = `agent:
  command: [cat]
tasks:
  - input: Say hello
    expect:
      - { answer: true, contains: hello }
`;

test('a spec of six lines runs, on the default grid less the axis with nothing to act on', async () => {
  const { code, report, agent } = await project({ 'seatrial.yaml': yaml }).run(['--epsilon', '0']);
  expect(code).toBe(0);
  expect(agent.trials).toEqual({ planned: 10, passed: 10, failed: 0, errored: 0 });
  expect(Object.keys(agent.cells[0].passHat)).toEqual(['1', '3', '5']);
  expect(report.gate.verdict).toBeNull();
  expect(report.notes.join()).toContain('There is no λ axis');
});

test.each([
  ['seatrial.json', { ...small, agent: echo, tasks: [task] }],
  [
    'seatrial.ts',
    `import { defineSpec } from 'seatrial';
     const trials: number = 2;
     export default defineSpec({ ...${JSON.stringify({ ...small, agent: echo, tasks: [task] })}, trials, clock: undefined });`,
  ],
  [
    'seatrial.mjs',
    `import { defineSpec } from 'seatrial'; export default defineSpec(${JSON.stringify({ ...small, agent: echo, tasks: [task] })});`,
  ],
])('%s is found and runs', async (name, content) => {
  const { agent } = await project({ [name]: content }).run();
  expect(agent.trials).toEqual({ planned: 2, passed: 2, failed: 0, errored: 0 });
});

test.each([
  ['tickets.csv', "id,order,amount\nt1,007,40\nt2,O'Neil,12.5\n"],
  [
    'excel.csv',
    Buffer.from(
      "\uFEFFTickets for May;;\r\n\r\nID;Order;Amount\r\nt1;007;40\r\n;;\r\nt2;O'Neil;12,5\r\n",
      'utf16le',
    ),
  ],
  ['tickets.tsv', "id\torder\tamount\nt1\t007\t40\nt2\tO'Neil\t12.5\n"],
  ['tickets.jsonl', '{"id":"t1","order":"007","amount":40}\n{"id":"t2","order":"O\'Neil","amount":12.5}\n'],
  [
    'tickets.json',
    [
      { id: 't1', order: '007', amount: 40 },
      { id: 't2', order: "O'Neil", amount: 12.5 },
    ],
  ],
  ['tickets.yaml', "- { id: t1, order: 007, amount: 40 }\n- { id: t2, order: O'Neil, amount: 12.5 }\n"],
])('tasks from %s each get their own fixture, with variables bound', async (from, content) => {
  const { trials } = await project({
    [from]: content,
    'seatrial.json': {
      ...small,
      trials: 1,
      agent: echo,
      services: { db: { type: 'sqlite', fixture: 'create table orders (id text, amount real)' } },
      tasks: {
        from,
        input: 'Refund order {{order}}: {{amount}}',
        types: { amount: 'number' },
        fixtures: { db: 'insert into orders values ({{order}}, {{amount}})' },
        expect: [{ sql: 'select * from orders', equals: [['{{order}}', '{{amount}}']] }],
      },
    },
  }).run();
  expect(trials.map(({ task, answer, outcome }) => [task, answer, outcome]).sort()).toEqual([
    ['t1', 'Refund order 007: 40', 'passed'],
    ['t2', "Refund order O'Neil: 12.5", 'passed'],
  ]);
});

test('a wrong spec exits 2 with its place and a suggestion, and runs nothing', async () => {
  const { cli, read } = project({
    'seatrial.yaml': yaml.replace('[cat]', '[touch, ran]').replace('expect', 'expcet'),
  });
  expect(await cli(['run'])).toEqual({
    code: 2,
    stdout: '',
    stderr: 'seatrial.yaml:5:5: unknown key "expcet" in task 1. Did you mean "expect"?\n',
  });
  expect(() => read('ran')).toThrow();
  expect(() => read('.seatrial/latest')).toThrow();
});

test.each([
  [['--task', 'gret'], '--task "gret" matches no task. Did you mean "greet"?'],
  [['--lambda', '0,1.5'], 'must be at most 1, not 1.5'],
  [['--trials', 'many'], 'It must be a number'],
  [['-j', '0'], 'must be at least 1'],
  [['--resume', 'x', '--seed', '2'], 'cannot be used with'],
  [['--nonsense'], 'unknown option'],
])('run %j exits 2', async (args, message) => {
  const { code, stderr } = await project({ 'seatrial.json': { agent: echo, tasks: [task] } }).cli([
    'run',
    ...args,
  ]);
  expect(stderr).toContain(message);
  expect(code).toBe(2);
});

test('a spec in code gets the line of its mistake', async () => {
  const source = `export default {\n  agent: { command: ['cat'] },\n  trails: 3,\n  tasks: [${JSON.stringify(task)}],\n};`;
  const { stderr } = await project({ 'seatrial.ts': source }).cli(['run']);
  expect(stderr).toBe('seatrial.ts:3:3: unknown key "trails". Did you mean "trials"?\n');
});

test('the JSON Schema accepts the example and refuses a misspelt key', () => {
  const validator = new Validator(JSON.parse(readFileSync(join(root, 'dist/schema.json'), 'utf8')), '7');
  const example = parse(readFileSync(join(root, 'examples/refund-desk/seatrial.yaml'), 'utf8'));
  expect(validator.validate(example).errors).toEqual([]);
  expect(validator.validate({ ...example, never: [{ sqll: 'select 1' }] }).valid).toBe(false);
});

test('a plugin adds a fault, a relation and a check, and watches each step', async () => {
  const { run, read } = project({
    'plugin.ts': `
      import { appendFileSync } from 'node:fs';
      import { defineCheck, defineFault, definePlugin, z } from 'seatrial';
      export default definePlugin({
        faults: [defineFault({
          kind: 'teapot',
          options: { status: z.number().default(418) },
          inject: async (call, _next, { options }) => call.protocol.refusal(options.status),
        })],
        relations: [{ name: 'thanks', weight: 0.05, rewrite: ({ text }) => text + ' Thanks!' }],
        checks: [defineCheck({
          subject: 'words',
          options: { words: z.literal(true) },
          observe: (_options, { answer }) => ({ value: answer.split(' ').length, holds: true }),
        })],
        onStep(step, trial) {
          console.log('must not reach the results');
          appendFileSync('seen', [trial.task, step.name, step.fault].join() + '\\n');
        },
      });`,
    'api.mjs': 'export default () => () => new Response("ok");',
    'agent.mjs': 'export default async ({ input, env }) => input + " " + (await fetch(env.API)).status;',
    'seatrial.json': {
      plugins: ['./plugin.ts'],
      agent: { module: './agent.mjs', isolate: false, env: { API: '${api.url}' } },
      services: { api: { type: 'http', module: './api.mjs' } },
      tasks: [{ id: 'tea', input: 'Brew it.', expect: [{ words: true, equals: 4 }] }],
      trials: 1,
      epsilon: [0.05],
      lambda: [1],
      perturb: { use: ['thanks'] },
      faults: { use: ['teapot'] },
    },
  });
  const { trials } = await run();
  expect(trials).toMatchObject([{ answer: 'Brew it. Thanks! 418', outcome: 'passed' }]);
  expect(read('seen')).toBe('tea,GET /,teapot\n');
});
