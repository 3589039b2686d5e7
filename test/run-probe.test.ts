import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import {
  exitCode,
  gate,
  openRun,
  recheck,
  renderHtml,
  renderJunit,
  renderMarkdown,
  renderReport,
  report,
  resume,
  run,
  show,
  withSteps,
} from '../dist/index.js';
import { project } from './project.fixture.ts';
import { asking, numberingModel } from './shared-replies.fixture.ts';

/** The agent repeats a write whose reply was lost, and λ is so low that the sweep never finds that out. */
function till(spec = {}) {
  return project({
    'seatrial.json': {
      agent: { module: './agent.mjs', isolate: false, env: { SHOP: '${shop.url}' } },
      services: { shop: { type: 'http', module: './shop.mjs' } },
      tasks: [{ id: 'pay', input: 'Pay.' }],
      expect: [{ answer: true, equals: 'paid' }],
      never: [{ name: 'twice', called: 'POST /payments', atLeast: 2 }],
      faults: { use: [{ kind: 'lost-response' }, { kind: 'empty', match: 'GET /bill' }] },
      trials: 1,
      epsilon: [0],
      lambda: [0, 0.000001],
      probe: undefined,
      ...spec,
    },
    'shop.mjs': 'export default () => () => Response.json({ due: 5 });',
    'agent.mjs': `export default async () => {
      await fetch(process.env.SHOP + '/bill').catch(() => {});
      const pay = () => fetch(process.env.SHOP + '/payments', { method: 'POST' });
      await pay().catch(pay);
      return 'paid';
    };`,
  });
}

const neverRule = ({ rules }) => rules.find(({ never }) => never === 'twice');

test('a never hit in the probe fails the gate, now and later, and counts toward no rate', async () => {
  const made = await run(till().dir);
  const result = report(made);
  expect(result.trials).toMatchObject({ planned: 2, passed: 2 });
  expect(result.agents[0]).toMatchObject({ violations: { twice: 0 }, volume: 1 });
  expect(result.probe.findings).toMatchObject([{ kind: 'lost-response', name: 'POST /payments' }]);
  expect(neverRule(result.gate).detail).toMatch(/^hit in \d+ trials of the probe$/);
  expect(exitCode(result, { allowInconclusive: true })).toBe(1);
  const struck = made.probe.run.trials.flatMap(({ faults }) => faults.map(({ name }) => name));
  expect(struck.lastIndexOf('POST /payments')).toBeLessThan(struck.indexOf('GET /bill'));

  const stored = await openRun(made.location);
  expect(report(stored)).toEqual(result);
  expect((await gate(stored)).verdict).toBe('fail');
  const probed = stored.probe.run.trials.find(({ violations }) => violations.length > 0);
  await expect(show(stored, probed.id)).rejects.toThrow(stored.probe.run.location);
  await expect(show(stored, 'nothing')).rejects.toThrow('lists their ids');
  const finding = 'after lost-response on POST /payments, in task pay';
  expect(renderReport(result, { colour: false, width: 200 })).toContain(finding);
  expect(renderMarkdown([{ run: stored, report: result }])).toContain(finding);
  expect(renderJunit([{ run: stored, report: result }])).toContain(finding);
  const html = renderHtml(await withSteps([{ run: stored, report: result }]));
  const { runs } = JSON.parse(/id="packed"[^>]*>(.*)<\/script>/.exec(html)[1]);
  expect(runs[1]).toMatchObject({ entry: { parent: runs[0].entry.key }, probe: result.probe });
  expect(runs[1].trials).toHaveLength(result.probe.trials);

  const again = await recheck(stored, { never: [{ name: 'new', called: 'POST /payments', atLeast: 2 }] });
  expect(again.report.gate.rules.map(({ verdict }) => verdict)).toEqual(['fail', 'fail']);
});

test('a run whose probe was interrupted or lost cannot pass, and a resume finishes it', async () => {
  const stop = new AbortController();
  const never = [{ name: 'twice', called: 'POST /payments', atLeast: 3 }];
  const { location } = await run(till({ never, lambda: [0, 1] }).dir, {
    signal: stop.signal,
    onProgress: ({ probing, passed }) => probing && passed > 0 && stop.abort(),
  });
  const unfinished = { verdict: 'inconclusive', detail: expect.stringContaining('probe is unfinished') };
  const before = await openRun(location);
  expect(neverRule(await gate(before))).toMatchObject(unfinished);
  expect(report(before).unfinished.command).toContain('run --resume');

  const { probe } = await resume(location);
  expect(probe.run.trials.filter(({ probe }) => !probe.fork)).toEqual(before.probe.run.trials);
  expect(neverRule(await gate(location)).verdict).toBe('pass');
  rmSync(join(location, 'children'), { recursive: true });
  expect(neverRule(await gate(location))).toMatchObject(unfinished);
});

test.each([
  ['the spec says so', { probe: false }, {}],
  ['a flag says so', {}, { probe: false }],
  ['no λ is above 0', { lambda: [0] }, {}],
])('there is no probe if %s', async (_, spec, options) => {
  const result = report(await run(till(spec).dir, options));
  expect([result.probe, result.trials.failed, result.unfinished]).toEqual([null, 0, null]);
});

test.each([
  ['what is left of the budget', { budget: { usd: 12 } }, 12, 'The budget of $12 ran out.'],
  ['what shared replies saved', {}, 8, 'probe gets 4 live model calls'],
])('on a paid model the probe spends only %s', async (_, spec, most, why) => {
  const { llm, asked } = await numberingModel();
  // Any fault breaks it, which takes many trials to prove.
  const body =
    "const id = await order().catch(() => 'none'); await ask('got ' + id); return id === 'none' ? 'no' : 'ok';";
  const faults = { use: [{ kind: 'lost-response', service: 'shop' }] };
  const given = { faults, trials: 4, lambda: [0, 0.000001], concurrency: 1, probe: undefined, ...spec };
  const { bill, probe, stop, unfinished } = report(await run(project(asking(llm, body, given)).dir));
  expect(probe.stop.message).toContain(why);
  expect([bill.usd, stop, unfinished]).toEqual([asked.length, null, null]);
  expect(bill.probe.modelCalls).toBeGreaterThan(1);
  expect(bill.usd).toBeLessThanOrEqual(most);
});
