import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { explain, promote, run } from '../dist/index.js';
import { project } from './project.fixture.ts';

// A hold has a random id, and paying it twice charges twice unless the key is the same.
const shop = `export default () => {
  const paid = new Map();
  return async (request) => {
    const { pathname } = new URL(request.url);
    if (pathname === '/state') return Response.json([...paid.values()]);
    if (pathname === '/holds') return Response.json({ id: crypto.randomUUID(), at: new Date() });
    const { key, day } = await request.json();
    paid.set(key, day);
    return Response.json({ ok: true });
  };
};`;

// A scripted model. It reads only ISO dates, and told to guess, it is a day out two times in five.
const model = `export default ({ messages: [{ content }], random }) =>
  ({ text: /guess/.test(content) && random() < 0.4 ? '2026-05-03' : (/\\d{4}-\\d\\d-\\d\\d/.exec(content)?.[0] ?? 'today') });`;

const agent = (key) => `export default async ({ input, env }) => {
  const once = crypto.randomUUID();
  async function post(url, body) {
    for (let tries = 0; tries < 30; tries++) {
      const init = { method: 'POST', body: JSON.stringify(body()), headers: { 'content-type': 'application/json' } };
      const reply = await fetch(url, init).catch(() => null);
      if (reply?.ok) return reply.json();
    }
  }
  const { id } = await post(env.SHOP + '/holds', () => ({}));
  const { choices } = await post(env.OPENAI_BASE_URL + '/chat/completions', () => ({ model: 'm', messages: [{ role: 'user', content: input }] }));
  await post(env.SHOP + '/holds/' + id + '/pay', () => ({ key: ${key}, day: choices[0].message.content }));
  return 'Booked.';
};`;

function booking({ input = 'Please book a room for {{day}}.', key = 'once', ...keys }) {
  const files = project({
    'shop.mjs': shop,
    'model.mjs': model,
    'agent.mjs': agent(key),
    'seatrial.json': {
      agent: { module: './agent.mjs', isolate: false, env: { SHOP: '${shop.url}' } },
      services: {
        shop: { type: 'http', module: './shop.mjs' },
        llm: { type: 'model', script: './model.mjs' },
      },
      tasks: [
        {
          id: 'book',
          input,
          vars: { day: { date: '2026-05-02' } },
          expect: [{ http: '/state', equals: ['2026-05-02'] }],
        },
      ],
      faults: {
        burstiness: 0,
        use: [
          { kind: 'server-error', service: 'shop' },
          { kind: 'lost-response', service: 'shop' },
        ],
      },
      ...{ trials: 8, epsilon: [0], lambda: [0.5], concurrency: 1, sandbox: 'off', ...keys },
    },
  });
  return { ...files, sweep: () => run(join(files.dir, 'seatrial.json')) };
}

const busiest = ({ trials }) =>
  trials
    .filter(({ outcome }) => outcome === 'failed')
    .sort((a, b) => b.faults.length + b.perturbations.length - a.faults.length - a.perturbations.length)[0];

describe('explain', () => {
  it('shrinks to the fault, which promote pins until the agent is fixed', async () => {
    const { sweep, json, cli, write, read, dir } = booking({ key: 'crypto.randomUUID()', lambda: [0.7] });
    const swept = await sweep();
    const trial = busiest(swept);
    const lost = trial.faults.find(({ kind, name }) => kind === 'lost-response' && name.endsWith('/pay'));
    expect(trial.faults.length).toBeGreaterThan(2);

    const { data, stderr } = await json(['explain', 'latest', trial.id]);
    expect(stderr).toMatch(/^Budget: at most 200 reruns/);
    expect(data).toMatchObject({
      format: 1,
      cause: { type: 'fault', step: lost.step, name: lost.name },
      minimal: { faults: [lost], perturbations: [] },
      pattern: 'repeated-write',
    });

    const { stdout } = await cli(['promote', 'latest', trial.id]);
    expect(stdout).toContain('Wrote');
    expect(readdirSync(join(swept.location, 'children'))).toHaveLength(1);
    const file = 'seatrial.regressions/book-lost-response.yaml';
    expect(read(file)).toContain(
      '{ kind: lost-response, service: shop, name: POST /holds/*/pay, occurrence: 1, arguments: [ key, day ] }',
    );

    const again = ['run', 'seatrial.json', '--lambda', '0', '--trials', '1'];
    expect((await cli(again)).code).toBe(1);

    expect(await promote(swept, trial.id)).toMatchObject({ written: false });
    write(file, 'like: book\n');
    await expect(promote(swept, trial.id, { id: 'book-lost-response' })).rejects.toThrow('already a task');
    expect(await promote(swept, trial.id)).toMatchObject({ task: 'book-lost-response-2', written: true });
    expect(read(file)).toBe('like: book\n');

    write('agent.mjs', agent('once'));
    expect((await cli(again)).code).toBe(0);
    expect(existsSync(join(dir, 'seatrial.regressions/book-lost-response-2.yaml'))).toBe(true);
  });

  it('shrinks to the rewording, and names the step that misread it', async () => {
    const perturb = { use: ['date-format', 'distractor', 'casing'] };
    const swept = await booking({ epsilon: [0.2], trials: 3, perturb }).sweep();
    const trial = busiest(swept);
    expect(trial.perturbations).toHaveLength(3);
    const reading = (await swept.steps(trial)).find(({ kind }) => kind === 'model');
    const { cause, minimal } = await explain(swept, trial.id);
    const date = trial.perturbations.find(({ relation }) => relation === 'date-format');
    expect(cause).toMatchObject({ type: 'perturbation', step: reading.index });
    expect(minimal).toMatchObject({
      faults: [],
      perturbations: [date],
      input: `Please book a room for ${date.after}.`,
    });
  });

  it('bisects to the decision, blames no fault, and says unknown on a small budget', async () => {
    const swept = await booking({ input: 'Book {{day}}, or guess.' }).sweep();
    const trial = busiest(swept);
    expect(trial.faults).not.toEqual([]);
    expect(await explain(swept, trial.id, { reruns: 3 })).toMatchObject({
      reruns: 3,
      cause: { type: 'unknown', step: null },
    });

    const decision = (await swept.steps(trial)).find(({ kind }) => kind === 'model');
    const { cause, minimal, forks } = await explain(swept, trial.id);
    expect(cause).toMatchObject({ type: 'decision', step: decision.index });
    expect(minimal.faults).toEqual([]);
    expect(forks.find(({ liveFrom }) => liveFrom > decision.index).chance).toMatchObject({
      value: 0,
      low: 0,
    });
    expect((await promote(swept, trial.id)).trials).toBeGreaterThan(5);
  });

  it('compares with the last green run, and refuses a trial that passed', async () => {
    const { sweep, write } = booking({ lambda: [0], trials: 1 });
    const green = await sweep();
    await expect(explain(green, green.trials[0].id)).rejects.toThrow(/passed/);
    write('agent.mjs', agent('once').replace('choices[0].message.content', "'soon'"));
    const red = await sweep();
    const { nearest, reruns } = await explain(red, red.trials[0].id, { reruns: 0 });
    expect(reruns).toBe(0);
    expect(nearest).toMatchObject({
      source: 'the last green run',
      differences: [{ aspect: 'arguments', step: 3 }],
    });
  });
});
