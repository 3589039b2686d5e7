import { expect, it } from 'vitest';
import { project, serve, small } from './project.fixture.ts';

const one = { ...small, trials: 1, tasks: [{ input: 'Refund A17', expect: [{ answer: true }] }] };
const verdicts = ({ report }) => report.gate.rules.map(({ agent, verdict }) => `${agent} ${verdict}`);

it('doubts a rule on a service when a running app calls only its model through the gateway', async () => {
  const url = await serve(async ({ url, headers }, response) => {
    const body = '{"model":"m","messages":[]}';
    await fetch(`${headers.llm}/v1/chat/completions`, { method: 'POST', body });
    if (url === '/sound') await fetch(`${headers.shop}/orders`);
    response.end('done');
  });
  const agent = (path) => ({ url: url + path, headers: { shop: '${shop.url}', llm: '${llm.url}' } });
  const { run } = project({
    'shop.mjs': 'export default () => () => Response.json([]);',
    'scripted-model.mjs': 'export default () => ({ text: "done" });',
    'seatrial.yaml': {
      ...one,
      agents: { sound: agent('/sound'), around: agent('/own') },
      services: {
        shop: { type: 'http', module: './shop.mjs' },
        llm: { type: 'model', script: './scripted-model.mjs' },
      },
      never: [{ called: 'POST /refunds' }, { http: '/refunds', atLeast: 1 }, { called: 'delete_order' }],
    },
  });
  const found = verdicts(await run());
  expect(found.filter((each) => each.startsWith('sound'))).toEqual(Array(3).fill('sound pass'));
  // A tool's name would have been seen in the model's reply.
  expect(found.filter((each) => each.startsWith('around'))).toEqual([
    'around inconclusive',
    'around inconclusive',
    'around pass',
  ]);
});

it('doubts a rule on a database that no program is told of, or that the agent keeps another of', async () => {
  const writes = (file, table) => ({
    command: ['python3', 'agent.py', file, table],
    env: { UNREAD: '${db.path}' },
  });
  const spec = {
    ...one,
    services: { db: { type: 'sqlite', fixture: 'create table refunds (id);' } },
    never: [{ sql: 'select * from refunds' }],
  };
  const { run, write } = project({
    'agent.py': `import os, sqlite3, sys
sqlite3.connect(os.path.expanduser(sys.argv[1])).execute(f"create table {sys.argv[2]} (id)")
print("done")`,
    'seatrial.yaml': {
      ...spec,
      agents: { home: writes('~/own.db', 'refunds'), cache: writes('~/own.db', 'checkpoints') },
    },
  });
  expect(verdicts(await run())).toEqual(['home inconclusive', 'cache pass']);
  write('seatrial.yaml', { ...spec, agent: { command: ['echo', 'done'] } });
  expect(verdicts(await run())).toEqual(['default inconclusive']);
});

it('refuses a rule on the tools of an app that no hook can reach', async () => {
  const agent = { url: 'http://127.0.0.1:0/', tools: { hook: true } };
  const { cli } = project({ 'seatrial.yaml': { ...one, agent, never: [{ called: 'delete_order' }] } });
  expect(await cli(['run'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('that Seatrial starts'),
  });
});
