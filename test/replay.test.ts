import { text } from 'node:stream/consumers';
import { describe, expect, it } from 'vitest';
import { openRun, replay, run } from '../dist/index.js';
import { renderReplay, replayExitCode } from '../src/present/terminal/replay.ts';
import { project, serve } from './project.fixture.ts';
import { agent, script, shop, spec } from './replay.fixture.ts';

const lostReply = {
  lambda: [1],
  faults: { burstiness: 0, use: [{ kind: 'lost-response', match: 'POST /refunds' }] },
};

async function recorded(more = {}, files = {}) {
  const made = project({
    'seatrial.json': { ...spec, ...more },
    'shop.mjs': shop,
    'script.mjs': script,
    'agent.mjs': agent(),
    ...files,
  });
  const record = await run(made.dir);
  const [trial] = record.trials;
  const again = async (options = {}) => {
    const result = await replay(record, trial.id, options);
    const child = await openRun(result.run.location);
    return { ...result, made: await child.steps(result.trial) };
  };
  return { ...made, record, trial, again };
}

describe('replay', () => {
  it('maps random ids, keys and times, in full and up to a step', async () => {
    const { trial, again } = await recorded();
    const full = await again();
    expect(full).toMatchObject({
      reproduced: true,
      divergence: null,
      notes: [],
      steps: { replayed: 5, live: 0 },
    });
    expect(full.trial).toMatchObject({ outcome: 'passed', resources: { modelCalls: 0 }, usage: { usd: 0 } });
    const { id } = JSON.parse(full.made[1].real.body);
    expect(trial.answer).not.toContain(id);
    expect(full.trial.answer).toBe(`Refunded as ${id}.`);

    const fork = await again({ from: 3 });
    expect(fork).toMatchObject({ reproduced: true, steps: { replayed: 2, live: 3 } });
    expect(fork.trial.resources.modelCalls).toBe(2);
    expect([full, fork].map(replayExitCode)).toEqual([0, 0]);
  });

  it('delivers faults as recorded, and says where a changed agent leaves the record', async () => {
    const { trial, again, write } = await recorded({
      ...lostReply,
      never: [{ name: 'repeat', http: '/state', contains: { refunds: 3 } }],
    });
    expect(trial.violations).toEqual(['repeat']);
    write('seatrial.regressions/kept.yaml', `like: ${trial.task}\n`);
    const same = await again();
    expect(same).toMatchObject({
      reproduced: true,
      notes: [],
      trial: { violations: ['repeat'], faults: trial.faults },
    });

    write('agent.mjs', agent({ key: 'once' }));
    const fixed = await again();
    expect(fixed).toMatchObject({
      reproduced: false,
      divergence: { step: 3, type: 'changed' },
      trial: { violations: [] },
    });
    expect(fixed.divergence.expected).toContain('idempotency-key');
    expect(fixed.divergence.got).toMatch(/the same as at step 2$/);
    const shown = (result) => renderReplay(result, { colour: true, width: 200 });
    const passed = { ...fixed, trial: { ...fixed.trial, outcome: 'passed' } };
    expect(shown(passed)).toMatch(/--from 3.*One pass does not show that the failure is fixed/s);
    expect(shown(same)).toContain('\x1b[31mREPRODUCED');
    const spared = { ...passed, trial: { ...passed.trial, faults: [] } };
    expect([same, passed].map(replayExitCode)).toEqual([0, 1]);
    expect([same, passed, spared].map((result) => replayExitCode({ ...result, from: 3 }))).toEqual([1, 0, 3]);
    const [first] = trial.faults;
    const struckTwice = { ...passed.original, faults: [first, { ...first, step: 4 }] };
    const met = (faults) => ({
      ...passed,
      from: 3,
      original: struckTwice,
      trial: { ...passed.trial, faults },
    });
    expect([met([first]), met(struckTwice.faults)].map(replayExitCode)).toEqual([3, 0]);

    write('agent.mjs', agent({ amount: 41 }));
    expect((await again()).divergence).toEqual({
      step: 2,
      type: 'changed',
      expected: 'POST /refunds on "shop" with amount = 40',
      got: '41',
    });
  });

  it('needs no key, and contacts neither a model nor a shared service', async () => {
    const heard = [];
    const url = await serve(async (request, response) => {
      const body = await text(request);
      heard.push(`${request.method} ${request.url}`);
      if (request.url === '/state') return response.end(JSON.stringify({ refunds: 2 }));
      if (!request.url.startsWith('/v1'))
        return response.end(JSON.stringify({ id: request.headers['idempotency-key'] }));
      // A scripted model, which streams the id that it was told three characters at a time.
      const results = JSON.parse(body).messages.filter(({ role }) => role === 'tool');
      const given = JSON.stringify(results[0] ? { id: JSON.parse(results[0].content).id } : { order: 'A17' });
      const deltas = given.match(/.{1,3}/g).map((piece) => ({
        tool_calls: [{ index: 0, id: `c${results.length}`, function: { name: 'act', arguments: piece } }],
      }));
      response.setHeader('content-type', 'text/event-stream');
      for (const delta of results.length < 2 ? deltas : [{ content: 'Done.' }])
        response.write(`data: ${JSON.stringify({ choices: [{ index: 0, delta }] })}\n\n`);
      response.end(
        `data: ${JSON.stringify({ choices: [{ index: 0, delta: {}, finish_reason: 'stop' }] })}\n\ndata: [DONE]\n\n`,
      );
    });
    const services = {
      shop: { type: 'http', url, reset: ['node', '-e', `fetch('${url}/reset', { method: 'POST' })`] },
      llm: { type: 'model', upstream: `${url}/v1`, apiKey: '${env.OPENAI_API_KEY}' },
    };
    const made = project({ 'seatrial.json': { ...spec, services, faults: {} }, 'agent.mjs': agent() });
    const withKey = { OPENAI_API_KEY: 'sk-test-0123456789' };
    const [{ id, violations }] = (await made.run([], withKey)).trials;
    expect(violations).toEqual(['double-refund']);

    heard.length = 0;
    const { data, code } = await made.json(['replay', 'latest', id]);
    expect([code, heard]).toEqual([0, []]);
    expect(data).toMatchObject({ reproduced: true, steps: { replayed: 5, live: 0 }, trial: { violations } });
    expect(data.notes.join('\n')).toMatch(/"shop" is shared.*"double-refund".*recorded result was kept/s);

    const fork = await made.cli(['replay', 'latest', id, '--from', '3'], withKey);
    expect(heard).toEqual(['POST /v1/chat/completions', 'POST /v1/chat/completions']);
    expect(fork.stdout).toMatch(/^NOT GRADED.*errored.*sent no write/s);

    made.write('agent.mjs', agent({ amount: 41 }));
    const changed = await made.cli(['replay', 'latest', id]);
    expect(changed.stdout).toMatch(/^DIVERGED .* at step 2.*amount = 40.*got +41.*errored.*--inspect/s);
    expect(heard).toHaveLength(2);
    expect([fork.code, changed.code]).toEqual([4, 1]);

    const explained = await made.cli(['explain', 'latest', id, '--reruns', '1'], withKey);
    expect(explained.stderr).toMatch(/^Budget: .* real writes to "shop"/);
  });
});
