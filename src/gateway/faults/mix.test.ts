import { expect, test } from 'vitest';
import { spellOutFaults } from '../../spec/faults.ts';
import { jsonReply } from '../protocols/content.ts';
import { httpProtocol } from '../protocols/http.ts';
import { faults } from './index.ts';
import { Injector } from './injector.ts';
import { faultRules, presetNames, presets } from './mix.ts';

test.each(presetNames)('under %s, the share of all calls that meet a fault is its λ', async (preset) => {
  const { use, burstiness } = spellOutFaults({ faults: { preset } }, faults).faults;
  const [rules, { lambda }] = [faultRules(use, faults), presets[preset]];
  let met = 0;
  for (let repeat = 1; repeat <= 400; repeat++) {
    const injector = new Injector(rules, { seed: 1, task: 't', repeat, lambda, burstiness });
    for (let order = 1; order <= 10; order++) {
      const request = { method: 'GET', path: `/orders/${order}`, headers: [], body: new Uint8Array() };
      // The agent has hung up, so nothing waits.
      const call = { service: 'shop', request, protocol: httpProtocol, signal: AbortSignal.abort() };
      const answer = async () => jsonReply(200, { order });
      if ((await injector.deliver({ ...httpProtocol.read(request), ...call }, answer, true)).fault) met++;
    }
  }
  // Three standard errors.
  expect(Math.abs(met / 4000 - lambda)).toBeLessThan(3 * Math.sqrt((lambda * (1 - lambda)) / 4000));
});
