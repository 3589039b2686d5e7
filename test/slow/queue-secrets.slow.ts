import { describe, expect, test } from 'vitest';
import { project, serve, small } from '../project.fixture.ts';
import { fragile, noRedis, queueServer, workerIn } from '../queue.fixture.ts';

describe.skipIf(noRedis)('over a queue (needs redis-server)', () => {
  test('a worker uses its own key, which the coordinator lacks and Redis never sees', async () => {
    const key = 'sk-only-on-the-worker';
    const seen = [];
    const shop = await serve((request, response) => {
      seen.push(request.headers.authorization);
      response.end(request.headers.authorization);
    });
    const files = fragile({
      ...small,
      secrets: { pin: 'written-in-the-spec' },
      tasks: ['a', 'b'].map((id) => ({ id, input: `Please cancel the order of ${id}: written-in-the-spec` })),
      services: { shop: { type: 'http', url: shop, headers: { authorization: '${env.SHOP_KEY}' } } },
    });
    const redis = await queueServer();
    const commands = [];
    const monitor = await redis.client().monitor();
    monitor.on('monitor', (_, words) => commands.push(words.join(' ')));
    await workerIn(project(files), redis.url, ['-j', '1'], { SHOP_KEY: key });
    const { agent, steps, trials } = await project(files).run(['--queue', redis.url]);
    monitor.disconnect();

    expect(agent.trials.passed).toBe(4);
    expect(seen).toEqual(Array(4).fill(key));
    expect((await steps())[0].real.body).toBe('[redacted]');
    expect(commands.join('\n')).toContain('Please cancel the order');
    expect(commands.join('\n')).not.toContain(key);
    expect(commands.join('\n')).not.toContain('written-in-the-spec');
    expect(trials[0].input).toMatch(/: \[redacted\]$/);
  });

  test('a wrong password is refused at once, and is not printed', async () => {
    const redis = await queueServer({ args: ['--requirepass', 'the-right-one'] });
    const home = project(fragile());
    const { code, stderr } = await home.cli(['run', '--queue', redis.url.replace('//', '//:a-wrong-one@')]);
    expect(code).toBe(2);
    expect(stderr).toMatch(/cannot use the queue at redis:\/\/127.*WRONGPASS/);
    expect(stderr).not.toContain('a-wrong-one');
    const worker = await workerIn(home, redis.url, [], { SEATRIAL_QUEUE_PASSWORD: 'the-right-one' });
    worker.child.kill('SIGTERM');
    expect((await worker.ended).code).toBe(0);
  });
});
