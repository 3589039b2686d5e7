import { modelApiFor } from './index.ts';
import { writeReply } from './protocol.ts';

export const usage = {
  inputTokens: 70,
  outputTokens: 15,
  cacheReadTokens: 30,
  cacheWriteTokens: 0,
  reasoningTokens: 5,
  usd: null,
};

export const answer = {
  id: 'reply_1',
  text: 'I will refund order A17 for you now.',
  toolCalls: [{ id: 'call_1', name: 'refund', arguments: { order: 'A17', why: 'it arrived broken!' } }],
  usage,
};

export function post(path, body, headers = []) {
  return { method: 'POST', path, headers, body: Buffer.from(JSON.stringify(body)) };
}

/** The reply that a provider would give to this request. */
export function written(said, path, body) {
  const request = post(path, body);
  return writeReply(modelApiFor(request), said, request);
}

export const sse = (...events) =>
  events.map((event) => `data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`).join('');
