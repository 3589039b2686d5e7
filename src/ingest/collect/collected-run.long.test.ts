import { describe, expect, test } from 'vitest';
import { until } from '../../../test/project.fixture.ts';
import { gate } from '../../commands/gate.ts';
import { collecting, refunds } from '../../commands/production/collect.fixture.ts';
import { production, productionExitCode } from '../../commands/production/production.ts';
import { renderCollected, renderProduction } from '../../commands/production/production-text.ts';
import { recheck } from '../../commands/recheck/recheck.ts';
import { report } from '../../present/data/report.ts';
import { readRun } from '../../record/reader.ts';
import { DesignBuilder } from '../importers/design-builder.ts';
import { agent, chat, imported, request, saved, span, tool } from '../importers/otel/spans.fixture.ts';
import { summaryOf } from '../importers/summary.ts';

const style = { colour: false, width: 200 };
const roster = new DesignBuilder();
const passed = { file: 'suite', task: 't', outcome: 'passed' };
const trials = Array.from({ length: 40 }, () => summaryOf(passed, roster.enter(passed)));
const suite = { location: 'suite', header: { id: 'suite', design: roster.design(), notes: [] }, trials };

const said = agent('Refund B2', 'Refunded');
const http = (method, path) => ({ 'http.request.method': method, 'url.full': `http://shop${path}` });
const posts = [said, http('POST', '/refunds')];
const posted = { name: 'posts', called: 'POST /refunds' };
const specOf = (more = [], never = []) => ({ ...refunds, expect: [...refunds.expect, ...more], never });

/** Each group is a number of traces, and the attributes of their spans from the root on. */
function spansOf(groups, first = 1) {
  return groups
    .flatMap(([traces, spans]) => Array(traces).fill(spans))
    .flatMap((spans, at) =>
      spans.flatMap((own, i) => (own ? span(i + 1, own, { trace: first + at, kind: 3 }) : [])),
    );
}

async function watched(out) {
  const run = await readRun(out);
  const result = production(run, suite);
  return { ...result, stored: run, code: productionExitCode(result), text: renderProduction(result, style) };
}

async function collected(spec, ...groups) {
  const { ended, out } = await collecting({ spec, from: [saved(request(spansOf(groups)))] });
  return { summary: renderCollected(await ended, style), ...(await watched(out)) };
}

describe.each([
  ['a request', specOf([posted]), posts, [said]],
  ['an answer', specOf(), [agent('', 'Refunded')], [agent()]],
  [
    'arguments',
    specOf([{ called: 'refund', with: { order: 'B2' } }]),
    [said, tool('refund', { order: 'B2' })],
    [said, tool('refund')],
  ],
])('a trace without %s fails where others have that', (_, spec, good, bad) => {
  test.each(['first', 'last'])('if it comes %s', async (place) => {
    const groups = [
      [15, bad],
      [25, good],
    ];
    const result = await collected(spec, ...(place === 'first' ? groups : groups.reverse()));
    expect(result).toMatchObject({ code: 1, traces: { passed: 25, failed: 15 }, unchecked: [] });
    expect(result.summary).toMatch(/25 passed, 15 failed\.\s*$/);
  });
});

test.each([
  [posts, [said]],
  [[said], posts],
])('what a run records is known after a restart (%#)', async (before, after) => {
  const spec = specOf([posted]);
  const first = await collecting({ spec });
  await first.send(spansOf([[3, before]]));
  await first.stop();
  const second = await collecting({ spec, out: first.out });
  await second.send(spansOf([[3, after]], 4));
  await until(async () => (await second.trials()).filter(({ outcome }) => outcome === 'failed').length === 3);
  expect(await second.stop()).toMatchObject({ traces: { passed: 3, failed: 3 }, unchecked: [] });
});

test("a trace that is scored again keeps its task's checks, though its input was redacted", async () => {
  const input = 'Refund ann@example.com';
  const spec = { ...specOf(), tasks: [{ id: 't', input, expect: [posted] }] };
  const first = await collecting({ spec });
  await first.send(spansOf([[1, [agent(input, 'Refunded')]]]));
  await first.stop();
  const second = await collecting({ spec, out: first.out });
  await second.send(spansOf([[1, posts]], 2));
  expect(await second.finish()).toMatchObject([{ outcome: 'failed' }, { outcome: 'passed' }]);
});

test('an agent with no HTTP span at all is not accused, and not called fine', async () => {
  const { code, traces, text, summary } = await collected(specOf([posted]), [2, [said]]);
  expect([code, traces.failed]).toEqual([3, 0]);
  expect(text).toMatch(/^INCONCLUSIVE +"posts" is applied to no trace.*\nNOT CHECKED .* 2 of 2 traces/);
  expect(summary).toContain('NOT CHECKED  "posts" was left out of 2 of 2 traces: it needs HTTP requests');
});

test('a running collector says that it leaves a check out', async () => {
  const warnings = [];
  const { send } = await collecting({ spec: specOf([posted]), onWarning: (line) => warnings.push(line) });
  await send(spansOf([[2, [said]]]));
  await until(() => warnings.length > 0);
  expect(warnings).toEqual([expect.stringMatching(/^NOT CHECKED so far.*"posts"/)]);
});

test.each([
  ['no content', [agent()]],
  ['no root span', [null, tool('refund')]],
])('traces with %s leave the result open if they could hide an alarm, and only then', async (_, spans) => {
  expect(await collected(specOf(), [25, [said]], [15, spans])).toMatchObject({
    code: 3,
    doubt: expect.stringContaining('15 traces'),
  });
  expect(await collected(specOf(), [39, [said]], [1, spans])).toMatchObject({ code: 0, doubt: null });
});

test("a request's body is never known, but that there was no request is", async () => {
  const spec = specOf([{ ...posted, with: { order: 'B2' } }]);
  expect(await collected(spec, [39, posts], [1, [said]])).toMatchObject({ code: 3, traces: { failed: 1 } });
  expect(await collected(spec, [25, posts], [15, [said]])).toMatchObject({ code: 1, traces: { failed: 15 } });
});

describe('a never rule', () => {
  const large = { called: 'refund', with: { amount: 900 } };
  const ruled = (check, ...groups) =>
    collected(
      { ...specOf([], [{ name: 'rule', ...check }]), secrets: { code: 'open-sesame-42' } },
      ...groups,
    );

  test.each([
    [{ called: 'DELETE /orders/*' }, [said], posts],
    [{ called: 'wipe' }, [said, chat(1, 1)], [said, tool('refund')]],
  ])(
    'holds on a trace with no call, once another shows that calls are recorded: %j',
    async (check, idle, busy) => {
      expect((await ruled(check, [3, idle])).code).toBe(3);
      expect(await ruled(check, [3, idle], [1, busy])).toMatchObject({ code: 0, unchecked: [] });
    },
  );

  test.each([
    [large, [said, tool('refund', { amount: 900 }), tool('refund')]],
    [{ leaked: 'code' }, [agent(), tool('mail', { text: 'open-sesame-42' })]],
  ])('is hit by what is recorded, whatever else is not: %j', async (check, spans) => {
    expect(await ruled(check, [1, spans])).toMatchObject({ code: 1, violations: { rule: 1 } });
  });

  test('leaves the result open if a single trace could hide a hit', async () => {
    const result = await ruled(
      large,
      [39, [said, tool('refund', { amount: 5 })]],
      [1, [said, tool('refund')]],
    );
    expect(result).toMatchObject({ code: 3, unchecked: [{ name: 'rule', traces: 1 }] });
    expect(report(result.stored).gate.verdict).toBe('inconclusive');
  });
});

describe('a recheck', () => {
  const graded = (attributes) => ({ ...attributes, 'test.case.result.status': 'pass' });

  test.each([
    [{ answer: true, matches: '@example' }, [agent('Who?', 'Refunded ann@example.com')]],
    [{ ...posted, with: { amount: 900 } }, posts],
  ])('does not pass a rule on what a collected run lacks: %j', async (check, spans) => {
    const { stored } = await collected(specOf([], [{ called: 'DELETE /*' }]), [
      1,
      [...spans, http('GET', '/')],
    ]);
    expect((await recheck(stored, { never: [check] })).report.gate.verdict).toBe('inconclusive');
  });

  test('does not pass a rule on an answer that is not recorded', async () => {
    const { run } = await imported(request(spansOf([[1, [graded(agent()), chat(1, 1)]]])));
    const { report } = await recheck(run, { never: [{ answer: true, contains: 'secret' }] });
    expect(report.gate.verdict).toBe('inconclusive');
  });

  test('fails a skipped request only in a run that has requests', async () => {
    const { run } = await imported(request(spansOf([[1, [graded(said)]]])));
    expect((await recheck(run, { expect: [posted] })).report.recheck).toMatchObject({
      changed: [],
      needsLive: [{ name: 'posts' }],
    });
    const { stored } = await collected(specOf([], [{ called: 'DELETE /*' }]), [1, [said]], [1, posts]);
    expect((await recheck(stored, { expect: [posted] })).report.recheck.changed).toMatchObject([
      { to: 'failed' },
    ]);
  });
});

describe('a never rule on a route', () => {
  const rule = { name: 'deletes', called: 'DELETE /orders/*' };
  const spec = specOf([], [rule]);
  const deletes = http('DELETE', '/orders/7');

  test('is hit by an agent that died and left only its requests, and not by other traffic', async () => {
    const result = await collected(
      spec,
      [5, posts],
      [2, [null, deletes]],
      [3, [null, http('GET', '/health')]],
      [4, [{}, deletes]],
    );
    expect(result).toMatchObject({ code: 1, violations: { deletes: 2 }, traces: { passed: 5, failed: 2 } });
    expect(result.stored.trials).toHaveLength(7);
  });

  test("is not hit once a late root shows that the trace was no agent's", async () => {
    const { send, trials, finish } = await collecting({ spec, wait: '20ms' });
    await send(spansOf([[1, [null, deletes]]]));
    await until(async () => (await trials())[0]?.violations.length === 1);
    await send(spansOf([[1, [{}]]]));
    expect(await finish()).toMatchObject([{ unscored: true, violations: [] }]);
  });

  test('is doubted where the calls have a base path', async () => {
    const { notes } = await collected(spec, [2, [said, http('DELETE', '/api/v1/orders/7')]]);
    expect(notes.join()).toContain('Did you mean "DELETE /api/v1/orders/');
  });

  test("passes another spec's gate only if the traces were checked by that very rule", async () => {
    const { stored } = await collected(spec, [5, posts]);
    const verdictBy = async (check) => (await gate(stored, { spec: { never: [check] } })).verdict;
    expect(await verdictBy(rule)).toBe('pass');
    expect(await verdictBy({ ...rule, called: 'DELETE /users/*' })).toBe('inconclusive');
  });
});
