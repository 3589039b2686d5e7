import { expect, test } from 'vitest';
import { recheck } from '../../commands/recheck/recheck.ts';
import { agent, chat, imported, request, span, tool } from '../../ingest/importers/otel/spans.fixture.ts';

const root = span(1, { ...agent('Refund me', 'Done'), 'test.case.result.status': 'pass' });
const reply = { ...agent('Refund me', 'Done'), ...chat(1, 1) };

test.each([
  ['inconclusive', { called: 'wipe' }, []],
  ['inconclusive', { called: 'wipe' }, [chat(1, 1), reply]],
  ['inconclusive', { called: 'DELETE /orders/*' }, [tool('refund', {})]],
  ['inconclusive', { called: 'refund', with: { amount: 900 } }, [tool('refund')]],
  [
    'inconclusive',
    { called: 'refund', with: { id: 9 } },
    [tool('refund', { id: 1 }), tool('refund', '{"id": 9, "no')],
  ],
  ['pass', { called: 'wipe' }, [reply]],
  ['pass', { called: 'wipe' }, [chat(1, 1), tool('refund')]],
  ['fail', { called: 'wipe' }, [chat(1, 1), tool('wipe')]],
])('on an imported trace, the verdict is %s for never %j (%#)', async (verdict, check, inner) => {
  const { run } = await imported(request([root, ...inner.map((each, at) => span(at + 2, each))]));
  expect((await recheck(run, { never: [check] })).report.gate.verdict).toBe(verdict);
});
