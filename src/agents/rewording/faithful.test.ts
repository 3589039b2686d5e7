import { expect, it } from 'vitest';
import { whyUnfaithful } from './faithful.ts';

it.each([
  ['Refund {{order}} today.', 'Refund it today.', 'loses {{order}}'],
  ['Refund {{order}}.', 'Refund {{order}} to {{card}}.', 'adds {{card}}'],
  ['Read ${shop.url} now.', 'Read the shop now.', 'loses ${shop.url}'],
  ['Refund $40 on A17.', 'Give back $400 on A17.', 'loses the number $40'],
  ['Refund $40 on A17.', 'Give back €40 on A17.', 'loses the number $40'],
  ['Refund A17.', 'Give back B17.', 'loses the number A17'],
  ['Set it to -5.', 'Make it 5.', 'loses the number -5'],
  ['Book two seats.', 'Reserve three seats.', 'loses the number 2'],
  ['Book seats.', 'Reserve 2 seats.', 'adds the number 2'],
  ["Don't email me.", 'Send me an email.', 'loses a negation'],
  ['Close it, and do not delete it.', 'Do not close it, and delete it.', 'moves a negation'],
  ['Email me.', 'Never email me.', 'adds a negation'],
  ['Bitte nicht anrufen.', 'Bitte rufen Sie an.', 'loses a negation'],
  ['Call it "Red Barn".', 'Name it "Red Shed".', 'loses "Red Barn"'],
  ['Write to ann@example.com.', 'Mail Ann.', 'loses "ann@example.com"'],
  ['Move it from {{a}} to {{b}}.', 'Shift it from {{b}} to {{a}}.', 'swaps'],
  ['Refund it.', 'refund it', 'is the same'],
  ['Refund it.', ' ', 'is empty'],
])('rejects %j as %j', (input, paraphrase, reason) => {
  expect(whyUnfaithful(input, paraphrase)).toContain(reason);
});

it.each([
  ['Book two seats, and do not call.', 'Don’t call, but reserve 2 seats.'],
  ['Refund order no. 17, the blue one.', 'The blue order, 17, needs a refund.'],
  ['Move {{n}} from {{a}} to {{b}}.', 'To {{ b }}, send {{n}} out of {{a}}.'],
  ['Refund {{order}} for $40.', '{{order}}: $40, back to me please.'],
])('accepts %j as %j', (input, paraphrase) => {
  expect(whyUnfaithful(input, paraphrase)).toBeUndefined();
});
