import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import dictionaryPath from 'word-list';
import { seededRandom } from '../../../core/random.ts';
import { perturb } from '../perturb.ts';
import { typoSafeWords } from '../prose/language.ts';
import { relations } from './index.ts';
import { paraphrase } from './paraphrase.ts';
import { input, named, rewrites, rewritten, textOf } from './rewrites.fixture.ts';
import { slipsOf } from './typo.ts';

describe('the examples in the manual', () => {
  const manual = readFileSync(new URL('../../../../docs/stress.md', import.meta.url), 'utf8');
  const rows = [...manual.replace(/ +/g, ' ').matchAll(/^\| `([a-z-]+)` \| (0\.\d+) \| (.+?) \| (.+?) \|/gm)];

  it('cover every relation', () => {
    expect(rows.map(([, name, weight]) => [name, Number(weight)])).toEqual(
      [...relations, paraphrase].map(({ name, weight }) => [name, weight]),
    );
  });

  // A paraphrase is the user's own text, which no rule makes.
  const byRule = rows.filter(([, name]) => name !== paraphrase.name);

  it.each(byRule.map(([, name = '', , before = '', after]) => ({ name, before, after })))(
    'are real: $name',
    ({ name, before, after }) => {
      expect(rewrites(name, before)).toContain(after);
    },
  );
});

it.each([
  ['date-format', 'Please book it on May 20 or 21.'],
  ['date-format', 'In May 20 people left the team.'],
  ['date-format', 'Please refund order 2026-05-02.'],
  ['date-format', 'Please book it on 2026-02-30.'],
  ['date-format', 'Please give it in the format 2026-05-02.'],
  ['time-format', 'Please move it from 2 to 4pm.'],
  ['time-format', 'Please call me at 10:30.'],
  ['time-format', 'Please call me at 12pm.'],
  ['time-format', 'Please read the verse 14:30 for me.'],
  ['currency', 'Please send $5 million.'],
  ['currency', 'Please send $300 CAD.'],
  ['currency', 'Please send between 10 and 20 EUR.'],
  ['currency', 'Please replace $1 with the amount.'],
  ['locale', 'Please send $1,200 and then pay $49.99.'],
  ['unit', 'Please wait 2 hours 30 minutes.'],
  ['unit', 'Please ship 5 to 10 kg.'],
  ['unit', 'Please buy a 5 kg bag.'],
  ['unit', 'Please wait 24 hours.'],
  ['unit', 'You walk 12 km in a day. What is your speed?'],
  ['casing', 'A is bigger than what you need'],
  ['typo', 'Mark it as delivered for them.'],
  ['relative-date', 'Today is Friday. Please refund what I bought on 2026-05-02.'],
  ['relative-date', 'Please book a room for 2026-05-09.'],
  ['relative-date', 'Please book a table for 4 on 2026-05-09.'],
  ['relative-date', 'Please book it on May 9.'],
  ['relative-date', 'Please book it on 2027-05-09.'],
  ['reorder', 'Please cancel order A1. Please book a flight.'],
  ['reorder', 'I have a voucher. Please use it.'],
  ['reorder', 'My name is Ann. Then please book a flight.'],
  ['reorder', 'Please book a flight. I prefer a window. Please book a train.'],
  ['split-merge', 'I want a refund if it broke, and I want a label.'],
  ['split-merge', 'I told Ann. I want a refund.'],
  ['split-merge', 'My wife and I want a refund.'],
  ['split-merge', 'I do not want a voucher. I want a refund.'],
  ['correction', 'Please refund order 1200.'],
  ['distractor', '/refund the order please'],
])('%s does not apply to %j', (name, text) => {
  expect(rewrites(name, text)).toEqual([]);
});

it('no typo spells another word', () => {
  const dictionary = new Set(readFileSync(dictionaryPath, 'utf8').split('\n'));
  const slips = [...typoSafeWords].flatMap(slipsOf);
  expect(slips.length).toBeGreaterThan(1000);
  expect(slips.filter((slip) => dictionary.has(slip))).toEqual([]);
});

it('a typo does not blind the guard of a later relation', () => {
  const parts = input('You walk 12 km in a day. What is your speed?');
  for (let seed = 0; seed < 50; seed++) {
    expect(rewritten(parts, seed, named('typo', 'unit')).text).toContain('12 km');
  }
});

it('takes a currency from the template when the variable has none', () => {
  const vars = { amount: { money: 40 } };
  expect(rewrites('currency', 'Please pay ${{amount}}.', vars)).toEqual([
    'Please pay $40.00.',
    'Please pay 40 dollars.',
  ]);
  expect(rewrites('currency', 'Please pay {{amount}} USD.', vars)).toContain('Please pay US$40.');
  expect(rewrites('currency', 'Please pay {{amount}}.', vars)).toEqual([]);
  expect(rewrites('correction', 'Please pay ${{amount}}.', vars)).toContain(
    'Please pay $43 (sorry, I mean $40).',
  );
});

it('keeps the digits of a unit apart from its number', () => {
  expect(rewrites('locale', 'Please tile {{area}}.', { area: { quantity: '2.5 m2' } })).toEqual([
    'Please tile 2,5 m2.',
  ]);
});

it('never corrects a typed number, whose neighbour may be a real id', () => {
  expect(rewrites('correction', 'Please refund order {{n}}.', { n: { number: 1200 } })).toEqual([]);
});

it('makes no small talk about what the task is about', () => {
  const results = rewrites('distractor', 'Please book a flight for me and my dog.');
  expect(results.length).toBeGreaterThan(3);
  expect(results.filter((text) => /cat|bird|barking/.test(text))).toEqual([]);
});

it('counts days from the date that the clock shows, and not at all without one', () => {
  const relative = (clock: string | null) =>
    textOf(
      perturb(input('Please ship it on 2026-05-05.'), {
        epsilon: 1,
        random: seededRandom(1),
        relations: named('relative-date'),
        clock,
      }).parts,
    );
  expect(relative('2026-05-04T23:30:00-08:00')).toMatch(/^Today is .*4.*\. Please ship it tomorrow\.$/);
  expect(relative(null)).toBe('Please ship it on 2026-05-05.');
});
