import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { openRun } from '../../engine/run/open.ts';
import { folderWith } from '../../ingest/importers/results.fixture.ts';
import { promote } from './promote.ts';

async function project(services: object) {
  const dir = folderWith({
    'seatrial.yaml': {
      version: 1,
      agent: { command: ['node'] },
      services,
      tasks: [{ id: 'a', input: 'Hi', expect: [{ answer: true }] }],
    },
    'results.csv': 'task,input,pass\npay,Pay Ana,1\n',
  });
  const run = await openRun(join(dir, 'results.csv'));
  const promoting = (checks: object) =>
    promote(run, run.trials[0].id, { spec: join(dir, 'seatrial.yaml'), id: 'payee', ...checks });
  return { promoting, files: () => readdirSync(join(dir, 'seatrial.regressions')) };
}

it('blames the flag whose check the spec refuses, and offers a request that it takes', async () => {
  const { promoting, files } = await project({ api: { type: 'http', command: ['node'] } });
  const { message } = await promoting({ expect: ['{ answer: true }', '{ called: add_payee }'] }).catch(
    (error) => error,
  );
  expect(message.split('\n').slice(1)).toEqual([
    expect.stringMatching(/^--expect '\{ called: add_payee \}': this "called" check needs/),
    expect.stringContaining("METHOD /path, as in --expect '{ called: POST /add_payee }'"),
  ]);
  expect(files()).toEqual([]);
  await promoting({ expect: ['{ called: POST /add_payee }'] });
  expect(files()).toEqual(['payee.yaml']);
});

it('offers no request where there is no http service', async () => {
  const { promoting } = await project({});
  await expect(promoting({ expect: ['{ called: pay }'], never: ['{ called: wire }'] })).rejects.toThrow(
    /:\n--expect '\{ called: pay \}': .*\n--never '\{ called: wire \}': .*"services"\.$/,
  );
});
