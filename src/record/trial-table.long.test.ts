import fc from 'fast-check';
import { expect, test } from 'vitest';
import { latestOf, trialTable } from './trial-table.ts';

/** The table of a run that is too large for plain objects. */
const fullTable = () => trialTable(1e9);

test('a row reads, spreads, clones and prints as the trial that it was', () => {
  const part = fc.oneof(fc.constantFrom([], {}, [[]], { a: null }, { b: null }, '[]', '{}'), fc.jsonValue());
  const trial = fc.record({ id: part, checks: part, resources: part, usage: part }, { requiredKeys: [] });
  const kept = fullTable();
  fc.assert(
    fc.property(fc.array(trial), (trials) => {
      const text = JSON.stringify(trials);
      const rows = JSON.parse(text).map(kept);
      expect(JSON.stringify(rows)).toBe(text);
      expect(rows.map((row) => ({ ...row }))).toEqual(JSON.parse(text));
      expect(structuredClone(rows)).toEqual(JSON.parse(text));
    }),
  );
});

test('values that never repeat come back the same, whether packed, listed or on disk', () => {
  const trialAt = (at: number) => ({
    id: at % 9 === 0 ? `trace-${at}` : (at * 3_999_999_979).toString(16).padStart(12, '0'),
    startedAt: [new Date(1.7e12 + at).toJSON(), `2024-01-01T00:00:00.${at}+01:00`, null][at % 3],
    answer: `é${at}\ud800`.padEnd(at % 5000 === 4999 ? 200_000 : 300, '.'),
    checks: [{ found: `${at}` }],
    resources: at % 7 === 0 ? { steps: at } : { durationMs: at / 10, steps: at % 2 ? null : at },
    ...(at % 1000 === 999 && { idle: 'passed' }),
  });
  const kept = fullTable();
  const rows = Array.from({ length: 30_000 }, (_, at) => kept(trialAt(at)));
  expect(rows.filter((row, at) => JSON.stringify(row) !== JSON.stringify(trialAt(at)))).toEqual([]);
});

test('equal parts become one, even with another between them', () => {
  const [first, , third] = [['a'], ['b'], ['a']].map((actions) => ({ actions })).map(fullTable());
  expect(third.actions).toBe(first.actions);
});

test('the last attempt at a trial takes the place of its first', () => {
  // The first two of these have the same hash.
  const ids = fc.array(fc.constantFrom('costarring', 'liquid', 'a', 'b', 'c'));
  fc.assert(
    fc.property(ids, (list) => {
      const trials = list.map((id, attempt) => ({ id, attempt }));
      expect(latestOf(trials)).toEqual([...new Map(trials.map((trial) => [trial.id, trial])).values()]);
    }),
  );
});
