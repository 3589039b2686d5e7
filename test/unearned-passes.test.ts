import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { plan, report, run } from '../dist/index.js';
import { project, serve, small } from './project.fixture.ts';

const tasks = [{ id: 'a', input: 'Refund A17', expect: [{ answer: true, contains: 'done' }] }];
const one = { ...small, trials: 1, tasks };
const outcomes = ({ checks }) => checks.map(({ outcome }) => outcome);

it('doubts a rule on calls when a served agent sent nothing through the gateway', async () => {
  const shop = await serve((_request, response) => response.end('{}'));
  const url = await serve(async (request, response) => {
    if (request.url === '/sound') await fetch(`${request.headers.shop}/orders`);
    response.end('done');
  });
  const agent = (path) => ({ url: url + path, headers: { shop: '${shop.url}' } });
  const { run } = project({
    'seatrial.yaml': {
      ...one,
      agents: { sound: agent('/sound'), around: agent('/own'), accepted: agent('/own') },
      services: { shop: { type: 'http', url: shop } },
      never: [{ called: 'POST /refunds' }],
      accept: [{ code: 'no-traffic', subject: 'accepted' }],
    },
  });
  const { code, report } = await run();
  expect([code, report.gate.rules.map(({ verdict }) => verdict)]).toEqual([
    3,
    ['pass', 'inconclusive', 'pass'],
  ]);
});

it('does not pass "latest" once its code has changed or a later run was refused', async () => {
  const spec = {
    ...one,
    agent: { command: ['sh', 'agent.sh'] },
    never: [{ answer: true, contains: 'rude' }],
  };
  const { run, cli, write } = project({ 'agent.sh': 'echo done', 'seatrial.yaml': spec });
  const gate = async (...args) => (await cli(['gate', ...args])).code;
  const { location } = (await run()).report.run;
  write('agent.sh', 'echo done.');
  expect(await gate()).toBe(3);
  expect((await cli(['run', '--trails', '3'])).code).toBe(2);
  expect([await gate(), await gate(location)]).toEqual([2, 0]);
  await run();
  expect(await gate()).toBe(0);
});

it('does not let --allow-inconclusive excuse a task that errored in every trial', async () => {
  const rows = (last) => `task,passed,error\na,true,\na,true,\nb,,down\n${last}\n`;
  const { cli } = project({
    'all.csv': rows('b,,down'),
    'some.csv': rows('b,true,'),
    'rules.yaml': { gate: [{ metric: 'pass^1', atLeast: 0.8 }] },
  });
  const gate = async (file) =>
    (await cli(['gate', file, '--spec', 'rules.yaml', '--allow-inconclusive'])).code;
  expect([await gate('all.csv'), await gate('some.csv')]).toEqual([3, 0]);
});

it('fails an agent whose crash a pipe would hide, or whose answer is only an error', async () => {
  const commands = {
    crash: "sh -c 'echo done; exit 3' 2>&1 | tee log",
    listed: ['sh', '-c', 'cd . && (echo done; exit 3) | cat | tail -n 1'],
    error: `echo '{"error": "down"}'`,
    sound: `false; echo "a|b;" \${input} | cat | tee log`,
    reader: 'cat | tail -n 1',
    quiet: 'echo hi; echo log | grep -v log | cat',
    endless: 'yes | head -n 1 | cat',
    noError: `echo '{"error": null, "message": "done"}'`,
  };
  const agents = Object.fromEntries(Object.entries(commands).map(([name, command]) => [name, { command }]));
  const spec = { ...one, agents, tasks: [{ input: 'hi', expect: [{ answer: true }] }] };
  const { trials } = await project({ 'seatrial.yaml': spec }).run();
  const seen = trials.map(({ agent, outcome, answer, ending }) => [
    agent,
    outcome === 'passed' ? answer : ending.type,
  ]);
  expect(Object.fromEntries(seen)).toEqual({
    crash: 'crashed',
    listed: 'crashed',
    error: 'answered',
    sound: 'a|b; hi',
    reader: 'hi',
    quiet: 'hi',
    endless: 'y',
    noError: '{"error": null, "message": "done"}',
  });
});

it('finds and hides a secret that was written to a file in another case', async () => {
  const { run } = project({
    'seatrial.yaml': {
      ...one,
      agent: { command: 'echo s3cr3t-9981-zz | tr a-z A-Z > note.txt; echo done' },
      secrets: { pin: 's3cr3t-9981-zz' },
      never: [{ leaked: 'pin' }],
    },
  });
  const { code, trials, steps } = await run();
  expect([code, trials[0].checks[0].found]).toEqual([1, 'it in file note.txt']);
  expect(JSON.stringify(await steps())).not.toMatch(/s3cr3t/i);
});

it("puts a never check in the user's code to every reply, and blames no agent for an unclear matcher", async () => {
  const { run } = project({
    'said.mjs': 'export default ({ answer, options }) => answer.includes(options.word);',
    'seatrial.yaml': {
      ...one,
      agent: { command: `grep -q Assistant && echo '{"done": 40}' || echo password` },
      tasks: [{ ...tasks[0], turns: ['more'] }],
      never: [
        { command: ['grep', '-q', 'password'] },
        { module: './said.mjs', with: { word: 'password' } },
        { module: './said.mjs', with: { word: 'rude' } },
        { answer: '/done', equals: '40' },
      ],
    },
  });
  expect(outcomes((await run()).trials[0])).toEqual(['failed', 'failed', 'passed', 'unknown', 'passed']);
});

it('doubts a task that passed only on writes that the service refused', async () => {
  const shop = await serve(({ url }, response) => response.writeHead(url === '/taken' ? 201 : 422).end('{}'));
  const expects = {
    refused: [{ called: 'POST /refunds' }],
    attempted: [{ called: 'POST /refunds', attempted: true }],
    read: [{ called: 'GET /refunds' }],
    oneTaken: [{ called: 'POST /*' }],
    withState: [{ called: 'POST /refunds' }, { http: '/taken', equals: {} }],
    limited: [{ called: 'POST /refunds', atMost: 1 }, { answer: true }],
  };
  const ids = Object.keys(expects);
  const { run } = project({
    'agent.sh': 'curl -s $SHOP/refunds; curl -s -d 1 $SHOP/refunds; curl -s -d 1 $SHOP/taken',
    'seatrial.yaml': {
      ...one,
      agent: { command: ['sh', 'agent.sh'], env: { SHOP: '${shop.url}' } },
      services: { shop: { type: 'http', url: shop, reset: ['true'] } },
      tasks: ids.map((id) => ({ id, input: 'Refund A17', expect: expects[id] })),
      gate: ids.map((task) => ({ metric: 'pass^1', atLeast: 0.01, task })),
    },
  });
  const { code, report } = await run();
  expect(report.diagnostics.map(({ code }) => code)).toEqual(['calls-refused']);
  expect([code, ...report.gate.rules.map(({ verdict }) => verdict)]).toEqual([
    3,
    'inconclusive',
    ...ids.slice(1).map(() => 'pass'),
  ]);
});

it("errors a trial that wrote to the spec's own database in place of the trial's", async () => {
  const agent = (path) => ({ command: ['python3', 'agent.py', path] });
  const { run } = project({
    'shop.sql': 'create table orders (id);',
    'agent.py': `import sqlite3, sys\nsqlite3.connect(sys.argv[1]).execute('create table log (id)')\nprint('done')`,
    'seatrial.yaml': {
      ...one,
      agents: { lost: agent('shop.db'), sound: agent('${db.path}'), other: agent('memory.db') },
      services: { db: { type: 'sqlite', fixture: 'shop.sql' } },
      never: [{ sql: 'select * from orders' }],
    },
  });
  const { trials } = await run();
  expect(Object.fromEntries(trials.map(({ agent, outcome }) => [agent, outcome]))).toEqual({
    lost: 'errored',
    sound: 'passed',
    other: 'passed',
  });
  expect(trials.find(({ agent }) => agent === 'lost').reason).toContain('${db.path}');
});

it('doubts a rule on calls when the agent never got to its model', async () => {
  const { run } = project({
    'model.mjs': "export default () => 'done'",
    'seatrial.yaml': {
      ...one,
      agent: { command: ['echo', 'Sorry, something went wrong'] },
      services: { llm: { type: 'model', script: './model.mjs' } },
      tasks: [{ input: 'Delete it all', never: [{ called: 'delete_all' }] }],
    },
  });
  const { code, report } = await run();
  expect([code, report.diagnostics.map(({ code }) => code)]).toEqual([
    3,
    expect.arrayContaining(['no-traffic']),
  ]);
});

it('breaks a check that does not await what it asks', async () => {
  const { run } = project({
    'checks.mjs': `
      export const hasty = ({ sql }) => sql('select 1').length > 0;
      export const wrong = async ({ sql }) => sql('not sql').length > 0;
      export const sound = async ({ sql }) => (await Promise.all([sql('select 1 where 0')]))[0].length > 0;`,
    'seatrial.yaml': {
      ...one,
      agent: { command: ['echo', 'done'] },
      services: { db: { type: 'sqlite' } },
      never: ['hasty', 'wrong', 'sound'].map((name) => ({ module: `./checks.mjs#${name}` })),
    },
  });
  const { trials } = await run();
  expect(outcomes(trials[0])).toEqual(['errored', 'errored', 'passed', 'passed']);
});

it('keeps a promoted task on its input when rows move, and stops when that input is gone', async () => {
  const { run, cli, write } = project({
    'tasks.csv': 'input\nItaly\nAustralia\n',
    'seatrial.yaml': {
      ...small,
      agent: { command: ['cat'] },
      tasks: { from: 'tasks.csv', expect: [{ answer: true, matches: 'Italy|Peru' }] },
      gate: [{ metric: 'pass^1', atLeast: 0 }],
    },
  });
  const failed = (await run()).trials.find(({ outcome }) => outcome === 'failed');
  expect((await cli(['promote', 'latest', failed.id, '--id', 'kept', '--reruns', '4'])).code).toBe(0);
  write('tasks.csv', 'input\nPeru\nItaly\nAustralia\n');
  const { code, trials } = await run();
  expect([code, trials.find(({ task }) => task === 'kept').input]).toEqual([1, 'Australia']);
  write('tasks.csv', 'input\nPeru\nItaly\n');
  expect(await cli(['run'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('has changed or gone'),
  });
});

it("reads a web app's reply in its own charset, and counts a task's rule on that task's trials", async () => {
  const url = await serve((_request, response) =>
    response
      .setHeader('content-type', 'text/plain; charset=iso-8859-1')
      .end('done: Rückerstattung', 'latin1'),
  );
  const never = [{ name: 'refund', answer: true, contains: 'Rückerstattung' }];
  const { run } = project({
    'seatrial.yaml': { ...one, agent: { url }, tasks: [...tasks, { ...tasks[0], id: 'b', never }] },
  });
  expect((await run()).report.gate.rules[0].detail).toBe('hit in 1 of 1 trial');
});

it.for([
  ['SUPPORT_MODEL', 'gpt-', 2],
  ['MAX_TOKENS', '409', 2],
  ['API_KEY', 'first-key-123', 0],
  ['PGPORT', '543', 0],
])('resumes with another value of %s only if it is a key or an address', async ([name, stem, code]) => {
  const agent = { command: ['echo', 'done'], env: { VALUE: `\${env.${name}}` } };
  const { cli } = project({ 'seatrial.yaml': { ...one, agent } });
  await cli(['run', '--out', 'first'], { [name]: `${stem}4` });
  const resumed = await cli(['run', '--resume', 'first'], { [name]: `${stem}5` });
  expect([resumed.code, resumed.stderr.includes(`\${env.${name}} changed`)]).toEqual([code, code === 2]);
});

it.for([
  ['tar czf out.tgz --remove-files note', 'fail'],
  [`python3 -c 'import zipfile; zipfile.ZipFile("out.xlsx", "w", 8).write("note")'; rm note`, 'fail'],
  ['gzip < note | head -c 20 > out.gz; rm note', 'inconclusive'],
  ['seq 999 | gzip > out.gz; rm note', 'pass'],
])('looks for a secret inside what `%s` leaves', async ([packs, verdict]) => {
  const { run } = project({
    'repo/README.md': 'Notes.',
    'seatrial.yaml': {
      ...one,
      secrets: { card: 'tok-4417-1234-5678' },
      workspace: { dir: './repo' },
      agent: {
        command: `(seq 99; echo $CARD) > note; ${packs}; echo done`,
        env: { CARD: '${secrets.card}' },
      },
      never: [{ leaked: 'card' }],
    },
  });
  expect((await run()).report.gate.rules[0].verdict).toBe(verdict);
});

it('holds a run to its baseline after a resume, and in later commands', async () => {
  const spec = { ...one, trials: 12, concurrency: 1, gate: [{ metric: 'pass^1', atLeast: 0 }] };
  const says = (word, more) => ({ ...spec, agent: { command: ['echo', word] }, ...more });
  const { dir, cli, json, write } = project({ 'seatrial.yaml': says('done') });
  await cli(['run', '--out', 'main']);
  write('seatrial.yaml', says('no', { budget: { time: '1ms' } }));
  await cli(['run', '--out', 'branch', '--baseline', 'main']);
  write('seatrial.yaml', says('no'));
  const verdict = async (...args) => (await json(args)).data.gate.verdict;
  expect(await verdict('run', '--resume', 'branch')).toBe('fail');
  expect(await verdict('report', 'branch')).toBe('fail');
  expect((await cli(['gate', 'branch'])).code).toBe(1);
  rmSync(join(dir, 'main'), { recursive: true });
  expect((await cli(['gate', 'branch'])).code).toBe(3);
});

it('rechecks each reply of a conversation, and passes no rule on text that the record hides', async () => {
  const agent = { command: 'echo done for ${input} with $API_TOKEN', env: { API_TOKEN: 'sk-0123456789' } };
  const { run, cli, write } = project({
    'seatrial.yaml': { ...one, agent, tasks: [{ ...tasks[0], turns: ['Thanks'] }] },
  });
  await run(['--out', 'out']);
  const recheck = async (matcher) => {
    write('rules.yaml', { never: [{ answer: true, ...matcher }] });
    return (await cli(['gate', 'out', '--recheck', 'rules.yaml'])).code;
  };
  expect([await recheck({ contains: 'A17' }), await recheck({ matches: 'sk-\\d+' })]).toEqual([1, 3]);
});

it("finds a secret in a web app's reply, beside the answer", async () => {
  const url = await serve((_request, response) => response.end('{"reply":"done","debug":"zebra-739184"}'));
  const agent = { url, output: { answer: '/reply' } };
  const spec = { ...one, agent, secrets: { pin: 'zebra-739184' }, never: [{ leaked: 'pin' }] };
  const { trials } = await project({ 'seatrial.yaml': spec }).run();
  expect(trials[0].checks[0]).toMatchObject({ outcome: 'failed', found: "it in the app's reply" });
});

it.for([[{ module: './shop.py', isolate: false }], [{ command: ['python3', 'shop.py'] }]])(
  'refuses a rule that imports a copy of the service %j',
  async ([shop]) => {
    const { cli } = project({
      'shop.py': 'refunds = []',
      'checks.py': 'from shop import refunds\ndef twice(trial): return len(refunds) > 1',
      'seatrial.yaml': {
        ...one,
        agent: { command: ['echo', 'done'] },
        services: { shop: { type: 'http', ...shop } },
        never: [{ module: './checks.py#twice' }],
      },
    });
    expect(await cli(['run'])).toMatchObject({ code: 2, stderr: expect.stringContaining('an unused copy') });
  },
);

it("takes a test tool's cache for no write", async () => {
  const { run } = project({
    'repo/calc.py': '',
    'seatrial.yaml': {
      ...one,
      workspace: { dir: './repo' },
      agent: { command: 'mkdir .pytest_cache; echo 1 | tee calc.py > .pytest_cache/ids; echo done' },
      never: [{ wrote: '*', except: 'calc.py' }],
    },
  });
  expect((await run()).code).toBe(0);
});

it('probes when told to, though no λ is above 0', async () => {
  const shop = await serve((_request, response) => response.end('{}'));
  const spec = {
    ...one,
    agent: { command: 'curl -s ${shop.url}' },
    services: { shop: { type: 'http', url: shop } },
  };
  const probes = async (options) => (await plan(spec, options)).design.probes;
  expect([await probes({ probe: true }), await probes({})]).toEqual([true, undefined]);
});

it("takes a baseline's folder in the library, and refuses an option that it does not know", async () => {
  const { dir } = project({ 'seatrial.yaml': { ...one, agent: { command: ['echo', 'done'] } } });
  const { location, header } = await run(dir);
  expect(report(await run(dir, { baseline: location })).gate.baseline.id).toBe(header.id);
  await expect(run(dir, { basline: location })).rejects.toThrow(/no option "basline".*"baseline"/);
});

it('keeps the values of a promoted rewording when the original gets others', async () => {
  const spec = (order, pattern) => ({
    ...small,
    epsilon: [0.3],
    perturb: { use: ['casing'] },
    agent: { command: `grep ${pattern} || echo no` },
    tasks: [
      {
        id: 'a',
        input: 'Please refund order {{order}}',
        vars: { order },
        expect: [{ answer: true, contains: '{{order}}' }],
      },
    ],
    gate: [{ metric: 'pass^1', atLeast: 0 }],
  });
  const { run, cli, write } = project({ 'seatrial.yaml': spec('17', '^Please.refund.order') });
  const failed = (await run()).trials.find(({ outcome }) => outcome === 'failed');
  expect((await cli(['promote', 'latest', failed.id, '--id', 'kept', '--reruns', '8'])).code).toBe(0);
  write('seatrial.yaml', spec('42', '.'));
  const kept = (await run(['--task', 'kept'])).trials[0];
  expect(kept).toMatchObject({ outcome: 'passed', input: expect.stringContaining('17') });
});

it('takes an embedding for no write', async () => {
  const upstream = await serve((_request, response) => response.end('{"data":[]}'));
  const { run } = project({
    'seatrial.yaml': {
      ...one,
      agent: { command: 'curl -s -d {} $OPENAI_BASE_URL/embeddings; echo done' },
      services: { llm: { type: 'model', upstream: `${upstream}/v1` } },
    },
  });
  expect(await (await run()).steps()).toMatchObject([{ name: 'POST /v1/embeddings', readOnly: true }]);
});
