import { describe, expect, it } from 'vitest';
import { messagesIn } from '../../../gateway/protocols/mcp/framing.ts';
import { parseMessage } from '../../../gateway/protocols/mcp/message.ts';
import { Bridge } from './bridge.ts';
import { mcpEndpoint } from './endpoint.ts';

function bridged() {
  const written = [];
  const bridge = new Bridge((line) => written.push(JSON.parse(line)));
  const request = (message, session = 'a') => ({
    method: 'POST',
    path: '/mcp',
    headers: [['mcp-session-id', session]],
    body: Buffer.from(JSON.stringify(message, null, 1)),
  });
  return {
    bridge,
    written,
    request,
    post: (message, session, signal = new AbortController().signal) =>
      bridge.send(request(message, session), signal),
    say: (message) => bridge.receive(parseMessage(JSON.stringify(message))),
  };
}

const heard = async (reply) => messagesIn(await reply).map(({ fields }) => fields);

describe('the bridge to a stdio server', () => {
  it('keeps apart clients that use the same id and progress token', async () => {
    const { post, say, written } = bridged();
    const call = { id: 5, method: 'tools/call', params: { _meta: { progressToken: 5 } } };
    const [a, b] = [post(call, 'a'), post(call, 'b')];
    const progress = (progressToken) => ({ method: 'notifications/progress', params: { progressToken } });
    say(progress(written[0].params._meta.progressToken));
    say({ id: written[1].id, result: 'b' });
    say({ id: written[0].id, result: 'a' });
    expect(await heard(a)).toEqual([progress(5), { id: 5, result: 'a' }]);
    expect(await heard(b)).toEqual([{ id: 5, result: 'b' }]);
  });

  it('cancels the request of the client that asks', () => {
    const { post, written } = bridged();
    for (const session of ['a', 'b']) post({ id: 5, method: 'tools/call' }, session);
    post({ method: 'notifications/cancelled', params: { requestId: 5 } }, 'a');
    expect(written[2].params.requestId).toBe(written[0].id);
  });

  it('shows the server one handshake, however many clients come', async () => {
    const { post, say, written } = bridged();
    const replies = [0, 'x'].map((id) => post({ id, method: 'initialize' }));
    await expect.poll(() => written).toHaveLength(1);
    say({ id: written[0].id, result: { protocolVersion: 'v' } });
    expect(await heard(replies[1])).toEqual([{ id: 'x', result: { protocolVersion: 'v' } }]);
    for (const session of ['a', 'b']) await post({ method: 'notifications/initialized' }, session);
    expect(written.map(({ method }) => method)).toEqual(['initialize', 'notifications/initialized']);
  });

  it('carries a stateless subscription, and cancels it when the client hangs up', async () => {
    const { post, say, written } = bridged();
    const hangUp = new AbortController();
    const _meta = { 'io.modelcontextprotocol/protocolVersion': '2026-07-28' };
    const reply = post({ id: 's', method: 'subscriptions/listen', params: { _meta } }, 'a', hangUp.signal);
    const changed = (id) => ({
      method: 'notifications/tools/list_changed',
      params: { _meta: { 'io.modelcontextprotocol/subscriptionId': id } },
    });
    say(changed(written[0].id));
    expect(await heard(reply)).toEqual([changed('s')]);
    hangUp.abort();
    expect(written[1]).toMatchObject({
      method: 'notifications/cancelled',
      params: { requestId: written[0].id },
    });
  });

  it('never gets a batch, whose tool calls no check would see', async () => {
    const { bridge, request, written } = bridged();
    const endpoint = mcpEndpoint((...given) => bridge.send(...given), { tools: new Map() });
    const batch = request([{ id: 1, method: 'tools/call', params: { name: 'refund' } }]);
    expect((await endpoint.send({ request: batch }, new AbortController().signal)).status).toBe(400);
    expect(written).toEqual([]);
  });
});
