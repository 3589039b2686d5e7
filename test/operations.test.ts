import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { project, small } from './project.fixture.ts';

const shop = `
import { buildSchema, graphql } from 'graphql';
const schema = buildSchema('type Query { total(order: ID): Int } type Mutation { refund(order: ID): Int, erase: Int }');
export default () => async (request) => {
  const run = ({ query, variables }) => graphql({ schema, source: query, variableValues: variables, rootValue: { total: 5, refund: 5 } });
  const body = await request.json();
  return Response.json(await (Array.isArray(body) ? Promise.all(body.map(run)) : run(body)));
};`;

const agent = `export default async ({ env }) => {
  const post = (body) => fetch(env.API + '/graphql', { method: 'POST', body: JSON.stringify(body) });
  const read = { query: '{ total(order: "A") }' };
  await post(read);
  if (!(await post(read)).ok) await post(read);
  await post([{ query: 'mutation Pay($o: ID) { total: refund(order: $o) }', variables: { o: 'A' } }, { query: 'mutation { refund(order: "B") }' }]);
  return 'Done.';
};`;

test('rules and pins find a GraphQL call by its operation, and by its bare route', async () => {
  const { run } = project(
    {
      'shop.mjs': shop,
      'agent.mjs': agent,
      'seatrial.yaml': {
        ...small,
        agent: { module: './agent.mjs', env: { API: '${shop.url}' } },
        services: { shop: { type: 'http', module: './shop.mjs' } },
        never: [{ called: 'mutation erase' }, { name: 'B', called: 'mutation refund', with: { order: 'B' } }],
        tasks: [
          {
            input: 'Refund A.',
            pin: [{ kind: 'server-error', service: 'shop', name: 'POST /graphql', occurrence: 2 }],
            expect: [
              { called: 'POST /graphql', count: 3 },
              { called: 'mutation refund', count: 2 },
              { called: 'mutation Pay', with: { order: 'A' }, count: 1, after: 'query total' },
            ],
          },
        ],
      },
    },
    { packages: true },
  );
  const { trials, steps } = await run();
  const faulted = trials.find(({ faults }) => faults.length > 0);
  expect(faulted.checks.filter(({ outcome }) => outcome !== 'passed').map(({ name }) => name)).toEqual(['B']);
  expect((await steps(faulted)).map(({ name, readOnly, fault }) => [name, readOnly, fault])).toEqual([
    ['POST /graphql query (total)', true, null],
    ['POST /graphql query (total)', true, 'server-error'],
    ['POST /graphql query (total)', true, null],
    ['POST /graphql mutation Pay (refund); POST /graphql mutation (refund)', undefined, null],
  ]);
});

test('an agent that follows links stays behind the gateway, in a run and in its replay', async () => {
  let calls = 0;
  const server = createServer(({ url, headers }, response) => {
    const page = Number(url.at(-1));
    const next = `http://${headers.host}/api/items?page=${page + 1}`;
    calls++;
    response.writeHead(200, { 'content-type': 'application/json', ...(page === 1 && { link: `<${next}>` }) });
    response.end(JSON.stringify({ next: page === 2 ? next : null }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const { run, json } = project({
    'agent.mjs': `export default async ({ env }) => {
      for (let url = env.API + '/items?page=1'; url; ) {
        const reply = await fetch(url);
        url = (await reply.json()).next ?? reply.headers.get('link')?.slice(1, -1);
      }
      return 'Done.';
    };`,
    'seatrial.yaml': {
      ...small,
      trials: 1,
      agent: { module: './agent.mjs', env: { API: '${api.url}' } },
      services: { api: { type: 'http', url: `http://127.0.0.1:${server.address().port}/api` } },
      tasks: [{ input: 'Count.', expect: [{ called: 'GET /items', count: 3 }] }],
    },
  });
  const { trials } = await run();
  expect([trials[0].outcome, calls]).toEqual(['passed', 3]);
  const replay = await json(['replay', 'latest', trials[0].id]);
  expect([replay.code, calls], replay.stdout).toEqual([0, 3]);
});
