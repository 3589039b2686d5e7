import { describe, expect, it } from 'vitest';
import { eventOf, messagesIn, openStream, plainReply } from './framing.ts';
import { mcpProtocol } from './protocol.ts';

function protocolOf(message, failsAsTool = false) {
  const body = Buffer.from(JSON.stringify({ jsonrpc: '2.0', ...message }));
  const request = { method: 'POST', path: '/mcp', headers: [], body };
  return mcpProtocol(request, {
    tools: new Map([['look', { annotations: { readOnlyHint: true } }]]),
    failsAsTool: () => failsAsTool,
  });
}

const calling = (params, id = 1) => ({ id, method: 'tools/call', params });
const protocol = protocolOf(calling({ name: 'refund' }));
const answering = (result) => plainReply(JSON.stringify({ jsonrpc: '2.0', id: 1, result }));
const fieldsIn = (reply) => messagesIn(reply).map(({ fields }) => fields);

function streaming(...messages) {
  const reply = openStream();
  for (const message of messages) reply.body.push(eventOf(JSON.stringify(message)));
  return reply;
}

describe('the MCP protocol', () => {
  it.each([
    [calling({ name: 'look' }), 'tool read look'],
    [calling({ name: 'refund' }), 'tool write refund'],
    [{ id: 1, method: 'resources/read' }, 'tool read resources/read'],
    [{ id: 1, method: 'server/discover' }, 'session none server/discover'],
    [{ id: 1, result: {} }, 'session none response'],
  ])('reads %j as %s', (message, expected) => {
    const { kind, effect, name } = protocolOf(message).read();
    expect(`${kind} ${effect} ${name}`).toBe(expected);
  });

  it('knows a retry by all but its id and metadata', () => {
    const retry = protocolOf(calling({ name: 'refund', _meta: { progressToken: 9 } }, 9));
    expect(retry.identity).toBe(protocol.identity);
    expect(protocolOf(calling({ name: 'refund', arguments: { n: 1 } })).identity).not.toBe(protocol.identity);
  });

  it('readdresses an earlier reply and rounds no number in it', async () => {
    const earlier = plainReply('{"id":1,"result":{"id":9007199254740993}}');
    const reply = await protocolOf(calling({ name: 'look' }, 'b')).repeated(earlier);
    expect(reply.body.bytes().toString()).toBe('{"id":"b","result":{"id":9007199254740993}}');
  });

  it('changes data once, wherever it stands, and leaves prose and other messages alone', async () => {
    const log = { method: 'notifications/message', params: { data: { n: 0 } } };
    const result = (n) => ({
      content: [
        { type: 'text', text: `{"n":${n}}` },
        { type: 'text', text: 'Fine.' },
      ],
      structuredContent: { n },
    });
    let changes = 0;
    const reply = await protocol.rewritten(streaming(log, { id: 1, result: result(0) }), () => ({
      n: ++changes,
    }));
    expect(fieldsIn(reply)).toEqual([log, { id: 1, result: result(1) }]);
  });

  it.each([
    ['is waiting for the client', streaming({ id: 0, method: 'elicitation/create' })],
    ['asks for input', answering({ resultType: 'input_required', inputRequests: {} })],
  ])('does no damage to a reply that %s', async (_, reply) => {
    expect(await protocol.finished(reply)).toBe(false);
    for (const damage of ['cutShort', 'garbled', 'emptied'])
      expect(await protocol[damage](reply)).toBe(reply);
  });

  it.each([{ content: [] }, { content: [{ type: 'text', text: 'No.' }], isError: true }])(
    'has nothing to empty in %j',
    async (result) => {
      const reply = answering(result);
      expect(await protocol.emptied(reply)).toBe(reply);
    },
  );

  it('gives a stateless client the result type that it needs', () => {
    const _meta = { 'io.modelcontextprotocol/protocolVersion': '2026-07-28' };
    const [{ result }] = fieldsIn(protocolOf(calling({ name: 'refund', _meta }), true).refusal(503));
    expect(result).toMatchObject({ isError: true, resultType: 'complete' });
  });

  it('describes what is not text', () => {
    const content = [
      { type: 'image', mimeType: 'image/png', data: 'AAAA' },
      { type: 'text', text: 'Blurred' },
    ];
    expect(protocol.result(answering({ content, isError: true }))).toBe('Error: [image image/png]\nBlurred');
  });
});
