// An agent whose success rests on a scripted model's random choices, in each way that sharing could get wrong: it makes the
// same request twice, the model may refuse a request, and after a fault the model chooses whether to try again.
import { randomUUID } from 'node:crypto';

const chances = { vote: 0.7, retry: 0.6, accepted: 0.9 };

/** One of two votes is yes, the shop answers at the first or second try, and the last request is accepted. */
export function passRate(lambda) {
  const { vote, retry, accepted } = chances;
  return (1 - (1 - vote) ** 2) * (1 - lambda) * (1 + lambda * retry) * accepted;
}

export function model({ messages, random }) {
  const [question] = messages.at(-1).content.split(' ');
  const yes = random() < chances[question];
  if (question === 'accepted' && !yes) throw new Error('the prompt is too long');
  return { text: yes ? 'yes' : 'no' };
}

export function shop() {
  return () => Response.json({ id: randomUUID() });
}

async function ask(content) {
  const response = await fetch(`${process.env.OPENAI_BASE_URL}/chat/completions`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ model: 'script', messages: [{ role: 'user', content }] }),
  });
  return (await response.json()).choices?.[0].message.content === 'yes';
}

async function order() {
  const response = await fetch(`${process.env.SHOP_URL}/order`);
  const text = await response.text();
  return response.ok && text;
}

export async function agent() {
  if (!(await ask('vote')) && !(await ask('vote'))) return 'lost';
  const found = (await order()) || ((await ask('retry')) && (await order()));
  return found && (await ask(`accepted ${found}`)) ? 'won' : 'lost';
}
