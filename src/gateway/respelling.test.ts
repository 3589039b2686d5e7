import fc from 'fast-check';
import { expect, test } from 'vitest';
import { seededRandom } from '../core/random.ts';
import { respeller } from './respelling.ts';

const respell = (data, seed = 1) => Object.values(respeller(seededRandom(seed))(data))[0];

test('keys change case, but not those that may be data, nor where two would become one', () => {
  expect(respell({ order_id: 1, dueDate: 2, credit_card_4421: 3, 'x-y': 4, total: 5 })).toEqual({
    orderId: 1,
    due_date: 2,
    credit_card_4421: 3,
    'x-y': 4,
    total: 5,
  });
  expect(respell([{ a_key: { opens_at: '14:30' } }])).toEqual([{ aKey: { opensAt: '2:30 PM' } }]);
});

test('values that only look like a date or time are left alone', () => {
  const data = { id: '2026-05-02', version: '2026-05-02', duration: '12:30', day: '2026-13-45' };
  expect(respell(data)).toEqual(data);
});

test('a respelt moment is read back by Date as the same one', () => {
  const moments = fc.date({ min: new Date('1971-01-01'), max: new Date('2100-01-01'), noInvalidDate: true });
  fc.assert(
    fc.property(moments, fc.nat(), (moment, seed) => {
      const written = `${moment.toISOString().slice(0, 19)}Z`;
      const { when } = respell({ when: written }, seed);
      expect(when).not.toBe(written);
      expect(Date.parse(when)).toBe(Date.parse(written));
    }),
  );
});
