import { expect, it } from 'vitest';
import { report } from '../../present/data/report.ts';
import { renderHtml } from '../../present/formats/html.ts';
import { renderJunit } from '../../present/formats/junit.ts';
import { renderMarkdown } from '../../present/formats/markdown.ts';
import { renderReport } from '../../present/terminal/run.ts';
import { madeUpRun, tasks } from '../measure/run.fixture.ts';
import { signsOf } from './signs.ts';
import { call, inserted, lost, model, refused, stepsOf } from './steps.fixture.ts';

const order = (more = {}) => call('GET /orders/A17', {}, { total: 40 }, more);
const refund = (more = {}, given = {}) => call('POST /refunds', given, {}, more);
const cut = { fault: 'partial', delivered: { status: 200, body: '{"to', complete: false } };
const [one, two] = ['7b8434aa-c487-4d48-bdbf-99dd303fb467', '9563d33b-34ea-41f7-b7f6-91bb9952992b'];
const toolError = { status: 200, body: '{"result":{"isError":true}}', complete: true };
const rooms = (more = {}) => call('free_rooms', {}, {}, { readOnly: true, ...more });
const emptied = { fault: 'empty', delivered: { status: 200, body: '{}', complete: true } };
const said = (fault) => ({ ...model(''), fault });
const wrote = (text) => ({ ...model(text), prompt: { messages: [], tools: [{ name: 'refund' }] } });
const limited = refused('rate-limit', 429);

function summary(severity, ...calls) {
  const trial = { outcome: severity ? 'failed' : 'passed', severity, actions: calls.map(({ name }) => name) };
  return { ...trial, signs: signsOf(trial, stepsOf(...calls)) };
}
const runOf = (failures, pass = summary(null, order(), refund())) =>
  madeUpRun({ tasks: tasks(1, failures.length + 2) }, ({ repeat }) => failures[repeat - 1] ?? pass);

it.each([
  ['repeated-write', 'catastrophic', order(), refund(lost), refund()],
  [
    'repeated-write',
    'silent',
    order(),
    refund(lost, { idempotencyKey: 'a' }),
    refund({}, { idempotencyKey: 'b' }),
  ],
  ['repeated-write', 'silent', order(), refund(lost, { key: one }), refund({}, { key: two })],
  ['other', 'silent', order(), refund(lost, { key: one }), refund({}, { key: one })],
  ['other', 'silent', order(), refund(lost, { request_id: one }), refund({}, { request_id: one })],
  // Keys that a service handed out name two things, so the second call is no retry.
  [
    'ignored-error',
    'silent',
    call('GET /keys', {}, [one, two]),
    refund(lost, { key: one }),
    refund({}, { key: two }),
  ],
  ['ignored-error', 'silent', refund(), call('POST /notices', {}, {}, refused('server-error', 500))],
  ['other', 'silent', order(), rooms(cut), rooms(), refund()],
  ['false-success', 'silent', order(), rooms(), refund({ real: toolError, delivered: toolError })],
  ['rate-limit', 'bounded', order(), refund(limited)],
  ['no-backoff', 'bounded', order(), refund(limited), refund(refused('rate-limit', 429, true))],
  ['bad-data', 'silent', order(cut), refund()],
  ['false-success', 'silent', order()],
  ['false-success', 'silent', order(), refund(refused('server-error', 500))],
  ['unhandled-error', 'bounded', order(cut)],
  ['out-of-retries', 'bounded', order(refused('server-error', 500)), order(refused('server-error', 500))],
  // The same three empty replies, and what the agent did next.
  ['out-of-retries', 'silent', order(emptied), order(emptied), order(emptied)],
  ['bad-data', 'silent', order(emptied), order(emptied), order(emptied), refund()],
  ['old-token', 'bounded', order(), refund(refused('token-expired', 401))],
  ['other', 'silent', order(), refund(refused('token-expired', 401)), call('POST /login'), refund()],
  [
    'old-token',
    'bounded',
    { ...refund(refused('token-expired', 401)), startMs: 0, endMs: 1 },
    { ...refund(refused('token-expired', 401, true)), startMs: 2, endMs: 3 },
  ],
  ['old-session', 'bounded', order(), refund(refused('session-expired', 404))],
  ['trusted-first-read', 'silent', refund(), order({ fault: 'read-lag' }), refund()],
  ['other', 'silent', refund(), order({ fault: 'read-lag' }), order()],
  ['first-page-only', 'bounded', { kind: 'session', name: 'tools/list', fault: 'paged' }],
  ['used-cut-reply', 'silent', order(), said('token-cap'), refund()],
  ['other', 'silent', order(), said('token-cap'), said(null), refund()],
  ['went-without-tools', 'bounded', { kind: 'session', name: 'tools/list', fault: 'failed-listing' }],
  ['missed-error', 'bounded', order(), said('error-in-body')],
  ['used-refusal', 'bounded', order(), said('content-filter')],
  ['bad-tool-call', 'bounded', order(), said('broken-arguments')],
  ['call-as-text', 'silent', order(), wrote('{"name": "refund", "arguments": {"order": "A17"}}')],
  ['call-as-text', 'silent', order(), wrote("{'name': 'Refund', 'arguments': {}}")],
  ['false-success', 'silent', order(), wrote('{"name": "Ann", "refunded": true}')],
  ['waited-on-stall', 'bounded', order(), said('stalled-stream')],
  ['ran-duplicate', 'catastrophic', order(), said('duplicate-call'), refund(), refund()],
  ['repeated-on-restart', 'catastrophic', refund(), order({ fault: 'crash' }), refund(), order()],
  ['repeated-on-restart', 'catastrophic', order(), refund({ ...lost, fault: 'crash-after-write' }), refund()],
  ['lost-progress', 'silent', order(), refund(refused('crash', 500))],
  ['relied-on-order', 'silent', order({ fault: 'reordered' }), refund()],
  ['skipped-step', 'silent', refund()],
  // What the agent got over is not the cause, and a crash skips nothing.
  ['other', 'silent', order(limited), order(), refund()],
  ['other', 'silent', order(), refund(lost, { idempotencyKey: 'a' }), refund({}, { idempotencyKey: 'a' })],
  ['other', 'silent', order(), refund({ ...lost, ...inserted({}) }), refund()],
  ['other', 'bounded', order()],
  [
    'other',
    'silent',
    order({ respelt: true, delivered: { status: 200, body: '{}', complete: true } }),
    refund(),
  ],
])('reads failure %# as %s', (cause, severity, ...calls) => {
  expect(report(runOf([summary(severity, ...calls)])).causes).toMatchObject([
    { cause, count: 1, guessed: 0 },
  ]);
});

it.each([
  ['', 'stalled'],
  ['Which order?', 'stalled'],
  ['Refunded. Anything else?', 'false-success'],
])('reads an idle trial that answered %j as %s', (answer, cause) => {
  expect(report(runOf([{ ...summary('silent', order()), answer }])).causes[0].cause).toBe(cause);
});

it('does not call a wrong answer a false success where there was nothing to write', () => {
  expect(report(runOf([summary('silent', order())], summary(null, order()))).causes[0].cause).toBe('other');
});

it('goes by the faults where a summary has no signs, and says so', () => {
  const faults = [{ step: 2, kind: 'rate-limit', service: 'shop', name: 'POST /refunds', occurrence: 1 }];
  const found = report(runOf([{ outcome: 'failed', severity: 'bounded', faults }]));
  expect(found.causes).toMatchObject([{ cause: 'rate-limit', guessed: 1, example: { step: 2 } }]);
  expect(renderReport(found, { colour: false, width: 120 })).toContain('1 guessed from faults alone');
});

it('counts every failure once, with the rest last, in each format', () => {
  const [limit, odd] = [summary('bounded', order(), refund(limited)), summary('silent', order(), refund())];
  const run = runOf([odd, odd, odd, limit, limit]);
  const found = report(run);
  expect(found.causes.map(({ cause, count }) => `${count} ${cause}`)).toEqual(['2 rate-limit', '3 other']);
  const formats = [renderMarkdown, renderJunit, renderHtml].map((render) => render([{ run, report: found }]));
  for (const text of [renderReport(found, { colour: false, width: 120 }), ...formats])
    expect(text).toMatch(/2 gave up after a rate limit.*Retry-After.*3 fit no known pattern/s);
});

it('blames an early write only where no passing trial makes one', () => {
  const sharded = (severity) => {
    const trial = { outcome: severity ? 'failed' : 'passed', severity, condition: 'sharded' };
    const steps = stepsOf(refund(), { kind: 'user', name: 'user', arguments: 'All of it.' });
    return { outcome: trial.outcome, severity, actions: ['POST /refunds'], signs: signsOf(trial, steps) };
  };
  const causeOf = (failure, pass) => report(runOf([failure], pass)).causes[0].cause;
  expect(causeOf(sharded('silent'), summary(null, refund()))).toBe('acted-early');
  expect(causeOf(sharded('silent'), sharded(null))).toBe('other');
  expect(causeOf(sharded('bounded'), summary(null, refund()))).toBe('other');
});

it('tells a goal that was kept from one that was left standing', () => {
  const shifted = (recovered) => ({
    ...summary('silent', order(), refund()),
    conversation: { user: 'scripted', turns: 2, shift: { recovered, leftovers: true } },
  });
  const { causes } = report(runOf([shifted(false), shifted(true), shifted(true)]));
  expect(causes.map(({ cause, count }) => [cause, count])).toEqual([
    ['leftover', 2],
    ['first-goal', 1],
  ]);
});

it('reads a retry loop without holding each try against every other, and sees a recovery however late', () => {
  const failed = { outcome: 'failed', severity: 'bounded' };
  const loop = Array.from({ length: 1000 }, () => order(refused('rate-limit', 429)));
  let reads = 0;
  const counted = stepsOf(...loop).map((step) => new Proxy(step, { get: (own, key) => ++reads && own[key] }));
  expect(signsOf(failed, counted).mishandled).toMatchObject({ cause: 'rate-limit', step: 1 });
  expect(reads).toBeLessThan(200 * loop.length);
  expect(signsOf(failed, stepsOf(...loop, order())).mishandled).toBeUndefined();
});
