import { expect, test } from 'vitest';
import { openRun, resume, run } from '../../dist/index.js';
import { project } from '../project.fixture.ts';
import { noRedis, queueServer, workerIn } from '../queue.fixture.ts';
import { asking, numberingModel, threeQuestions } from '../shared-replies.fixture.ts';

test('a resumed run is lent the replies from before it stopped, and a new run is not', async () => {
  const { llm, asked } = await numberingModel();
  const { dir } = project(asking(llm, threeQuestions));
  const stop = new AbortController();
  const first = await run(dir, {
    signal: stop.signal,
    onProgress: ({ passed }) => passed > 0 && stop.abort(),
  });
  expect(first.trials).toHaveLength(1);
  const { trials } = await resume(first.location);
  expect(trials.map(({ answer }) => answer)).toEqual(['ok 1 2 3', 'ok 1 2 3']);
  expect((await run(dir)).trials.map(({ answer }) => answer)).toEqual(['ok 4 5 6', 'ok 4 5 6']);
  expect(asked).toHaveLength(6);
});

test.skipIf(noRedis)('workers share replies, and stay for the probe (needs redis-server)', async () => {
  const [redis, { llm, asked }] = [await queueServer(), await numberingModel()];
  const files = asking(llm, threeQuestions, { trials: 4, lambda: [0, 0.5, 1], probe: true });
  files['seatrial.json'].services.db = { type: 'sqlite', fixture: 'db.sql' };
  files['db.sql'] = 'create table notes (text); insert into notes values (1);';
  const home = project(files);
  await Promise.all([1, 2].map(() => workerIn(project(files), redis.url, ['-j', '1', '--once'])));
  const { report, trials } = await home.run(['--queue', redis.url, '--out', 'out']);

  expect(report.trials.passed).toBe(12);
  expect(new Set(trials.map(({ worker }) => worker)).size).toBe(2);
  expect(new Set(trials.map(({ repeat, answer }) => `${repeat} ${answer}`)).size).toBe(4);
  expect(report.bill.sweep.modelCalls).toBe(12);
  expect(asked).toHaveLength(12 + report.bill.probe.modelCalls);
  expect(report.probe).toMatchObject({ gaps: [], tables: [{ rows: [{ cells: [{ result: 'survived' }] }] }] });

  const probed = (await openRun(`${home.dir}/out`)).probe.run;
  const shown = await home.cli(['show', probed.location, probed.trials[1].id, '--state', '0']);
  expect(shown).toMatchObject({ code: 0, stdout: expect.stringContaining('notes') });
});
