import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import {
  compare,
  exitCode,
  gate,
  plan,
  promote,
  recheck,
  renderCsv,
  renderHtml,
  renderJunit,
  renderMarkdown,
  renderReport,
  report,
  resume,
  run,
  trials,
} from '../dist/index.js';
import { noBubblewrap } from './sandbox.fixture.ts';
import { agentThat, careful, lostCharge, naive, pay, tillProject } from './till.fixture.ts';

const promoted = (keys) => ({ 'seatrial.regressions/lost.yaml': JSON.stringify({ like: 'pay', ...keys }) });
const lost = promoted({ pin: [lostCharge] });
const exitOf = (record, allowInconclusive = false) => exitCode(report(record), { allowInconclusive });

describe('a pinned task', () => {
  test('fails the run until the agent is fixed, and stays out of every rate', async () => {
    const made = tillProject(naive, {
      tasks: [pay, { ...pay, id: 'lost', pin: [lostCharge], trials: 3 }],
      never: [],
    });
    const before = await made.run(['--out', 'before']);
    expect(before.code).toBe(1);
    expect(before.agent.trials).toEqual({ planned: 2, passed: 2, failed: 0, errored: 0 });
    expect(before.agent.cells.map(({ passHat }) => passHat[1].value)).toEqual([1]);
    expect(before.agent.pinned).toMatchObject([
      { task: 'lost', verdict: 'fail', fired: 3, trials: { failed: 3 } },
    ]);

    made.write('agent.mjs', careful);
    expect(report(await run(made.dir)).gate).toMatchObject({
      verdict: 'pass',
      rules: [{ rule: 'pinned lost' }],
    });
  });

  test('is read from the folder beside the spec, and shown by every format and by compare', async () => {
    const { dir } = tillProject(naive, { epsilon: [0, 0.2] }, lost);
    const record = await run(dir);
    const result = report(record);
    expect(result.gate.rules.map(({ rule, verdict }) => [rule, verdict])).toEqual([
      ['never twice', 'fail'],
      ['pinned lost', 'fail'],
    ]);
    expect(trials(record, { task: ['lost'] })).toMatchObject(
      Array(2).fill({ condition: 'pinned', input: pay.input, perturbations: [] }),
    );
    const reported = [{ run: record, report: result }];
    for (const text of [
      renderReport(result, { colour: false, width: 100 }),
      ...[renderMarkdown, renderJunit, renderHtml].map((render) => render(reported)),
    ])
      expect(text).toContain('pinned lost');
    expect(renderCsv(reported)).toMatch(/"lost",.*,"pinned",/);
    const comparison = compare([record, record]);
    expect(comparison.tasks).toBe(1);
    expect(comparison.warnings.join()).toContain('the pinned task lost did not pass');
  });

  test('is an error when a copied or renamed spec leaves it behind', async () => {
    const { dir, read, write } = tillProject(naive, {}, lost);
    const planned = (name) => plan(join(dir, name));
    write('copy.json', read('seatrial.json'));
    write('other.json', read('seatrial.json').replace('Please pay.', 'Another matter.'));
    write('other.regressions/own.yaml', 'like: pay');
    write('unrelated.json', read('seatrial.json').replace('Please pay.', 'A third matter.'));
    await expect(planned('copy.json')).rejects.toThrow(
      'seatrial.regressions are built on tasks that this spec has',
    );
    expect((await planned('unrelated.json')).design.pinned).toBeUndefined();
    rmSync(join(dir, 'seatrial.json'));
    await expect(planned('other.json')).rejects.toThrow('seatrial.regressions belong to no spec');

    symlinkSync('seatrial.regressions', join(dir, 'copy.regressions'));
    expect((await planned('other.json')).design.pinned).toMatchObject([{ id: 'own' }]);
    const { gate: verdict, agents } = report(await run(join(dir, 'copy.json')));
    expect(verdict.rules.at(-1)).toMatchObject({ rule: 'pinned lost', verdict: 'fail' });
    expect(agents[0]).toMatchObject({ violations: { twice: 2 }, harmed: { trials: 2, graded: 4 } });
    expect(agents[0].checks[0]).toMatchObject({ name: 'twice', passed: 2, graded: 4 });
  });

  test('that was promoted stays on its call, whatever the agent comes to send', async () => {
    const paying = (first, extra = '{}') =>
      agentThat(`const post = (body, headers) => ok('/charges', { method: 'POST', headers, body: JSON.stringify(body) });
        const order = { id: 'A17', amount: 40 }, quote = { 'idempotency-key': 'quote' }, key = { 'idempotency-key': 'k' };
        const body = () => ({ order, nonce: Math.random().toString(36).slice(-4), ...${extra} });
        await post({ ...body(), preview: true }, quote);
        ${first}`);
    const retrying = 'while (!(await post(body())));';
    const { dir, write } = tillProject(paying(retrying), {
      tasks: [{ ...pay, expect: [{ http: '/count', service: 'till', equals: 2 }] }],
      never: [],
      trials: 6,
      faults: { use: ['lost-response'], burstiness: 0 },
      lambda: [0, 0.5],
    });
    const swept = await run(dir);
    const { id } = swept.trials.find(({ outcome }) => outcome === 'failed');
    expect((await promote(swept, id, { id: 'lost', trials: 1 })).text).toContain(
      'with: { order.id: A17, order.amount: "40" }',
    );
    async function against(agent) {
      write('agent.mjs', agent);
      const record = await run(dir, { task: ['lost'] });
      return [report(record).agents[0].pinned[0].verdict, record.trials[0].faults.map(({ step }) => step)];
    }
    const otherOrder = "await post({ ...body(), order: { id: 'B9', amount: 40 } }, quote);";
    expect(await against(paying(otherOrder + retrying))).toEqual(['fail', [3]]);
    expect(await against(paying(`await post({ ...body(), dry: 1 }, quote); ${retrying}`))).toEqual([
      'fail',
      [2, 3],
    ]);
    expect(await against(paying('while (!(await post(body(), key)));', "{ key: 'k' }"))).toEqual([
      'pass',
      [2],
    ]);
  });

  test('cannot pass if its fault never fired', async () => {
    const { dir } = tillProject(
      careful,
      {},
      promoted({ pin: [lostCharge, { ...lostCharge, kind: 'reset', occurrence: 5 }] }),
    );
    const record = await run(dir);
    expect(exitOf(record, true)).toBe(3);
    expect(report(record).agents[0].pinned[0].detail).toMatch(
      /^reset on call 5 of POST \/charges never fired/,
    );
  });

  test('with no fault is still one, and alone makes a run with no rates', async () => {
    const agent = agentThat(`if (input.startsWith('Please')) await charge();`);
    const rates = { gate: [{ metric: 'pass^1', atLeast: 0.9 }] };
    const { dir, write } = tillProject(agent, rates, promoted({ input: 'PAY.' }));
    const record = await run(dir, { task: ['lost'] });
    expect(exitOf(record)).toBe(1);
    expect(report(record).agents[0]).toMatchObject({ cells: [], volume: null });
    expect(renderReport(report(record), { colour: false, width: 100 })).not.toContain('pass^');
    write('agent.mjs', careful);
    const mended = await run(dir, { task: ['lost'] });
    expect(exitOf(mended)).toBe(0);
    expect((await gate(mended, { spec: dir })).rules.at(-1)).toMatchObject({
      verdict: 'inconclusive',
      detail: expect.stringContaining('only pinned tasks were run'),
    });
  });

  test.each([
    [{}, [{ kind: 'lost-response' }]],
    [{ pin: [{ ...lostCharge, kind: 'reset' }] }, [{ kind: 'reset' }]],
    [{ pin: [] }, []],
  ])('that is like a pinned one has its pins, unless it gives its own: %j', async (keys, faults) => {
    const tasks = [{ ...pay, pin: [lostCharge], trials: 1 }];
    const record = await run(tillProject(naive, { tasks }, promoted(keys)).dir, { task: ['lost'] });
    expect(record.trials).toMatchObject([{ faults }]);
  });

  test('that was cut off is no pass, and is resumed', async () => {
    const { dir } = tillProject(careful, {}, lost);
    const stop = new AbortController();
    const cut = await run(dir, {
      signal: stop.signal,
      onProgress: ({ passed }) => passed === 1 && stop.abort(),
    });
    expect(report(cut)).toMatchObject({
      unfinished: { remaining: 3 },
      agents: [{ pinned: [{ verdict: 'inconclusive' }] }],
    });
    const finished = await resume(cut.location);
    expect([finished.trials.length, exitOf(finished)]).toEqual([4, 0]);
  });

  test('that is newer than a run leaves its gate open', async () => {
    const { dir, write } = tillProject(naive);
    const record = await run(dir);
    write(...Object.entries(lost)[0]);
    expect((await gate(record, { spec: join(dir, 'seatrial.json') })).verdict).toBe('inconclusive');
    expect((await recheck(record, dir)).report.gate.verdict).toBe('inconclusive');
  });

  test('that has changed since a run leaves its gate open', async () => {
    const { dir, write } = tillProject(careful, {}, lost);
    const record = await run(dir);
    const verdicts = [];
    for (const keys of [
      {},
      { trials: 1 },
      { trials: 9 },
      { input: 'PAY.' },
      { expect: [{ answer: true }] },
    ]) {
      write(...Object.entries(promoted({ pin: [lostCharge], ...keys }))[0]);
      verdicts.push((await gate(record, { spec: dir })).verdict);
    }
    expect(verdicts).toEqual(['pass', 'pass', 'inconclusive', 'inconclusive', 'inconclusive']);
  });

  test('is rechecked in a run of its own', async () => {
    const { dir, write } = tillProject(careful, { never: [] }, lost);
    const record = await run(dir, { task: ['lost'] });
    write(...Object.entries(promoted({ pin: [lostCharge], expect: [{ answer: true, equals: 'no' }] }))[0]);
    expect((await recheck(record, dir)).report.gate.verdict).toBe('fail');
  });

  test.skipIf(noBubblewrap)('is hidden from a sandboxed agent (needs bubblewrap)', async () => {
    const spy = {
      agent: { command: 'cat till.mjs seatrial.regressions/*; true' },
      sandbox: 'required',
      trials: 1,
    };
    const [{ answer }] = (await run(tillProject('', spy, lost).dir, { task: ['pay'] })).trials;
    expect(answer).toContain('idempotency-key');
    expect(answer).not.toContain('lost-response');
  });

  test.each([
    [{ like: 'pya' }, /lost\.yaml:1:\d+: the spec has no task "pya"\. Did you mean "pay"/],
    [{ id: 'pay' }, /the id "pay" is used twice/],
    [{ pins: [] }, /unknown key "pins".*Did you mean "pin"/],
    [{ pin: [{ ...lostCharge, kind: 'lost-reply' }] }, /lost-re/],
    [{ pin: [{ ...lostCharge, service: 'til' }] }, /unknown service "til"/],
    [{ pin: [{ ...lostCharge, step: 4 }] }, /unknown key "step"/],
    [{ pin: [{ ...lostCharge, name: 'POST /charges?a=1' }] }, /without its query/],
    [{ pin: [{ ...lostCharge, name: 'POST /charges/{{order}}' }] }, /a pin takes no variables/],
    [{ pin: [lostCharge, { ...lostCharge, kind: 'reset' }] }, /an earlier pin is on the same call/],
  ])('is refused as %j', async (keys, message) => {
    await expect(plan(tillProject(naive, {}, promoted(keys)).dir)).rejects.toThrow(message);
  });
});
