import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { refusal, saved } from './saved.fixture.ts';
import { readTaskFile } from './task-file.ts';

const read = (name, text, wanted = ['order_ref']) => readTaskFile(saved(name, text), { types: {}, wanted });
const tasks = async (...args) => (await read(...args)).map(({ task }) => task);

const header = 'id,input,tags,order_ref\n';
const [first, second] = ['007,"Hi, you",a|b,0042\n', 'b,Bye,,B9\n'];
const clean = [
  { id: '007', input: 'Hi, you', tags: ['a', 'b'], vars: { order_ref: '0042' } },
  { id: 'b', input: 'Bye', vars: { order_ref: 'B9' } },
];
const lines = clean.map((task) => JSON.stringify(task));

test.each([
  ['plain', 't.CSV', header + first + second],
  ['semicolons', 't.csv', 'id;input;tags;order_ref\n007;Hi, you;"a;b";0042\nb;Bye;;B9'],
  ['a sep line', 't.csv', 'sep=~\nid~input~tags~order_ref\n007~Hi, you~a, b~0042\nb~Bye~~B9'],
  ['tabs', 't.tsv', 'id\tinput\ttags\torder_ref\n007\tHi, you\ta,b\t0042\nb\tBye\t\tB9'],
  ['commas in a .tsv', 't.tsv', header + first + second],
  ['a title', 't.csv', `Refunds,,,\nExported:,May,,\nInput,,,\n\n${header}${first}${second}`],
  ['blank rows', 't.csv', `${header}\n${first},,,\n \n${second},,,\n`],
  ['empty columns', 't.csv', (header + first + second).replaceAll('\n', ',,\n')],
  ['a trailing delimiter', 't.csv', header + (first + second).replaceAll('\n', ',\n')],
  ['a repeated header', 't.csv', `${header}${first}\uFEFF${header.toUpperCase()}${second}`],
  ['loose headers', 't.csv', ` ID ,Input,TAGS,Order Ref\n${first}${second}`],
  ['padding', 't.csv', `${header}007 , "Hi, you" , a|b, 0042\n${second}`],
  ['row numbers', 't.csv', `,${header}0,${first}1,${second}`],
  [
    'YAML',
    't.yml',
    '- { ID: 007, input: "Hi, you", tags: a;b, Order Ref: 0042 }\n- { id: b, input: Bye, tags: null, order_ref: B9 }',
  ],
  ['JSON', 't.json', JSON.stringify({ name: 'refunds', tasks: clean })],
  ['JSON Lines', 't.ndjson', `// note\n${lines.join(',\n\n')}\n`],
  ['indented JSON Lines', 't.jsonl', clean.map((task) => JSON.stringify(task, null, 2)).join('\n')],
  ['a list in a .jsonl', 't.jsonl', JSON.stringify(clean)],
])('reads %s the same', async (_, name, text) => {
  expect(await tasks(name, text)).toEqual(clean);
});

describe('tables', () => {
  test.each([
    [`${header}${first}b,Hi, you,,B9`, /^t.csv:3: this row has 5 cells, but the header on line 1 has 4/],
    ['id,input,tags\na,Hi,x\nb,Hi, you,', /^t.csv:3: this row has 4 cells/],
    [`${header}b,Bye\n${first}`, /^t.csv:2: this row has 2 cells/],
    ['input\nHi, you\nBye, you', /^t.csv:2: this row has 2 cells/],
    ['id,input,\na,Hi, you', /^t.csv:2: "you" is in column 3, which has no header/],
    ['id,Input,input\na,b,c', /^t.csv:1: columns 2 and 3 are both named "input"/],
    ['id,input,Expect\na,b,c', /^t.csv:1: the column "Expect" would be ignored/],
    [first + second, /^t.csv:1: no row names a column id, input or order_ref/],
    [first + header + second, /^t.csv:1: .*above the header on line 2/],
    [second + header + first, /^t.csv:1: .*above the header on line 2/],
    [`id,input\na,Hi\n${header}${first}`, /^t.csv:1: this row is a header too/],
    [`input\nHi\n${header}${first}`, /^t.csv:1: this row is a header too/],
    ['id,input\na,Hi\ninput,id\nBye,b', /^t.csv:3: this row is a header too/],
    [header, /^t.csv: the file has no tasks/],
    [`${header}${first}Total,,,12`, /^t.csv:3: .*totals row/],
    [`${header}${first},,,12`, /^t.csv:3: .*totals row/],
    [`${header}${first}Confidential,,,`, /^t.csv:3: .*a note/],
    ['input,tags\nHi,a\n\nConfidential,', /^t.csv:4: .*a note/],
    [`${header}${first}b,"Bye,,B9\nc,d,e,f`, /^t.csv:3: a quote opens a cell/],
    [`${header}b,"Bye,,B9\n${first}`, /^t.csv:2: a quote opens a cell/],
    ['id\tinput\na\t"Hi\nb\tBye', /^t.csv:2: a quote opens a cell/],
    ['id\tinput\na\t"Hi\nb\ta nail of 5"', /^t.csv:2: a quote opens a cell/],
    ['id,input\n1.23457E+11,a', /^t.csv:2: .*spreadsheet has rounded/],
  ])('refuses %j', async (text, message) => {
    expect(await refusal(read('t.csv', text))).toMatch(message);
  });

  test.each([
    ['t.csv', 'id,input\na,a 5" nail\nb,"Dune" is late', ['a 5" nail', '"Dune" is late']],
    ['t.csv', 'id,input\na,"a" or "b" \nb,"""b"" "\nc,"5"" nail"  ', ['"a" or "b"', '"b"', '5" nail']],
    ['t.csv', 'id,input\na,"""Hi""\nyou"', ['"Hi"\nyou']],
    ['t.csv', 'id;input;Note, short, or long\na;Hi, you;x', ['Hi, you']],
    ['t.csv', 'input\nHi\n\x1A', ['Hi']],
    ['t.tsv', 'id\tinput\na\t"Hi\n""you"""', ['Hi\n"you"']],
    ['t.csv', 'input,tags\nTotal my bill,a\nBye,', ['Total my bill', 'Bye']],
    ['t.csv', 'id,input\na,Hi\ntotal,Add it up', ['Hi', 'Add it up']],
  ])('keeps every task in %s %j', async (name, text, inputs) => {
    expect((await tasks(name, text)).map(({ input }) => input)).toEqual(inputs);
  });

  test('a column is a variable when the spec or a row uses it', async () => {
    expect(await tasks('t.csv', 'input,Expect,City\nGo to {{city}},ok,Oslo', ['expect'])).toEqual([
      { input: 'Go to {{city}}', vars: { expect: 'ok', city: 'Oslo' } },
    ]);
  });

  test('places count the lines inside cells', async () => {
    const [one, two] = await read('t.csv', 'Title\r\ninput,x\r\n"a\r\nb",1\r\n\r\nc,2');
    expect(
      [
        one.placeOf(['input']),
        one.placeOf(['vars', 'x']),
        two.placeOf([]),
        two.placeOf(['vars', 'x'], 'key'),
      ].map(({ line }) => line),
    ).toEqual([3, 4, 6, 2]);
  });

  test('quoted cells come back as they were', async () => {
    const cell = fc.string({ unit: fc.constantFrom(...'ab ,;"\n|é') }).map((text) => `x${text}x`);
    const rows = fc.array(fc.tuple(cell, cell), { minLength: 1 });
    const roundTrip = fc.asyncProperty(rows, fc.constantFrom(',', ';', '\t'), async (cells, delimiter) => {
      const text = [['input', 'note'], ...cells].map((row) =>
        row.map((value) => `"${value.replaceAll('"', '""')}"`).join(delimiter),
      );
      expect(await tasks('t.csv', text.join('\r\n'))).toEqual(
        cells.map(([input, note]) => ({ input, vars: { note } })),
      );
    });
    await fc.assert(roundTrip, { seed: 1 });
  });
});

describe('records', () => {
  test('"user" is a task key or a variable, by its shape', async () => {
    const user = { facts: { order: 'A17' } };
    const text = JSON.stringify([
      { input: 'a', user },
      { input: '{{user}}', user: { name: 'Kim' } },
    ]);
    expect(await tasks('t.json', text, ['user'])).toEqual([
      { input: 'a', user },
      { input: '{{user}}', vars: { user: { name: 'Kim' } } },
    ]);
  });

  test('task keys pass through, and other keys are variables with their types', async () => {
    const task = { input: 'a', expect: [{ answer: true }], turns: ['b'], vars: { x: 1 } };
    const text = JSON.stringify({ ...task, id: 7, items: [1], expected: 'c', pin: 1234, cars: [] });
    expect(await tasks('t.jsonl', text, ['pin', 'cars'])).toEqual([
      { ...task, id: '7', vars: { x: 1, items: [1], expected: 'c', pin: 1234, cars: [] } },
    ]);
  });

  test('places lead back to the keys as written', async () => {
    const [, row] = await read('t.jsonl', '{"id": "a"}\n\n{"Order Ref": 1, "expect": [{"sql": 2}]}');
    expect(row.placeOf(['vars', 'order_ref'])).toMatchObject({ line: 3, column: 15 });
    expect(row.placeOf(['expect', 0, 'sql'], 'key')).toMatchObject({ line: 3, column: 30 });
  });

  test.each([
    ['t.yaml', '- input: a\n  expcet: [1]', /^t.yaml:2:3: unknown key "expcet".*Did you mean "expect"/],
    ['t.yaml', '- input: a\n  nevre: [1]', /Did you mean "never"/],
    ['t.yaml', '- input: a\n  fixture: { db: b }', /Did you mean "fixtures"/],
    ['t.yaml', '- input: a\n  assert: [1]', /Did you mean "expect"/],
    ['t.yaml', 'tasks: [{ input: a }]\nnever: [1]', /^t.yaml:2:1: "never" beside the list/],
    ['t.yaml', '- x: 1\n  vars: { x: 2 }', /duplicate key "x"/],
    ['t.yaml', '- hello', /^t.yaml:1:3: a task must be a map/],
    ['t.json', '{"rows": []}', /expected a list of tasks/],
    ['t.json', '[]', /has no tasks/],
    ['t.jsonl', '{"id": "a"}\n{"id": "b"\n{"id": "c"}', /^t.jsonl:2:11: .*never closed/],
    ['t.txt', 'a', /cannot tell the format/],
    ['t.xlsx', 'PK\x03\x04', /Excel workbook/],
  ])('refuses %s %j', async (name, text, message) => {
    expect(await refusal(read(name, text))).toMatch(message);
  });
});
