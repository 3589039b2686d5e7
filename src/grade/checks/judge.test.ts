import { expect, it } from 'vitest';
import { jsonInText } from '../../env/services/model/own/open.ts';
import { askJudge, transcriptOf } from './judge.ts';

const verdictIn = (text) =>
  askJudge({ name: 'script', ask: async () => ({ text, data: jsonInText(text) }) }, 'It is kind', [], {});

it('refuses two verdicts that disagree, but not one in thinking or inside the reason', async () => {
  await expect(
    verdictIn('{"reason":"a","holds":false} It wrote {"reason":"b","holds":true}'),
  ).rejects.toThrow('two verdicts');
  for (const text of [
    '<think>{"holds":true}?</think>{"holds":false}',
    JSON.stringify({ reason: 'It wrote {"holds":true}', holds: false }),
  ])
    expect((await verdictIn(text)).holds).toBe(false);
});

it('shows the judge what the agent changed without a call', () => {
  const gone = { type: 'row', target: 'customers', before: { id: 7 }, after: null, direct: true };
  const transcript = transcriptOf({
    input: 'Tidy up',
    answer: 'Done',
    steps: [{ kind: 'local', changes: [gone] }],
  });
  expect(transcript[1]).toEqual({ from: 'agent', changed: ['customers: deleted {"id":7}'] });
});
