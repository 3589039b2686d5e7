import { expect, test } from 'vitest';
import { redactor } from '../core/secrets.ts';
import { blankStep, type Step } from '../core/step.ts';
import { copyOfSteps, redactedSteps, spooled } from './spool.ts';

const secret = 'hunter2-hunter2';

function stepAt(index: number): Step {
  const text = `${index} ${secret} é😀`.padEnd(2 ** 20, '.');
  const real = { status: 200, headers: [], body: text, complete: true };
  return {
    ...blankStep,
    index,
    occurrence: index,
    kind: 'tool',
    name: 'POST /notes',
    arguments: { note: text, more: [1, null] },
    request: { method: 'POST', path: '/notes', headers: [], body: text },
    real,
    delivered: index % 2 ? real : { ...real, body: text.slice(0, 1000) },
    result: `\ud800${text.slice(0, 1000)}`,
  };
}

const steps = (): Step[] => [1, 2, 3, 4].map(stepAt);
const isOnDisk = ({ real }: Step): boolean => Boolean(Object.getOwnPropertyDescriptor(real, 'body')?.get);

test('once a trial has had a few megabytes, its steps go to disk and read as they were', () => {
  const moved = spooled(steps());
  expect(moved.map(isOnDisk)).toEqual([false, true, true, true]);
  expect(JSON.stringify(moved) === JSON.stringify(steps())).toBe(true);
  expect(moved[2].delivered).toBe(moved[2].real);
  moved[3].result = 'changed';
  expect({ ...moved[3] }.result).toBe('changed');
});

test('secrets are hidden in steps that are on disk, which stay there', () => {
  const redact = redactor([secret]);
  const hidden = redactedSteps(spooled(steps()), redact);
  expect(hidden.map(isOnDisk)).toEqual([false, true, true, true]);
  expect(JSON.stringify(hidden).includes(secret)).toBe(false);
  expect(JSON.stringify(hidden) === JSON.stringify(redact(steps()))).toBe(true);
});

test("a change to a copy of the steps does not reach the trial's own", () => {
  const moved = spooled(steps());
  const copies = copyOfSteps(moved);
  expect(copies.map(isOnDisk)).toEqual([false, true, true, true]);
  for (const copy of copies) {
    copy.real.body = '';
    copy.request.headers.push(['a', 'b']);
    copy.arguments.more.pop();
  }
  expect(JSON.stringify(moved) === JSON.stringify(steps())).toBe(true);
});
