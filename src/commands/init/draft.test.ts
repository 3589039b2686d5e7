import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { post } from '../../gateway/protocols/models/requests.fixture.ts';
import { draftSpec } from './draft.ts';

it('checks for each GraphQL and JSON-RPC operation, since their route would pass on any', () => {
  const calls = [
    post('/graphql', { query: '{ order { id } }' }),
    post('/graphql', { query: 'mutation Mine { x: refundOrder { id } }' }),
    post('/rpc', { jsonrpc: '2.0', id: 1, method: 'mail.send' }),
    post('/orders/17/notes', {}),
  ].map((request) => ({
    origin: 'https://shop.example',
    request,
    reply: { status: 204, headers: [], body: Buffer.alloc(0) },
  }));
  const { text } = draftSpec(
    { command: ['agent'], input: 'Refund it.', dir: '.', env: {} },
    { calls, tunnels: [], answer: '', durationMs: 1, warnings: [] },
  );
  expect(parse(text).tasks[0].expect.map(({ called }) => called)).toEqual([
    'query order',
    'mutation refundOrder',
    'rpc mail.send',
    'POST /orders/*/notes',
  ]);
});
