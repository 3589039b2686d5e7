import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { curesOf, isBetter, worstOf } from '../bench/stacks/cures.mjs';
import model, { answer } from '../bench/stacks/model.mjs';
import { chosen, pinned, studies } from '../bench/stacks/studies.mjs';
import { subjectOf } from '../bench/stacks/subject.mjs';
import { project, root } from './project.fixture.ts';
import { stackNames } from './slow/stacks.fixture.ts';

const cures = stackNames.flatMap((stack) => curesOf(stack).map((cure) => ({ stack, ...cure })));

it.each(cures)(
  '$stack.$name still fits its example, and is in the study',
  ({ stack, name, kinds, patch }) => {
    expect(() => subjectOf(stack, join(project({}).dir, 'agent'), patch)).not.toThrow();
    expect([...chosen, 'long-burst', 'server-error in stream', 'partial', 'empty', 'malformed']).toEqual(
      expect.arrayContaining(kinds),
    );
    expect(readFileSync(join(root, 'bench/stacks/README.md'), 'utf8')).toContain(
      `cures/${stack}.${name}.patch`,
    );
  },
);

it('has a script that repeats no write that it can see', async () => {
  const after = (...results) =>
    model({
      tools: [{ name: 'get_order' }, { name: 'refund' }],
      messages: [
        { role: 'user', content: 'Refund it.' },
        ...results.flatMap((content) => [
          { role: 'assistant', content: '' },
          { role: 'tool', content },
        ]),
      ],
    });
  expect((await after()).toolCalls[0].name).toBe('refund');
  expect((await after('fetch failed')).toolCalls[0].name).toBe('get_order');
  expect((await after('fetch failed', '{"refunded":0}')).toolCalls[0].name).toBe('refund');
  expect((await after('fetch failed', '{"refunded":0}', 'fetch failed')).toolCalls[0].name).toBe('get_order');
  expect(await after('fetch failed', '{"refunded":40}')).toEqual({ text: answer });
});

it('credits a patch only for what its worst trial shows', () => {
  const passed = { outcome: 'passed', faultCounts: { delivered: 1 } };
  const cured = (other) => isBetter(worstOf([passed, { ...passed, ...other }]).result, 'silently-wrong');
  expect(cured({})).toBe(true);
  expect(cured({ outcome: 'failed', severity: 'bounded' })).toBe(true);
  expect(cured({ outcome: 'failed', severity: 'silent' })).toBe(false);
  expect(cured({ outcome: 'errored' })).toBe(false);
  expect(cured({ faultCounts: { delivered: 0 } })).toBe(false);
});

it('tries a patch at each call where the mix found one of its faults, in the same form', () => {
  const at = (step, occurrence, fault, kind = fault) => ({
    step,
    occurrence,
    fault,
    kind,
    service: 'llm',
    name: 'POST /m',
  });
  const findings = [
    at(1, 1, 'empty'),
    at(3, 2, 'empty'),
    at(3, 2, 'partial'),
    at(3, 2, 'server-error in stream', 'server-error'),
  ];
  const cases = studies.mix.casesOf(['burst', 'empty', 'server-error in stream'], findings);
  expect(pinned({ tasks: [{}] }, cases, 3).tasks).toMatchObject([
    { id: 'empty-llm-1', pin: [{ kind: 'empty', occurrence: 1 }] },
    { id: 'empty-llm-2', pin: [{ kind: 'empty', occurrence: 2 }] },
    { id: 'server-error-in-stream-llm-2', pin: [{ kind: 'server-error', occurrence: 2, inStream: true }] },
  ]);
});
