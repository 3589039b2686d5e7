import { expect, it } from 'vitest';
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
