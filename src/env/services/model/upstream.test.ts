import { expect, it } from 'vitest';
import { jsonReply } from '../../../gateway/protocols/content.ts';
import { followUp } from './upstream.ts';

async function sentAfter(path, settings) {
  const request = { method: 'POST', path, headers: [], body: JSON.stringify(settings) };
  let sent: unknown;
  const asking = followUp(
    { request, completion: { text: 'yes', toolCalls: [] } },
    'Sure?',
    async ({ body }) => {
      sent = JSON.parse(body.toString());
      return jsonReply(503, {});
    },
  );
  await expect(asking).rejects.toThrow('gave 503');
  return sent;
}

it.each([
  ['/v1/chat/completions', (limit) => ({ max_tokens: limit })],
  ['/v1/chat/completions', (limit) => ({ max_completion_tokens: limit })],
  ['/v1/responses', (limit) => ({ max_output_tokens: limit })],
  ['/v1/messages', (limit) => ({ max_tokens: limit })],
  ['/v1beta/models/m:generateContent', (limit) => ({ generationConfig: { maxOutputTokens: limit } })],
])('raises a limit at %s that could cut the answer short, and no other', async (path, limited) => {
  expect(await sentAfter(path, limited(1))).toMatchObject(limited(64));
  expect(await sentAfter(path, limited(500))).toMatchObject(limited(500));
  // llama.cpp's way to say that there is no limit.
  expect(await sentAfter(path, limited(-1))).toMatchObject(limited(-1));
});
