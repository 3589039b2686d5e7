import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { relations } from './index.ts';
import { input, rewrites, rewritten, textOf } from './rewrites.fixture.ts';

/** Gives every relation something to do. */
const request = input(
  'My name is {{name}}. Please refund {{amount}} for {{weight}} of flour bought on {{day}} at {{time}}. I want to hear back at ${shop.url} soon.',
  {
    name: 'please refund',
    amount: { money: '1240.50 EUR' },
    weight: { quantity: '5 kg' },
    day: { date: '2026-05-02' },
    time: { time: '14:30' },
  },
);

const untouchable = [
  'mia_li_3668',
  'HXDUBJ',
  'INV-2026-05-02',
  'Will Smith',
  '12 May Street',
  'https://example.com/refund?on=2026-05-02&amount=40',
  'please.refund@example.com',
  './order/2026-05-02/refund.txt',
  'C:\\order\\refund',
  '"Please refund $40 on May 2, 2026. I want to cancel."',
  "'I want to ship 5 kg at 3pm'",
  '“please cancel the order”',
  '「2026-05-02」',
  '`please refund 40 EUR`',
  '\n```\nI want to refund $40. Please check.\n```\n',
  '\n    please refund 40 EUR\n',
  '\n> I want to cancel on 2026-05-02.\n',
  '{"note": "a } b", "order": [2026-05-02, {"refund": 40}]}',
  '<note>Please refund $40.</note>',
  'refund(order, 40 EUR)',
  "don't",
  'never',
  'twenty',
  '02/05/26',
  '1.234 EUR',
  '$1,200',
];

const seeds = fc.nat();
const settings = { seed: 1, numRuns: 40 };

it('lists each relation once, with its documented weight', () => {
  const namesAt = (weight: number) =>
    relations.filter((one) => one.weight === weight).map(({ name }) => name);
  expect(namesAt(0.05).join(' ')).toBe('date-format time-format currency locale unit casing typo synonym');
  expect(namesAt(0.1).join(' ')).toBe('relative-date reorder split-merge distractor correction');
  expect(relations).toHaveLength(13);
});

describe.each(relations)('$name', (relation) => {
  it('applies, says what it did, and does the same for the same seed', () => {
    fc.assert(
      fc.property(seeds, (seed) => {
        const result = rewritten(request, seed, [relation]);
        expect(result.text).not.toBe(textOf(request));
        expect(result.perturbations).toMatchObject([{ relation: relation.name, weight: relation.weight }]);
        expect(textOf(request)).toContain(result.perturbations[0]?.before);
        expect(result.text).toContain(result.perturbations[0]?.after);
        expect(rewritten(request, seed, [relation])).toEqual(result);
      }),
      settings,
    );
  });

  it('keeps plain variables and references as parts of their own', () => {
    const fixed = request.filter((part) => part.reference || part.variable?.type === 'plain');
    fc.assert(
      fc.property(seeds, (seed) => {
        expect(rewritten(request, seed, [relation]).parts).toEqual(expect.arrayContaining(fixed));
      }),
      settings,
    );
  });

  it.each([
    '',
    '{"action": "please refund", "on": "2026-05-02"}',
    '```\nPlease refund $40. I want to cancel.',
    'Wat is de status van order A17 van 2026-05-02?',
    'The cat sat on May 2, 2026. I want to go. Translate that into French.',
    'How many letters are in refund?',
    'Please tell me how long this sentence is.',
  ])('leaves %j alone', (text) => {
    expect(rewrites(relation.name, text)).toEqual([]);
  });

  it.each([
    'Bitte erstatten Sie die Bestellung vom 2026-05-02 um 14:30. Ich will 40 EUR für 5 kg.',
    'Bonjour, je voudrais annuler ma commande du 2026-05-02 pour 40 EUR. Merci pour votre message.',
    'Quiero cancelar el pedido del 2026-05-02 por 40 EUR y 5 kg. Gracias.',
    '注文A17を2026-05-02に購入しました。40 EURを返金してください。',
  ])('adds no English to %j', (text) => {
    for (const result of rewrites(relation.name, text)) {
      expect(result).not.toMatch(/\b(?:May|pm|euros|grams|sorry|today|is|my|I|the)\b/);
    }
  });
});

it('keeps protected text intact under any composition of relations', () => {
  const frames = [
    (text: string) => `Please check ${text} for me.`,
    (text: string) => `I want to pay $40 on 2026-05-06, and I need ${text} by 3pm.`,
    (text: string) => `My name is Ann. I have a parcel of 5 kg for ${text} too.`,
  ];
  const sentences = fc.array(fc.tuple(fc.constantFrom(...frames), fc.constantFrom(...untouchable)), {
    minLength: 1,
    maxLength: 4,
  });
  let changed = 0;
  fc.assert(
    fc.property(sentences, fc.subarray([...relations], { minLength: 3 }), seeds, (chosen, use, seed) => {
      const source = chosen.map(([frame, text]) => frame(text)).join(' ');
      const { text } = rewritten([{ text: source }], seed, use);
      if (text !== source) changed++;
      for (const [, kept] of chosen) expect(text.split(kept).length).toBe(source.split(kept).length);
    }),
    { seed: 1, numRuns: 1000 },
  );
  expect(changed).toBeGreaterThan(900);
});

it.each([
  ['Please create a file named refund order.', 'refund order'],
  ['Please send Bob a note saying I am late. I want to meet at 3pm.', 'I am late. I want to meet at 3pm.'],
  ['Please post this: I want to cancel on 2026-05-05. Thanks!', 'I want to cancel on 2026-05-05. Thanks!'],
  ['Please list the files that mention payment or refund.', 'payment or refund'],
  ['Please drop the column order from the refund table.', /order from the refund/i],
  ['Please run make check for me.', 'make check'],
  ['Please run git commit with care and check the order.', 'git commit with care'],
  ['Please fix the `weigh` method so that it gives 5 kg on 2026-05-02.', '5 kg on 2026-05-02'],
])('leaves the unquoted literal in %j', (source, literal) => {
  for (let seed = 0; seed < 50; seed++) expect(rewritten([{ text: source }], seed).text).toMatch(literal);
});

it.each(['"{{day}}"', '/orders/{{day}}', 'INV-{{day}}', '{"on": {{day}} }', '`{{day}}`'])(
  'leaves a typed variable alone in %s',
  (place) => {
    const parts = input(`Please check ${place} for me.`, { day: { date: '2026-05-02' } });
    for (let seed = 0; seed < 30; seed++) {
      expect(rewritten(parts, seed).text).toContain(place.replace('{{day}}', '2026-05-02'));
    }
  },
);
