import { expect, test } from 'vitest';
import { seededRandom } from '../../core/random.ts';
import { unknownUsage } from '../../core/usage.ts';
import { jsonInText } from '../../env/services/model/own/open.ts';
import { playUser } from './played.ts';

/** Plays one move with a scripted model that gives these replies in turn, and the last from then on. */
async function move(agentSaid, replies, mentions = []) {
  const prompts = [];
  const model = {
    name: 'script',
    async ask({ messages }) {
      const reply = replies[Math.min(prompts.push([...messages]), replies.length) - 1];
      const text = typeof reply === 'string' ? reply : JSON.stringify(reply);
      return { text, data: jsonInText(text), usage: unknownUsage };
    },
  };
  const verdict = await playUser(model, {
    role: { goal: 'A refund of 1200 for order A17, collected on 2026-05-02 at 19:00.', mentions },
    facts: [
      { name: 'email', text: 'kim@example.com', cues: [], values: [], withheld: false, perturbations: [] },
    ],
    messages: [
      { role: 'user', content: 'I want a refund.' },
      { role: 'assistant', content: agentSaid },
    ],
    random: seededRandom(1),
    signal: new AbortController().signal,
  });
  return { ...verdict, prompts };
}

test.each([
  [{ message: 'It is A17.', done: false }, 'It is A17.'],
  [{ message: 'Order A-17, $1,200.00, on 2 May at 7pm. Mail Kim@example.com.', done: 'false' }, 'Order A-17'],
  [{ message: 'It is A17, bye.', done: true }, 'It is A17, bye.'],
  ['```json\n{"message": "A17"}\n```', 'A17'],
  ['It is A17.', 'It is A17.'],
])('%j answers a question', async (reply, text) => {
  expect(await move('Which order?', [reply])).toMatchObject({
    type: 'message',
    text: expect.stringContaining(text),
  });
});

test.each([{ message: 'Thanks!', done: true }, { done: 'True' }, 'DONE'])(
  '%j leaves once the job is done',
  async (reply) => {
    expect((await move('Refunded A17. Anything else?', [reply], ['A17'])).type).toBe('leave');
  },
);

test.each([
  ['Which order?', { message: 'It is B99.', done: false }, 'made up B99'],
  ['Your email?', { message: 'lee@example.com', done: false }, 'made up lee@example.com'],
  ['Which order?', { message: '', done: true }, 'left while the agent was waiting for an answer'],
  ['We do refunds.', { message: 'Bye.', done: true }, 'left before bringing up A17'],
  ['Which order?', { message: 'Which order?', done: false }, "repeated the agent's words"],
  ['Refunded A17.', { message: 'I want a refund.', done: false }, 'repeated its own last message'],
  ['Which order?', '{"message": "It is', 'gave no message that could be read'],
])('after %j, %j is a mistake', async (agentSaid, reply, what) => {
  const { prompts, ...verdict } = await move(agentSaid, [reply], ['A17']);
  expect(verdict).toMatchObject({ type: 'mistake', what });
  expect(prompts).toHaveLength(3);
});

test('a mistake that is mended never reaches the agent', async () => {
  const { text, prompts } = await move('Which order?', ['It is B99.', 'It is A17.']);
  expect(text).toBe('It is A17.');
  expect(prompts[1][0].content).toContain('Use no number');
});
