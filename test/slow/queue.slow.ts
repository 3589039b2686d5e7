import { Queue } from 'bullmq';
import { describe, expect, test } from 'vitest';
import { project, small, until } from '../project.fixture.ts';
import { figuresOf, fragile, linesOf, noRedis, queueServer, workerIn } from '../queue.fixture.ts';

describe.skipIf(noRedis)('over a queue (needs redis-server)', () => {
  test('workers in other folders give the figures of a local run, and leave nothing in Redis', async () => {
    const redis = await queueServer();
    const home = project(fragile());
    const workers = await Promise.all(
      [1, 2].map(() => workerIn(project(fragile()), redis.url, ['-j', '2', '--once'])),
    );
    const spread = await home.run(['--queue', redis.url, '--out', 'out']);
    const local = await home.run(['-j', '2']);

    expect(local.agent.trials.failed).toBeGreaterThan(5);
    expect(figuresOf(spread.report)).toEqual(figuresOf(local.report));
    expect(new Set(spread.trials.map(({ worker }) => worker))).toEqual(
      new Set(workers.map(({ name }) => name)),
    );
    expect(spread.trials.map(({ attempt }) => attempt)).toEqual(Array(48).fill(1));
    const state = await home.json(['show', 'out', spread.trials.at(-1).id, '--state', '0']);
    expect(state.data.db.orders).toEqual([{ id: 7 }]);
    const [{ id, worker }] = spread.trials;
    expect((await home.cli(['show', 'out', id])).stdout).toContain(worker);
    for (const { ended } of workers) expect((await ended).code).toBe(0);
    expect((await redis.client().keys('*')).filter((key) => !key.endsWith('stalled-check'))).toEqual([]);
  });

  test('a worker whose agent imports other code gets no trial, and both sides say which file', async () => {
    const redis = await queueServer();
    const stale = project({ ...fragile(), 'words.mjs': "export const wanted = '';" });
    const worker = await workerIn(stale, redis.url);
    const home = project(fragile({ budget: { time: '1h' } }));
    const run = home.start(['run', '--queue', redis.url, '--out', 'out']);
    await until(() => /Waiting for a worker/.test(run.output.stderr));
    await until(() => /gets no trials/.test(run.output.stderr) && /cannot serve/.test(worker.output.stderr));

    expect(run.output.stderr).toContain(`Worker ${worker.name} gets no trials: words.mjs differs there.`);
    expect(worker.output.stderr).toMatch(/cannot serve run .*: words.mjs differs here/);
    run.child.kill('SIGINT');
    const { code, stderr } = await run.ended;
    expect(code).toBe(130);
    expect(stderr).toContain('--resume');
    expect(linesOf(home)).toEqual([]);

    const resumed = home.start(['run', '--queue', redis.url, '--resume', 'out']);
    await until(() => resumed.output.stderr.includes(`Worker ${worker.name} gets no trials`));
    await redis.kill();
    await redis.start();
    await until(() => resumed.output.stderr.includes(`The queue at ${redis.url} is back.`));
    resumed.child.kill('SIGINT');
    await resumed.ended;
  });

  test('a worker with another prompt or setting gets no trial', async () => {
    const redis = await queueServer();
    const agent = { command: ['echo', 'done'], env: { MODEL: '${env.MODEL}' } };
    const machine = (word) =>
      project({ ...fragile({ agent }), 'prompts/system.md': word }, { env: { MODEL: word } });
    await workerIn(machine('old'), redis.url);
    const run = machine('new').start(['run', '--queue', redis.url]);
    await until(() => /gets no trials/.test(run.output.stderr));
    expect(run.output.stderr).toContain('prompts/system.md and ${env.MODEL} differ there.');
    run.child.kill('SIGINT');
    await run.ended;
  });

  test('a queue that was left paused is used all the same', async () => {
    const redis = await queueServer();
    const client = redis.client();
    const home = project(fragile(small));
    const run = home.start(['run', '--queue', redis.url, '--out', 'out']);
    await until(async () => (await client.keys('seatrial:queue:*:wait')).length > 0);
    const [meta] = await client.keys('seatrial:queue:*:meta');
    await new Queue(meta.split(':')[2], { connection: client, prefix: 'seatrial:queue' }).pause();
    await workerIn(home, redis.url, ['-j', '1']);
    await run.ended;
    expect(linesOf(home)).toHaveLength(4);
  });

  test('a budget of time ends a run that has no worker', async () => {
    const redis = await queueServer();
    const { code, report } = await project(fragile({ budget: { time: '200ms' } })).run([
      '--queue',
      redis.url,
    ]);
    expect([code, report.stop.cause, report.unfinished.remaining]).toEqual([3, 'budget', 48]);
  });
});
