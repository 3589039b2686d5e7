import { expect, test } from 'vitest';
import { report, run } from '../dist/index.js';
import { agentThat, tillProject } from './till.fixture.ts';

const warningsUnder = async (use, lambda, regression) => {
  const made = tillProject(agentThat(`await get('/price'); await charge();`), { faults: { use } });
  if (regression) made.write('seatrial.regressions/lost.json', regression);
  const { warnings } = report(await run(made.dir, { trials: 2, lambda: [lambda] }));
  return warnings.filter((warning) => warning.includes('seatrial probe'));
};
const slowPrice = { kind: 'latency', match: 'GET /price', duration: '1ms' };

test('a run says which of the faults that it was asked for never came', async () => {
  expect(await warningsUnder([slowPrice], 1)).toEqual([]);
  expect(await warningsUnder([slowPrice, { kind: 'reset', match: 'POST /charge' }], 1)).toEqual([
    'No trial met reset. "seatrial probe" tries each fault at each call.',
  ]);
});

test('a run says which writes never had their reply lost', async () => {
  const outweighed = [{ kind: 'latency', duration: '1ms', weight: 1e9 }, { kind: 'lost-response' }];
  expect(await warningsUnder(outweighed, 1)).toEqual([
    expect.stringContaining('No trial lost the reply to POST /charges, which'),
  ]);
  expect(await warningsUnder([slowPrice, { kind: 'lost-response' }], 1)).toEqual([]);
  const pin = [{ kind: 'lost-response', service: 'till', name: 'POST /charges' }];
  expect(await warningsUnder(outweighed, 1, { input: 'Charge.', expect: [{ answer: true }], pin })).toEqual(
    [],
  );
});

test('a run does not say that a fault never came if its probe tried it', async () => {
  const use = [{ kind: 'latency', duration: '1ms', weight: 1e9 }, { kind: 'lost-response' }];
  const made = tillProject(agentThat(`await charge().catch(() => {});`), { faults: { use }, probe: true });
  const { warnings, probe } = report(await run(made.dir, { trials: 1, lambda: [1] }));
  expect(probe.trials).toBeGreaterThan(1);
  expect(warnings.filter((warning) => warning.includes('No trial lost'))).toEqual([]);
});

test('a fault that only sends a call twice has come, and one that changes nothing has not', async () => {
  const made = tillProject(agentThat('await charge();'), {
    plugins: ['./plugin.mjs'],
    faults: { use: ['again'] },
  });
  const faultsWith = async (inject) => {
    made.write(
      'plugin.mjs',
      `export default { faults: [{ kind: 'again', inject: async (_, next) => ${inject} }] };`,
    );
    return (await made.run(['--trials', '1', '--lambda', '1'])).trials[0].faults.map(({ kind }) => kind);
  };
  expect(await faultsWith('(await next(), next())')).toEqual(['again']);
  expect(await faultsWith('next()')).toEqual([]);
});
