import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseVariable } from '../../agents/rewording/variables.ts';
import { refusal, saved } from './saved.fixture.ts';
import { readTaskFile } from './task-file.ts';

async function column(type, cells, delimiter = ',') {
  const text = [`id${delimiter}V`, ...cells.map((cell, row) => `t${row}${delimiter}"${cell}"`)].join('\n');
  const rows = await readTaskFile(saved('t.csv', text), { types: { v: type }, wanted: [] });
  return rows.map(({ task }) => task.vars.v);
}

test.each([
  ['number', ['1.234', '7', '-0.5', '1e-3'], ',', [1.234, 7, -0.5, 0.001]],
  ['number', ['1,234', '2.5', '12,34,567'], ',', [1234, 2.5, 1234567]],
  ['number', ['1.234', '2,5', '1\u202F000,25'], ';', [1234, 2.5, 1000.25]],
  ['number', ['1,234', '0,125'], ';', [1.234, 0.125]],
  ['number', ['(12.50)', '−3', "1'000", '１２'], ';', [-12.5, -3, 1000, 12]],
  ['date', ['01/02/2024', '13/02/2024'], ',', ['2024-02-01', '2024-02-13']],
  ['date', ['1/2/2024 0:00', '2/13/2024'], ',', ['2024-01-02', '2024-02-13']],
  ['date', ['01.02.2024', '23.3.2024', '2024/2/29'], ';', ['2024-02-01', '2024-03-23', '2024-02-29']],
  [
    'date',
    ['2-May-2026', 'Saturday, May 2nd, 2026', '2026-05-02T00:00:00Z'],
    ',',
    Array(3).fill('2026-05-02'),
  ],
  [
    'time',
    ['9:05', '14:30:00', '12 am', '12:15 PM', '1:02:03 p.m.'],
    ',',
    ['09:05', '14:30', '00:00', '12:15', '13:02:03'],
  ],
])('reads a %s column %j', async (type, cells, delimiter, values) => {
  expect(await column(type, cells, delimiter)).toEqual(values.map((value) => ({ [type]: value })));
});

test('keeps currencies and units', async () => {
  expect(await column('money', ['12.5', '-$1,200.50', '3 EUR', '€ 4'])).toEqual([
    { money: 12.5 },
    { money: -1200.5, currency: '$' },
    { money: 3, currency: 'EUR' },
    { money: 4, currency: '€' },
  ]);
  expect(await column('quantity', ['5 kg', '2,5m²'], ';')).toEqual([
    { quantity: 5, unit: 'kg' },
    { quantity: 2.5, unit: 'm²' },
  ]);
});

test.each([
  [
    'number',
    ['7', '1.234'],
    ';',
    /^t.csv:3: "1.234" in the column "v" could be 1234 or 1.234.*Write 1234, or add a fourth decimal: 1,2340/,
  ],
  ['number', ['1,234'], ',', /could be 1234 or 1.234/],
  ['number', ['1.5', '2,5'], ';', /^t.csv:3: .*decimal comma, but "1.5" on line 2 has a decimal point/],
  ['number', ['1,23,4'], ',', /is not a number/],
  ['number', ['15%'], ',', /is not a number/],
  ['number', ['9007199254740993'], ',', /would lose digits/],
  ['number', ['007'], ',', /would lose digits/],
  ['date', ['01.02.2024'], ';', /day or the month first/],
  ['date', ['May 2'], ',', /has no year/],
  ['time', ['2:30', '11:00'], ',', /before or after noon/],
  ['number', ['', '1'], ',', /^t.csv:2: "v" is empty/],
  ['money', ['5k'], ',', /is not an amount of money/],
  ['money', ['5-10'], ',', /is not an amount of money/],
  ['quantity', ['5'], ',', /a number and its unit/],
  ['quantity', ['5 ft 3 in'], ',', /is not a quantity/],
  ['date', ['01/02/2024'], ',', /^t.csv:2: "01\/02\/2024" .*day or the month first.*YYYY-MM-DD/],
  ['date', ['13/02/2024', '02/13/2024'], ',', /^t.csv:3: .*on line 2 has the day first/],
  ['date', ['2023-02-29'], ',', /not a day in the calendar/],
  ['date', ['13/02/24'], ',', /two-digit year/],
  ['date', ['46144'], ',', /day number/],
  ['date', ['2026-05-02 09:30'], ',', /time of day/],
  ['time', ['24:10'], ',', /not a time of day/],
  ['time', ['9'], ',', /not a time of day/],
])('refuses a %s column %j', async (type, cells, delimiter, message) => {
  expect(await refusal(column(type, cells, delimiter))).toMatch(message);
});

test('each type comes out in a form that a task may declare', async () => {
  const cells = { date: '2 May 2026', time: '2pm', number: '1,5', money: '1,5 €', quantity: '1,5 kg' };
  const values = [];
  for (const [type, cell] of Object.entries(cells)) values.push(...(await column(type, [cell])));
  expect(values.map(parseVariable).map(({ type, value }) => [type, value])).toEqual([
    ['date', '2026-05-02'],
    ['time', '14:00'],
    ['number', 1.5],
    ['money', 1.5],
    ['quantity', 1.5],
  ]);
});

test('a type needs its column', async () => {
  const reading = readTaskFile(saved('t.csv', 'id,amount\na,1'), { types: { amont: 'number' }, wanted: [] });
  expect(await refusal(reading)).toMatch(/"types" names the column "amont".*Did you mean "amount"/);
});

test('types apply to JSON numbers and text, and leave declared values alone', async () => {
  const file = saved(
    't.json',
    '[{"v": 1.234}, {"v": "2,5"}, {"vars": {"v": {"money": 3, "currency": "EUR"}}}]',
  );
  const rows = await readTaskFile(file, { types: { v: 'money' }, wanted: [] });
  expect(rows.map(({ task }) => task.vars.v)).toEqual([
    { money: 1.234 },
    { money: 2.5 },
    { money: 3, currency: 'EUR' },
  ]);
});

test('numbers written for any locale read back the same, or are called ambiguous', async () => {
  const locales = fc.constantFrom('en-US', 'de-DE', 'fr-FR', 'de-CH', 'en-IN', 'sv-SE');
  const numbers = fc.array(
    fc.integer().map((thousandths) => thousandths / 1000),
    { minLength: 1, maxLength: 4 },
  );
  const roundTrip = fc.asyncProperty(locales, numbers, async (locale, values) => {
    const cells = values.map((value) => value.toLocaleString(locale));
    const message = await refusal(column('number', cells, ';'));
    if (message.includes('could be')) expect(cells.join(' ')).toMatch(/^(\s?[-−]?\d{1,3}([.,]\d{3})?)+$/);
    else expect(message).toBe(`read as ${JSON.stringify(values.map((number) => ({ number })))}`);
  });
  await fc.assert(roundTrip, { seed: 1, numRuns: 200 });
});
