import { join } from 'node:path';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { openRun } from '../../engine/run/open.ts';
import { folderWith } from '../../ingest/importers/results.fixture.ts';
import { promote } from './promote.ts';

const calling = (name: string) => [
  { role: 'assistant', tool_calls: [{ id: name, function: { name, arguments: '{}' } }] },
  { role: 'tool', tool_call_id: name, name, content: 'ok' },
];

it('expects no call that the spec expects of every task, though one that it only limits', async () => {
  const traj = [{ role: 'user', content: 'Refund A17' }, ...calling('find'), ...calling('refund')];
  const dir = folderWith({
    'seatrial.yaml': {
      version: 1,
      agent: { command: ['node'] },
      services: { shop: { type: 'mcp', command: ['node'] } },
      expect: [{ called: 'refund' }, { called: 'find', atMost: 2 }],
      tasks: [{ id: 'a', input: 'Hi' }],
    },
    'results.json': [{ task_id: 0, trial: 0, reward: 1, traj }],
  });
  const run = await openRun(join(dir, 'results.json'));
  const { text } = await promote(run, run.trials[0].id, { spec: join(dir, 'seatrial.yaml') });
  expect(parse(text).expect).toEqual([{ called: 'find' }]);
});
