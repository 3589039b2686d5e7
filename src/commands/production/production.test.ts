import { describe, expect, test } from 'vitest';
import { DesignBuilder } from '../../ingest/importers/design-builder.ts';
import { summaryOf } from '../../ingest/importers/summary.ts';
import { production, productionExitCode } from './production.ts';
import { renderProduction } from './production-text.ts';

function runOf(id, results) {
  const roster = new DesignBuilder();
  const trials = results.map((result) =>
    summaryOf({ file: id, ...result }, roster.enter({ file: id, ...result })),
  );
  return { location: id, header: { id, design: roster.design(), notes: [] }, trials };
}

const many = (length, make) => Array.from({ length }, (_, i) => make(i));
const outcome = (passed) => (passed ? 'passed' : 'failed');
const tracesOf = (results) =>
  runOf(
    'live',
    results.map((result, i) => ({
      task: `${i}`,
      startedAt: new Date(Date.UTC(2026, 4, 4, 0, i)).toISOString(),
      ...result,
    })),
  );

describe('the pass rate', () => {
  const suite = runOf(
    'suite',
    many(200, (i) => ({ task: 't', outcome: outcome(i % 10 > 0) })),
  );

  test('raises no alarm while it holds', () => {
    const result = production(tracesOf(many(600, (i) => ({ outcome: outcome(i % 10 > 0) }))), suite);
    expect(result).toMatchObject({ alarm: { raised: false }, suite: { passRate: { value: 0.9 } } });
    expect(result.periods.map(({ passRate }) => passRate.value)).toEqual(many(10, () => 0.9));
    expect(productionExitCode(result)).toBe(0);
  });

  test('does not deny a drop that too few traces cannot prove', () => {
    const result = production(tracesOf([{ outcome: 'passed' }, { outcome: 'failed' }]), suite);
    expect(renderProduction(result, { colour: false, width: 200 })).toMatch(
      /^NO ALARM +The rate so far is below .* with 2 graded traces that\s+may be chance/,
    );
  });

  test('raises it at a drop, until it is started afresh', () => {
    const live = tracesOf(many(600, (i) => ({ outcome: outcome(i < 300 || i >= 400 || i % 2) })));
    const result = production(live, suite);
    expect(result.alarm.drop.beganAt).toBe('2026-05-04T05:00:00.000Z');
    expect(productionExitCode(result)).toBe(1);
    expect(renderProduction(result, { colour: false, width: 100 })).toMatch(/^ALARM .*2026-05-04 05:00/);
    expect(production(live, suite, { since: '2026-05-04 07:00' })).toMatchObject({
      alarm: { raised: false },
      traces: { passed: 180 },
    });
  });

  test('is held to the suite by the checks that both have', () => {
    const checks = (said, stored) => [
      { name: 'said', outcome: outcome(said) },
      ...(stored === undefined ? [] : [{ name: 'stored', outcome: outcome(stored) }]),
    ];
    const strict = runOf(
      'suite',
      many(200, (i) => ({ task: 't', answer: 'a', outcome: outcome(i % 2), checks: checks(true, i % 2) })),
    );
    const result = production(
      tracesOf(many(200, (i) => ({ outcome: outcome(i % 4), checks: checks(i % 4) }))),
      strict,
    );
    expect(result).toMatchObject({
      suite: { passRate: { value: 0.5 }, heldTo: { value: 1 } },
      alarm: { raised: true },
    });
  });

  test('is unknown, and not fine, with no graded trace', () => {
    const result = production(tracesOf([{}, {}]), suite);
    expect(result).toMatchObject({
      alarm: null,
      traces: { unscored: 2, passRate: null },
      staleness: { tools: null, inputs: null },
    });
    expect(productionExitCode(result)).toBe(3);
  });
});

test('finds what production does and no task covers, and the reverse', () => {
  const suite = runOf(
    'suite',
    [
      {
        task: 'refund',
        input: 'Please refund order A17, bought on 2 May.',
        actions: ['GET /orders/A17', 'refund', 'respond'],
      },
      { task: 'track', input: 'Where is my order B4? Track the parcel.', actions: ['track'] },
      { task: 'fax', input: 'Fax me the invoice for order C9.', actions: ['fax'] },
    ].map((result) => ({ ...result, outcome: 'passed' })),
  );
  const { staleness } = production(
    tracesOf([
      ...many(30, (i) => ({
        input: `Hi, I'd like a refund for order Z${i}`,
        actions: ['GET /orders/Z1', 'refund', 'refund'],
      })),
      ...many(4, (i) => ({ input: `Refund order Y${i} now`, actions: ['refund'] })),
      ...many(10, (i) => ({ input: `track order ${i}`, actions: ['track', 'respond'] })),
      ...many(8, (i) => ({
        input: i % 2 ? `Change the delivery address on order ${i}` : 'changing my delivery address',
        actions: ['set_address'],
        outcome: outcome(i),
      })),
    ]),
    suite,
  );
  expect(staleness).toMatchObject({
    uncovered: 12,
    tools: [{ name: 'set_address', traces: 8, failed: 1 }],
    sequences: [{ calls: ['refund'], traces: 4 }],
    inputs: [{ traces: 8, words: expect.arrayContaining(['delivery', 'address']) }],
    tasks: [{ id: 'fax', unlikeInput: true, unusedTools: ['fax'] }],
  });
});
