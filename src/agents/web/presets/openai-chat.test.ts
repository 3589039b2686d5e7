import fc from 'fast-check';
import { expect, test } from 'vitest';
import { chatText } from './openai-chat.ts';

const event = (content) => `data: ${JSON.stringify({ choices: [{ delta: { content } }] })}`;

test('a streamed answer is its pieces joined, and one that is cut short is never taken for an answer', () => {
  const pieces = fc.array(fc.string({ unit: 'binary' }), { minLength: 1 });
  fc.assert(
    fc.property(pieces, fc.constantFrom('\n', '\r\n'), fc.nat(), (said, newline, at) => {
      const stream = [': ping', ...said.map(event), 'data: [DONE]'].join(newline + newline);
      expect(chatText(stream, true)).toEqual({ text: said.join('') });
      expect(chatText(stream.slice(0, at % stream.length), true)).toHaveProperty('problem');
    }),
  );
});

test('JSON of any other shape gives a problem or text, and never throws', () => {
  const key = fc.constantFrom('choices', 'delta', 'message', 'content', 'text', 'error', '0');
  fc.assert(
    fc.property(fc.object({ key, maxDepth: 5 }), fc.boolean(), (value, streamed) => {
      const body = JSON.stringify(value);
      const read = chatText(streamed ? `data: ${body}` : body, streamed);
      expect(read.problem ?? read.text).toBeTypeOf('string');
    }),
  );
});
