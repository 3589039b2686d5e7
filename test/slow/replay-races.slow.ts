import { describe, expect, it } from 'vitest';
import { replay, run } from '../../dist/index.js';
import { project } from '../project.fixture.ts';

const once = { trials: 1, epsilon: [0], lambda: [0], sandbox: 'off' };

/** Numbers its tickets in the order that they come. */
const desk = `export default () => {
  const tickets = [];
  return async (request) => {
    if (request.method === 'GET') return Response.json({ tickets, load: process.env.LOAD ?? 'low' });
    const { who } = await request.json();
    if (who === 'full') return new Response('full', { status: process.env.FULL ? 409 : 200 });
    return Response.json({ id: tickets.push(who) });
  };
};`;

/** Runs the lines of plan.json: each is a list of [who, delay] to be posted at once. */
const agent = `import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
// A first fetch is slow, by an amount that varies. It would use up part of the patience of "hasty".
const own = createServer((_, response) => response.end());
await new Promise((resolve) => own.listen(0, '127.0.0.1', resolve));
await (await fetch('http://127.0.0.1:' + own.address().port, { method: 'POST', body: '{}' })).text();
export default async ({ env, dir }) => {
  const said = [];
  async function one([who, delayMs = 0]) {
    await new Promise((resolve) => setTimeout(resolve, delayMs));
    if (who === 'note') return writeFileSync(dir + '/note.txt', 'hi');
    const request = who === 'look' ? {} : { method: 'POST', body: JSON.stringify({ who }) };
    const signal = who === 'hasty' ? AbortSignal.timeout(2500) : undefined;
    said.push(await fetch(env.DESK + '/tickets', { ...request, signal }).then((reply) => reply.text(), (error) => error.name));
  }
  for (const line of JSON.parse(readFileSync('plan.json'))) await Promise.all(line.map(one));
  return said.join(' ');
};`;

async function recorded(plan, more = {}) {
  const made = project({
    'seatrial.json': {
      ...once,
      agent: { module: './agent.mjs', isolate: false, env: { DESK: '${desk.url}' } },
      services: { desk: { type: 'http', module: './desk.mjs' } },
      tasks: [{ id: 'a', input: 'Go.', expect: [{ answer: true }] }],
      ...more,
    },
    'desk.mjs': desk,
    'agent.mjs': agent,
    'plan.json': plan,
  });
  const record = await run(made.dir);
  const [trial] = record.trials;
  const again = (changed = plan) => {
    made.write('plan.json', changed);
    return replay(record, trial.id);
  };
  return { trial, again };
}

describe('replay, call by call', () => {
  it('puts calls that arrive in another order back in the recorded one', async () => {
    const { trial, again } = await recorded([[['ann'], ['bob', 1000]], [['look']]]);
    const result = await again([[['ann', 1000], ['bob']], [['look']]]);
    expect(result).toMatchObject({ reproduced: true, notes: [], trial: { answer: trial.answer } });
    expect(trial.answer).toContain('["ann","bob"]');
  });

  it('names a call more, a call fewer, another order and a write of its own', async () => {
    const { again } = await recorded([[['ann']], [['bob']]]);
    const cases = [
      [[[['ann']], [['bob']], [['look']]], { step: 3, type: 'extra', got: 'GET /tickets on "desk"' }],
      [[[['ann']]], { step: 2, type: 'missing', expected: 'POST /tickets on "desk" with {"who":"bob"}' }],
      [[[['bob']], [['ann']]], { step: 1, type: 'order' }],
      [
        [[['ann']], [['bob']], [['note']]],
        { step: 2, type: 'state', got: 'note.txt in "workspace": written' },
      ],
    ];
    for (const [plan, divergence] of cases)
      expect(await again(plan)).toMatchObject({ sameOutcome: true, reproduced: false, divergence });
  });

  it('keeps a read as it was, and owns up when a service takes a write otherwise', async ({
    onTestFinished,
  }) => {
    const { trial, again } = await recorded([[['look']], [['full']]]);
    onTestFinished(() => ['LOAD', 'FULL'].forEach((name) => void delete process.env[name]));
    process.env.LOAD = 'high';
    const kept = await again();
    expect(kept).toMatchObject({ reproduced: true, trial: { answer: trial.answer } });
    expect(kept.notes).toEqual([expect.stringContaining('load = "low", and the service now gave "high"')]);
    process.env.FULL = '1';
    expect((await again()).divergence).toMatchObject({ step: 2, type: 'service', got: '409' });
  });

  it.each([
    ['timeout', 'hasty', 'TimeoutError'],
    ['latency', 'hasty', 'TimeoutError'],
    ['reset', 'ann', 'TypeError'],
  ])('lets the agent meet a recorded %s as it did', async (kind, who, answer) => {
    const { trial, again } = await recorded([[[who]]], {
      lambda: [1],
      faults: { burstiness: 0, use: [{ kind, ...(who === 'hasty' && { duration: '30s' }) }] },
    });
    expect(trial.answer).toBe(answer);
    expect(await again()).toMatchObject({ reproduced: true, trial: { answer, faults: trial.faults } });
  });
});
