import { expect, it } from 'vitest';
import { InputError } from '../../core/errors.ts';
import type { Json } from '../../core/json.ts';
import { parseVariable } from './variables.ts';

it.each<[Json, string]>([
  ['007', '007'],
  [40, '40'],
  [null, 'null'],
  [['a'], '["a"]'],
  [{}, '{}'],
  [{ date: '2026-05-02', city: 'Oslo' }, '{"date":"2026-05-02","city":"Oslo"}'],
  [{ date: 'soon', time: 'later' }, '{"date":"soon","time":"later"}'],
  [{ number: 1, unit: 'kg' }, '{"number":1,"unit":"kg"}'],
])('keeps %j as plain data', (value, text) => {
  expect(parseVariable(value)).toEqual({ type: 'plain', value, text });
});

it.each<[Json, object]>([
  [{ date: '2026-05-02' }, { type: 'date', value: '2026-05-02', text: '2026-05-02' }],
  [{ date: 'May 2nd, 2026' }, { value: '2026-05-02', text: 'May 2nd, 2026' }],
  [{ date: '25.12.2026' }, { value: '2026-12-25' }],
  [{ date: '12/25/2026' }, { value: '2026-12-25' }],
  [{ time: '14:30' }, { type: 'time', value: '14:30', text: '14:30' }],
  [{ time: '2:30 pm' }, { value: '14:30', text: '2:30 pm' }],
  [{ time: '12:05:09 AM' }, { value: '00:05:09' }],
  [{ money: 40 }, { type: 'money', value: 40, currency: null, text: '40' }],
  [
    { money: 40.5, currency: 'usd' },
    { value: 40.5, currency: 'USD', text: '40.50 USD' },
  ],
  [{ money: '$40' }, { value: 40, currency: '$', text: '$40' }],
  [{ money: '-$40' }, { value: -40, currency: '$' }],
  [
    { money: '$40', currency: 'CAD' },
    { currency: 'CAD', text: '$40' },
  ],
  [{ money: '40.50 EUR' }, { value: 40.5, currency: 'EUR', text: '40.50 EUR' }],
  [{ money: '1.234,50 €' }, { value: 1234.5, currency: 'EUR' }],
  [{ quantity: '5 kg' }, { type: 'quantity', value: 5, unit: 'kg', text: '5 kg' }],
  [
    { quantity: '2,5', unit: 'crates' },
    { value: 2.5, unit: 'crates', text: '2,5 crates' },
  ],
  [{ number: 1200 }, { type: 'number', value: 1200, text: '1200' }],
  [{ number: ' 1,200.5 ' }, { value: 1200.5, text: '1,200.5' }],
  [{ number: '0.125' }, { value: 0.125 }],
])('reads %j', (declared, variable) => {
  expect(parseVariable(declared)).toMatchObject(variable);
});

it.each<[Json, string]>([
  [{ date: '2026-02-30' }, 'is not a date on the calendar'],
  [{ date: '02/05/2026' }, 'Write 2026-05-02 or 2026-02-05'],
  [{ date: '25/12/26' }, 'its year has two digits'],
  [{ date: 'May 2' }, 'has no year'],
  [{ date: '' }, 'cannot be ""'],
  [{ time: '2:30' }, 'Write 02:30, or add am or pm'],
  [{ time: '25:00' }, 'is not a time of day'],
  [{ time: '13 pm' }, 'is not a time of day'],
  [{ money: '$1,200' }, 'Write 1200 or 1.2000'],
  [{ money: 'forty' }, 'is not an amount of money'],
  [{ money: '$40', currency: 'EUR' }, 'is not in the currency EUR'],
  [{ money: 40, currency: 'bucks' }, 'is not a currency'],
  [{ quantity: 5 }, 'has no unit'],
  [{ quantity: '5 kg', unit: 'g' }, 'is not in the unit g'],
  [{ quantity: 5, unit: 3 }, 'is not a unit'],
  [{ number: '1.234' }, 'is ambiguous'],
  [{ number: '007' }, 'remove the type'],
  [{ number: '12345678901234567890' }, 'would lose digits'],
  [{ number: Number.NaN }, 'cannot be NaN'],
  [{ number: true }, 'cannot be true'],
])('refuses %j', (declared, message) => {
  expect(() => parseVariable(declared)).toThrow(InputError);
  expect(() => parseVariable(declared)).toThrow(message);
});
