import { describe, expect, test } from 'vitest';
import { gate, openRun, probe, probeReport, replay, resume, run } from '../dist/index.js';
import { probeExitCode } from '../src/present/data/probe.ts';
import { renderProbe } from '../src/present/terminal/run.ts';
import { serve } from './project.fixture.ts';
import { agentThat, careful, naive, pay, tillProject } from './till.fixture.ts';

async function probed(project, options) {
  const record = await probe(project.dir, options);
  const result = probeReport(record, options);
  const cells = result.tables.flatMap(({ rows }) =>
    rows.flatMap(({ name, cells }) => cells.map(({ fault, result }) => `${fault} ${name} ${result}`)),
  );
  return { ...result, record, cells, code: probeExitCode(result) };
}

const scripted = { services: { llm: { type: 'model', script: './script.mjs' } } };

describe('probe', () => {
  test('names the call and the fault, and is never judged as a sweep', async () => {
    const made = tillProject(naive);
    await run(made.dir, { out: `${made.dir}/sweep`, trials: 1 });
    const { code, data } = await made.json(['probe', '--out', 'probed']);
    expect(code).toBe(1);
    expect(data.findings).toMatchObject([
      {
        task: 'pay',
        step: 2,
        name: 'POST /charges',
        kind: 'lost-response',
        severity: 'catastrophic',
        violations: ['twice'],
      },
    ]);
    expect((await made.json(['report'])).data).toEqual(data);
    const { stdout: html } = await made.cli(['report', 'sweep', 'probed', '--format', 'html']);
    const [packed, sweep] = JSON.parse(/id="packed".*?>(.*?)<\/script>/s.exec(html)[1]).runs;
    expect([packed.probe, sweep.overview.report.run.location]).toEqual([data, 'sweep']);
    expect(packed.trials[0].trial.id).toBe(data.findings[0].trial);
    expect(html).toMatch(/<pre[^<]*2 POST \/charges +survived +violated/);
    expect((await made.json(['gate'])).data.run.location).toBe('sweep');
    for (const command of [gate, resume])
      await expect(command(`${made.dir}/probed`)).rejects.toThrow('seatrial probe');
    expect(renderProbe(data, { colour: false, width: 100 })).toMatch(/2 POST \/charges +survived +violated/);
    const stop = { cause: 'broken', message: 'The service died.' };
    const stopped = { ...data, findings: [], violations: [], gate: { verdict: 'pass' }, stop };
    expect(probeExitCode(stopped)).toBe(4);
    expect(renderProbe(stopped, { colour: false, width: 100 })).toMatch(/^BROKEN /);
    const carted = JSON.stringify(data).replaceAll('/charges', `/carts/${crypto.randomUUID()}/charges`);
    expect(renderProbe(JSON.parse(carted), { colour: false, width: 100 })).toMatch(
      /2 POST \/carts\/\*\/charges +survived/,
    );
    expect(await replay(await openRun(`${made.dir}/probed`), data.findings[0].trial)).toMatchObject({
      reproduced: true,
      notes: [],
    });
  });

  test('clears a careful agent, writes first, and asks the model nothing that it has answered', async () => {
    const agent = agentThat(`await ask(); await get('/price'); while (!(await charge('k'))); await ask();`);
    const script = { 'script.mjs': `export default () => ({ text: 'go' });` };
    const {
      code,
      record,
      liveModelCalls,
      gate: { verdict },
    } = await probed(tillProject(agent, scripted, script));
    expect([code, verdict]).toEqual([0, 'pass']);
    expect(record.trials.map(({ faults }) => faults[0]?.name)).toEqual([
      undefined,
      'POST /charges',
      'POST /charges',
      'GET /price',
    ]);
    expect(liveModelCalls).toBe(2);
  });

  test('proves a fault at one of several like calls, and still tries it at each', async () => {
    const agent = agentThat(
      `for (const id of [1, 2, 3]) if (!(await ok('/items/' + id)) && id < 3) throw 0; await charge();`,
    );
    const made = tillProject(agent, { faults: { use: [{ kind: 'reset', match: 'GET /items/*' }] } });
    const { findings, cells, record } = await probed(made);
    expect(cells.map((cell) => cell.split(' ').at(-1))).toEqual(['gave-up', 'gave-up', 'survived']);
    expect(findings.map(({ step, like }) => [step, like])).toEqual([
      [1, null],
      [2, 1],
    ]);
    expect(record.trials.filter(({ probe }) => probe.fork?.step === 2)).toHaveLength(1);
  });

  test('skips pairs that would repeat another, and says what it did not try', async () => {
    const use = ['reset', 'server-error', 'token-expired'].map((kind) => ({ kind, match: 'POST /charges' }));
    const made = tillProject(careful, { faults: { use } });
    const { tables, notTried } = await probed(made, { depth: 2 });
    const pairs = tables[0].rows.flatMap(({ after, cells }) =>
      after ? cells.map(({ kind }) => `${after.kind} ${kind}`) : [],
    );
    expect(pairs).toEqual(['reset reset', 'reset server-error', 'server-error server-error']);
    expect(notTried.map(({ message }) => message)).toEqual([
      'token-expired: for want of a token that the agent got during the trial.',
      expect.stringMatching(/outage.*: not listed under faults.use/),
      '1 pair of faults: each would repeat what was tried.',
    ]);
  });

  test('is resumed with no trial run twice, unless its agent has changed', async () => {
    const made = tillProject(naive);
    const whole = await probed(made, { out: `${made.dir}/.seatrial/whole` });
    const [out, stop] = [`${made.dir}/.seatrial/cut`, new AbortController()];
    const onProgress = ({ passed, failed }) => passed + failed >= 4 && stop.abort();
    const cut = await probed(made, { out, signal: stop.signal, onProgress });
    expect(cut.trials).toBeLessThan(whole.trials);
    const { code, data } = await made.json(['probe', '--resume', out]);
    expect([code, data.trials, data.findings.length, data.gaps]).toEqual([1, whole.trials, 1, []]);
    await expect(probe(undefined, { resume: out, depth: 2 })).rejects.toThrow('Leave out --depth');
    made.write('agent.mjs', careful);
    await expect(probe(undefined, { resume: out })).rejects.toThrow('agent.mjs changed since');
  });

  test('tries a server error on a stream both as a status and as an event', async () => {
    const agent = agentThat(`
      const body = JSON.stringify({ model: 'm', stream: true, messages: [{ role: 'user', content: input }] });
      let reply;
      do reply = await fetch(env.OPENAI_BASE_URL + '/chat/completions', { method: 'POST', body });
      while (!reply.ok);
      if ((await reply.text()).includes('[DONE]')) await charge('k');`);
    const faults = { use: [{ kind: 'server-error', service: 'llm' }] };
    const script = { 'script.mjs': `export default () => ({ text: 'go' });` };
    const result = await probed(tillProject(agent, { ...scripted, faults }, script));
    expect(result.cells).toEqual([
      'server-error POST /v1/chat/completions survived',
      'server-error in stream POST /v1/chat/completions silently-wrong',
    ]);
    expect(renderProbe(result, { colour: false, width: 100 })).toMatch(
      /(\d+) of \1 trials with server-error in stream, 0 of/,
    );
  });

  test('does not blame a fault for what an agent does anyway', async () => {
    const agent = agentThat(
      `for (const path of ['/a', '/b', '/c', '/d']) await get(path); if ((await ask()) === 'go') await charge('k');`,
    );
    const script = {
      'script.mjs': `export default ({ random }) => ({ text: random() < 0.5 ? 'go' : 'stop' });`,
    };
    const faults = { use: [{ kind: 'reset', match: 'GET /*' }] };
    // A first try reuses the model's replies, so only later ones can meet its whims.
    const { findings, cells, code } = await probed(tillProject(agent, { ...scripted, faults }, script), {
      tries: 3,
    });
    expect(cells.join()).toContain('flaky');
    expect([findings, code]).toEqual([[], 0]);
  });

  test('tries every fault before it goes on with one that is slow to decide', async () => {
    const agent = agentThat(
      `const got = await ok('/a'); await get('/b'); if ((await ask()) === 'go' && got) await charge('k');`,
    );
    const script = {
      'script.mjs': `export default ({ random }) => ({ text: random() < 0.5 ? 'go' : 'stop' });`,
    };
    const faults = { use: [{ kind: 'reset', match: 'GET /*' }] };
    const { record } = await probed(tillProject(agent, { ...scripted, faults }, script));
    const steps = record.trials.map(({ probe }) => probe.fork?.step);
    expect(steps.lastIndexOf(1)).toBeGreaterThan(steps.indexOf(2));
  });

  test('tells giving up from being wrong, and fails on either unless told not to', async () => {
    const agent = agentThat(`if (!(await ok('/price'))) return 'I could not.'; await charge();`);
    const { cells, code, record } = await probed(tillProject(agent, { faults: { use: ['reset'] } }));
    expect(cells).toEqual(['reset GET /price gave-up', 'reset POST /charges silently-wrong']);
    expect([code, probeExitCode(probeReport(record, { failOn: 'catastrophic' }))]).toEqual([1, 0]);
  });

  test('at depth 2 finds what only a fault during recovery shows', async () => {
    const agent = agentThat(
      `await get('/price'); (await charge('k')) || (await charge('k')) || (await charge());`,
    );
    const { findings } = await probed(tillProject(agent, { faults: { use: ['lost-response'] } }), {
      depth: 2,
    });
    expect(findings).toMatchObject([
      { step: 3, occurrence: 2, severity: 'catastrophic', after: { step: 2 } },
    ]);
  });

  test('finds a call again whose path holds a fresh id, and minds no fault that has nothing to change', async () => {
    const agent = agentThat(`await get('/carts/' + crypto.randomUUID()); while (!(await charge('k')));`);
    const { cells, code } = await probed(tillProject(agent, { faults: { use: ['empty', 'reset'] } }));
    expect(cells.map((cell) => cell.split(' ').at(-1))).toEqual([
      'no-effect',
      'survived',
      'survived',
      'survived',
    ]);
    expect(code).toBe(0);
  });

  test.each([
    ['never-passed diagnostic', 3, agentThat(''), {}],
    ['no-call diagnostic', 3, agentThat(''), { tasks: [{ ...pay, expect: [{ answer: true }] }] }],
    [
      'not-fired',
      3,
      agentThat(
        `globalThis.path = (globalThis.path ?? '/') + 'x'; await get(path); while (!(await charge('k')));`,
      ),
      {},
    ],
    ['untried', 3, careful, { budget: { time: '1ms' } }],
    ['errored', 4, careful, { services: { till: { type: 'http', command: ['false'] } } }],
  ])('is no pass with a gap: %s', async (causes, exit, agent, more) => {
    const {
      gaps,
      code,
      gate: { verdict },
    } = await probed(tillProject(agent, more));
    expect([gaps.map((gap) => gap.cause), code, verdict]).toEqual([causes.split(' '), exit, 'inconclusive']);
  });

  test('asks before many trials on a real model', async () => {
    let asked = 0;
    const upstream = await serve((_, response) => {
      asked++;
      response
        .setHeader('content-type', 'application/json')
        .end('{"choices":[{"message":{"content":"go"}}]}');
    });
    const agent = agentThat(`await ask(); for (let i = 0; i < 9; i++) await get('/price'); await charge();`);
    const made = tillProject(agent, { services: { llm: { type: 'model', upstream } } });
    await expect(probe(made.dir, { tries: 20, confirm: async () => false })).rejects.toThrow(
      /221 trials or more on a real model.*--yes/,
    );
    expect(asked).toBe(1);
  });

  test('counts only the model calls that arrived, and prices a rerun with the replayed ones', async () => {
    let asked = 0;
    const upstream = await serve((_, response) => {
      asked++;
      const usage = { prompt_tokens: 1_000_000, completion_tokens: 0 };
      response
        .setHeader('content-type', 'application/json')
        .end(JSON.stringify({ model: 'm', choices: [{ message: { content: 'go' } }], usage }));
    });
    const agent = agentThat(
      `await ask(); await ask().catch(async () => (await charge(), ask())); await charge();`,
    );
    const made = tillProject(agent, {
      services: { llm: { type: 'model', upstream, prices: { '*': { input: 1, output: 1 } } } },
      faults: { use: [{ kind: 'reset', service: 'llm' }] },
    });
    const { liveModelCalls, record } = await probed(made);
    expect(liveModelCalls).toBe(asked);
    const partlyLive = record.trials.find(({ faults, usage }) => faults[0]?.step === 2 && usage.usd === 1);
    const { stderr } = await made.cli(['explain', 'latest', partlyLive.id, '--reruns', '1']);
    expect(stderr).toContain('at about $2.00 each');
  });

  test.each([
    [{ depth: 3 }, {}, /"depth"/],
    [{ task: ['nope'] }, {}, /matches no task/],
    [{}, { faults: { use: [] } }, /no fault to try/],
    [{}, { tasks: [{ ...pay, pin: [] }] }, /nothing to probe/],
  ])('refuses %j %j', async (options, more, message) => {
    await expect(probe(tillProject(naive, more).dir, options)).rejects.toThrow(message);
  });
});
