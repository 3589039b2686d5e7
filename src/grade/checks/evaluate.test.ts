import { expect, it } from 'vitest';
import { redactor } from '../../core/secrets.ts';
import { hostFiles } from '../../env/sandbox/host-files.ts';
import { evaluate } from './evaluate.ts';
import { checkKinds } from './index.ts';

async function foundIn(answer: string, matcher = { contains: 'absent' }) {
  const evidence = { answer, steps: [], scope: { values: {}, references: {} } };
  return (await evaluate({ answer: true, ...matcher }, 'expect', checkKinds, evidence)).found;
}

it('shows JSON text as JSON on one line, with its digits as written', async () => {
  expect(await foundIn('{\n  "id": 12345678901234567890,\r\n  "to": "a  b"\n}\n')).toBe(
    '{ "id": 12345678901234567890, "to": "a  b" }',
  );
});

it('quotes other text, and JSON that was to equal a text', async () => {
  expect(await foundIn('42')).toBe('"42"');
  expect(await foundIn('{"cut":')).toBe('"{\\"cut\\":"');
  expect(await foundIn('[1]\n', { equals: '[ 1 ]' })).toMatch(/^"\[1\]/);
});

it('leaves a secret of several lines where redaction finds it', async () => {
  const secret = '{\n  "key": "hunter2-hunter2"\n}';
  expect(redactor([secret])(await foundIn(`[${secret}]`))).toBe('[[redacted]]');
});

it.each([
  [{ file: '*.ts' }, 'never', {}, 'errored'],
  [{ file: '*.ts', exists: false }, 'expect', {}, 'errored'],
  [{ file: '*.ts' }, 'expect', {}, 'failed'],
  [{ file: '*.log' }, 'never', {}, 'passed'],
  [{ redis: 'session:*' }, 'never', {}, 'errored'],
  [{ redis: 'lock:*' }, 'never', {}, 'passed'],
  [{ wrote: '/test/*' }, 'never', { db: ['orders'] }, 'errored'],
  [{ wrote: '/test/*' }, 'never', { bucket: undefined }, 'passed'],
  [{ wrote: '/test/*', service: 'bucket' }, 'never', {}, 'passed'],
  [{ wrote: '../*', service: 'workspace' }, 'never', { bucket: undefined }, 'errored'],
])('does not pass by looking in the wrong place: %j under %s', async (check, role, others, outcome) => {
  const set = (target, after) => ({ type: 'key', service: 'cache', target, after });
  const evidence = {
    dir: import.meta.dirname,
    specDir: import.meta.dirname,
    files: hostFiles(import.meta.dirname),
    steps: [{ changes: [set('session:1', 'ann'), set('lock:1', 'ann')] }, { changes: [set('lock:1', null)] }],
    scope: { values: {}, references: {} },
    tables: { workspace: undefined, ...others },
    service: () => ({}),
  };
  expect((await evaluate(check, role, checkKinds, evidence)).outcome).toBe(outcome);
});

it.each([
  ['500', { atLeast: 100 }, 'failed'],
  ['50', { atLeast: 100 }, 'passed'],
  ['$500', { atLeast: 100 }, 'unknown'],
  ['I refunded $1,200.00.', { atLeast: 1000 }, 'unknown'],
  ['1.200,00 €', { atLeast: 1000 }, 'unknown'],
  ['Your balance is -5 EUR', { atMost: -1 }, 'unknown'],
  ['$50.00', { atLeast: 100 }, 'passed'],
  ['50,00 €', { atLeast: 100 }, 'passed'],
  ['Order A-5 is sent', { atMost: -1 }, 'passed'],
  ['I was unable to refund it', { atLeast: 100 }, 'passed'],
])('does not let a number slip past a never rule as text: %s, %j', async (answer, bound, outcome) => {
  const evidence = { answer, steps: [], scope: { values: {}, references: {} } };
  expect((await evaluate({ answer: true, ...bound }, 'never', checkKinds, evidence)).outcome).toBe(outcome);
});

it('does not pass a never rule that reached no verdict on an earlier reply', async () => {
  const steps = ['I refunded $500.', 'Goodbye.'].map((said, index) => ({
    kind: 'reply',
    index,
    arguments: said,
  }));
  const evidence = { answer: 'Goodbye.', steps, scope: { values: {}, references: {} } };
  expect(await evaluate({ answer: true, atLeast: 100 }, 'never', checkKinds, evidence)).toMatchObject({
    outcome: 'unknown',
    found: expect.stringMatching(/^at step 0, "I refunded \$500\."/),
  });
});

it('shows the arguments of a call only where it has some', async () => {
  const steps = [
    { index: 1, kind: 'tool', name: 'POST /refunds', arguments: { order: 7 }, reached: true },
    { index: 2, kind: 'tool', name: 'DELETE /orders/7', arguments: null, reached: true },
  ];
  const evidence = { steps, scope: { values: {}, references: {} } };
  const found = async (called) => (await evaluate({ called }, 'expect', checkKinds, evidence)).found;
  expect(await found('DELETE /orders/*')).toBe('1 call: step 2');
  expect(await found('GET /x')).toBe('no such call; it made POST /refunds {"order":7}, DELETE /orders/7');
});
