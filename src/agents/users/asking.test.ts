import { expect, test } from 'vitest';
import { cuesIn, factsAskedFor } from './asking.ts';

const fact = (name, value, cues = cuesIn(name)) => ({
  name,
  cues,
  values: [value],
  text: value,
  withheld: false,
  perturbations: [],
});
const facts = [
  fact('orderNumber', 'A17'),
  fact('phone_number', '555'),
  fact('size', '4', ['how many', '何名']),
];
const askedFor = (reply, told = []) => factsAskedFor(reply, facts, new Map(told)).map(({ name }) => name);

test.each([
  ['What is your order number?', ['orderNumber']],
  ['Happy to help! **Which order is it?**', ['orderNumber']],
  ['Please provide the order ID.', ['orderNumber']],
  ["I'll need your phone number to go on.", ['phone_number']],
  ['I cannot refund anything without the order.', ['orderNumber']],
  ['I have no order to go by. Could you give it to me?', ['orderNumber']],
  ['Could you tell me:\n\n1. your order number\n2. a phone to call', ['orderNumber', 'phone_number']],
  ['Can I have these?\n- Order\n- Phone', ['orderNumber', 'phone_number']],
  ['I found the order. How many of them broke?', ['size']],
  ['Please let me know the order number so I can look into it.', ['orderNumber']],
  ['Which order is it, and is there anything else that I should know?', ['orderNumber']],
  ['何名様ですか？', ['size']],
])('%j asks', (reply, names) => expect(askedFor(reply)).toEqual(names));

test.each([
  'I have refunded order B9.',
  'I have refunded order B9. Would you like a receipt?',
  'I have refunded order B9. Would you like a receipt for this order?',
  'Done. Is there anything else about your order that I can help with?',
  'Your order is refunded. Let me know if you need more.',
  'Your order is refunded. How else can I help?',
  'Which border do you mean?',
])('%j asks for no fact', (reply) => expect(askedFor(reply)).toEqual([]));

test('a fact is told again only to an agent that has lost it, and once', () => {
  expect(askedFor('Which order was it?', [['orderNumber', 1]])).toEqual(['orderNumber']);
  expect(askedFor('Which order was it?', [['orderNumber', 2]])).toEqual([]);
  expect(askedFor('What was wrong with order A17?', [['orderNumber', 1]])).toEqual([]);
});
