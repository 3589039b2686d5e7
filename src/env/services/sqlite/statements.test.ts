import fc from 'fast-check';
import { expect, test } from 'vitest';
import { bindStatements, splitStatements } from './statements.ts';

const scope = { values: { name: "O'Neil; --", n: '40', id: '007' }, references: {} };

test('a semicolon ends a statement only outside strings, comments and triggers', () => {
  const script = "-- a; b\nselect ';' /* ; */;\ncreate trigger t after insert on a begin select 1; end;;";
  expect(splitStatements(script)).toEqual([
    { sql: "select ';'  ", offset: 8 },
    { sql: 'create trigger t after insert on a begin select 1; end', offset: 28 },
  ]);
});

test('variables are bound, bare or inside a string', () => {
  expect(bindStatements("select {{name}}, 'it''s %{{name}}%', 'plain'", scope)).toEqual([
    { sql: "select ?, ?, 'plain'", parameters: ["O'Neil; --", "it's %O'Neil; --%"] },
  ]);
});

test('only a bare variable that spells a number can be bound as one', () => {
  expect(bindStatements("select {{n}}, '{{n}}', {{id}}", scope, true)[0].parameters).toEqual([
    40,
    '40',
    '007',
  ]);
});

test('no text inside quotes or a comment ends a statement', () => {
  const inner = fc.string({ unit: fc.constantFrom(';', "'", '"', '--', '/*', '\n', ' ', 'end') });
  const quoted = fc.tuple(fc.constantFrom("'", '"'), inner).map(([q, s]) => q + s.replaceAll(q, q + q) + q);
  fc.assert(
    fc.property(fc.array(quoted), inner, (values, remark) => {
      const script = values.map((value) => `/* ${remark.replaceAll('*', '')} */ select ${value}`).join(';');
      expect(splitStatements(script).map(({ sql }) => sql)).toEqual(values.map((value) => `select ${value}`));
    }),
  );
});
