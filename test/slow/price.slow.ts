import { json as readJson } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { run } from '../../dist/index.js';
import { completion, on } from '../budget.fixture.ts';
import { noRedis, queueServer, workerIn } from '../queue.fixture.ts';

const tasks = (count: number) =>
  Array.from({ length: count }, (_, at) => ({
    id: `t${at}`,
    input: 'Hi',
    expect: [{ answer: true, contains: 'Hello' }],
  }));
const floor = { metric: 'pass^1', atLeast: 0.8 };

/** Each call costs $1, unless `llm` takes the prices away. */
async function counting(spec, llm?) {
  const seen = { calls: 0 };
  const handler = async (request, response) => {
    await readJson(request);
    seen.calls++;
    response.end(completion('Hello'));
  };
  return { seen, ...(await on(handler, { concurrency: 4, ...spec }, llm)) };
}

test('with nobody to ask, a large run stops after its pilot with the price, and a resume keeps the pilot', async () => {
  const { cli, seen } = await counting({ tasks: tasks(21) });
  const refused = await cli(['run', '--out', 'one', '--allow-inconclusive']);
  expect([refused.code, seen.calls]).toEqual([2, 8]);
  expect(refused.stderr).toContain(
    'first 8 trials and $8.00. Its 210 trials will cost about $210.00 and take about',
  );
  expect(refused.stderr).toContain('seatrial run --resume one --yes');

  expect([(await cli(['run', '--resume', 'one'])).code, seen.calls]).toEqual([2, 8]);
  expect([(await cli(['run', '--resume', 'one', '--yes'])).code, seen.calls]).toEqual([0, 210]);
});

test('the question comes after the price, and a run that was agreed to resumes without another', async () => {
  const { dir, cli, seen } = await counting({ tasks: tasks(21) });
  const [told, stop] = [[], new AbortController()];
  await run(dir, {
    out: `${dir}/one`,
    signal: stop.signal,
    onNotice: (text) => told.push(text),
    confirm: async (question) => told.push(question, seen.calls) > 0,
    onProgress: ({ passed }) => passed >= 20 && stop.abort(),
  });
  expect(told).toEqual([expect.stringContaining('$210.00'), 'Run the other 202 trials on a real model?', 8]);
  expect((await cli(['run', '--resume', 'one'])).code).toBe(0);
});

test('a model with no price is quoted in tokens', async () => {
  const { cli } = await counting({ tasks: tasks(21) }, {});
  expect(await cli(['run'])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/about 210,000 tokens.*no known price/),
  });
});

test('a budget buys whole rounds that decide a floor, and the stored run says the same', async () => {
  const { run, json, cli, seen } = await counting({ tasks: tasks(10), gate: [floor], budget: { usd: 38 } });
  const { code, report, stderr } = await run();
  expect(stderr).toContain('covers about 30 of the 100 trials: 3 of each task in every cell.');
  expect(stderr).toContain('pass^1 ≥ 0.8 passes if the run measures 0.967 or more');
  expect([code, seen.calls, report.unfinished]).toEqual([0, 30, null]);
  expect(await json(['gate'])).toMatchObject({ code: 0, data: { gate: report.gate } });
  expect((await cli(['run', '--dry-run'])).stdout).toContain('covers about 30 of the 100 trials');
});

test('a smaller plan never passes a never rule, and a larger budget finishes the run', async () => {
  const never = [{ name: 'rude', answer: true, contains: 'Go away' }];
  const { run, json, write, spec, seen } = await counting({
    tasks: tasks(10),
    gate: [floor],
    never,
    budget: { usd: 38 },
  });
  expect(await run()).toMatchObject({
    code: 3,
    stderr: expect.stringContaining('never rude can fail, but passes only on the whole plan'),
    report: {
      gate: { rules: [{ verdict: 'inconclusive' }, { verdict: 'pass' }] },
      unfinished: { remaining: 70 },
    },
  });
  expect((await json(['gate'])).code).toBe(3);
  write('seatrial.json', { ...spec, budget: { usd: 100 } });
  expect(await run(['--resume', 'latest'])).toMatchObject({ code: 0, report: { gate: { notes: [] } } });
  expect(seen.calls).toBe(100);
});

test('a tight budget goes to the cell that the gate reads', async () => {
  const { run } = await counting({
    tasks: tasks(5).map((task) => ({
      ...task,
      input: 'Please tell me how you would greet a new customer today.',
    })),
    agent: { module: './agent.mjs#reads', isolate: false },
    epsilon: [0, 0.1, 0.2],
    gate: [{ ...floor, epsilon: 0.2 }],
    budget: { usd: 33 },
  });
  const { code, trials } = await run();
  const at = (level: number) => trials.filter(({ epsilon }) => epsilon === level).length;
  expect([code, at(0), at(0.1), at(0.2)]).toEqual([0, 5, 0, 25]);
});

/** Three calls a trial, which the cells at λ > 0 mostly share with the clean one. */
const faulted = {
  agent: { module: './agent.mjs#thrice', isolate: false },
  lambda: [0, 0.1, 0.2],
  faults: { use: [{ kind: 'server-error', service: 'llm' }] },
  probe: true,
};

test('the price allows for shared replies, and bounds the probe', async () => {
  const { run, seen } = await counting({ ...faulted, tasks: tasks(5), trials: 4 });
  const { stderr, report } = await run();
  const [sweep, probe] = [/will cost about \$(\d+)/, /adds up to about \$(\d+)/].map((pattern) =>
    Number(pattern.exec(stderr)[1]),
  );
  expect([sweep, report.bill.sweep.modelCalls]).toEqual([60, 60]);
  expect(seen.calls).toBeGreaterThan(60);
  expect(seen.calls).toBeLessThanOrEqual(sweep + probe);
});

test('a budget that is too small leaves the probe its part, and a resume counts what the probe spent', async () => {
  const { run, write, spec, seen } = await counting({
    ...faulted,
    tasks: tasks(5),
    budget: { usd: 70 },
    concurrency: 1,
  });
  const { stderr, report } = await run();
  expect(stderr).toContain('45 of the 150 trials: 3 of each task in every cell');
  expect([report.bill.sweep.modelCalls, report.bill.probe.modelCalls > 0]).toEqual([45, true]);
  expect(seen.calls).toBeLessThanOrEqual(70);
  write('seatrial.json', { ...spec, budget: { usd: 150 } });
  expect((await run(['--resume', 'latest'])).code).toBe(3);
  expect(seen.calls).toBeLessThanOrEqual(150);
});

test.skipIf(noRedis)(
  'workers run the pilot, and the coordinator gives the price and fits the budget',
  async () => {
    const { url } = await queueServer();
    const home = await counting({ tasks: tasks(10), gate: [floor], budget: { usd: 38 } });
    await workerIn(home, url);
    const { code, stderr } = await home.run(['--queue', url]);
    expect(stderr).toContain('Its 100 trials will cost about $100.00');
    expect([code, home.seen.calls]).toEqual([0, 30]);
  },
);
