import { expect, test } from 'vitest';
import { completion, on } from '../budget.fixture.ts';

test('no trial starts once the time is spent, even after a long wait for its turn', async () => {
  const { run } = await on((_, response) => response.writeHead(429, { 'retry-after': '3600' }).end('{}'), {
    budget: { time: '1s' },
  });
  expect((await run()).trials).toHaveLength(1);
});

test("the upstream's own 429 is no fault of ours, and holds back the next trial", async () => {
  const arrivals = [];
  const { run } = await on(
    (_, response) =>
      arrivals.push(performance.now()) === 1
        ? response.writeHead(429, { 'retry-after': '2' }).end('{}')
        : response.end(completion('Hello')),
    { trials: 2 },
  );
  const { trials, stderr } = await run();
  expect(trials).toMatchObject([{ outcome: 'errored', faults: [] }, { outcome: 'passed' }]);
  expect(stderr).toContain('new trials start more slowly');
  expect(arrivals[1] - arrivals[0]).toBeGreaterThan(1990);
});

test("explain slows down on the upstream's own 429, as a sweep does", async () => {
  // The run's call and the first rerun's are answered, and the second rerun's is refused.
  const arrivals = [];
  const { run, cli } = await on(
    (_, response) =>
      arrivals.push(performance.now()) === 3
        ? response.writeHead(429, { 'retry-after': '2' }).end('{}')
        : response.end(completion('Hello')),
    { trials: 1, tasks: [{ input: 'Hi', expect: [{ answer: true, contains: 'Goodbye' }] }] },
  );
  const [failed] = (await run()).trials;
  const { stdout, stderr } = await cli(['explain', 'latest', failed.id, '--reruns', '3', '--format', 'json']);
  expect(stderr).toContain('new trials start more slowly');
  expect(JSON.parse(stdout)).toMatchObject({ reruns: 3, control: { reruns: 2, same: 2 } });
  expect(arrivals).toHaveLength(4);
  expect(arrivals[3] - arrivals[2]).toBeGreaterThan(1990);
});
