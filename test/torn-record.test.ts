import { appendFileSync, mkdirSync, readdirSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { openRun, plan, report, resume, run, show } from '../dist/index.js';
import { project, small } from './project.fixture.ts';

const spec = {
  ...small,
  trials: 4,
  concurrency: 1,
  agent: { module: './agent.mjs', isolate: false, env: { API: '${api.url}' } },
  services: { api: { type: 'http', module: './api.mjs' } },
  tasks: [{ id: 'a', input: 'go', expect: [{ answer: true, contains: 'the end' }] }],
};

function made(more = {}) {
  const user = project({
    'seatrial.json': { ...spec, ...more },
    'api.mjs': `export default () => () => new Response('x'.repeat(60_000));`,
    'words.mjs': `export const last = 'the end';`,
    'agent.mjs': `import { last } from './words.mjs';
      const get = async () => (await fetch(process.env.API)).text();
      export default async () => (await get()) + (await get()) + last;`,
  });
  return { ...user, out: join(user.dir, 'out') };
}

async function finished() {
  const user = made();
  const { trials } = await run(user.dir, { out: user.out });
  return { ...user, trials };
}

const counts = async (out) => report(await openRun(out)).agents[0].trials;

describe('a torn record', () => {
  it('opens wherever its summaries are cut or zeroed, and resumes to the full count', async () => {
    const { out, read, write } = await finished();
    const whole = read('out/trials.jsonl');
    const line = whole.indexOf('\n') + 1;
    const zeroed = (from, to) => whole.slice(0, from) + '\0'.repeat(to - from) + whole.slice(to);
    for (const [text, left] of [
      ['', 0],
      [whole.slice(0, -1), 3],
      [whole.slice(0, line + 20) + '\0'.repeat(4096), 1],
      [whole + '\0'.repeat(200_000), 4],
      [zeroed(0, line), 3],
      [zeroed(line - 20, line + 20), 2],
    ]) {
      write('out/trials.jsonl', text);
      expect(await counts(out)).toMatchObject({ planned: 4, passed: left });
    }
    appendFileSync(join(out, 'trials.jsonl'), '\0'.repeat(100_000));
    await resume(out);
    expect(await counts(out)).toMatchObject({ planned: 4, passed: 4 });
  });

  it('says which steps, body or header is damaged, and never gives part as the whole', async () => {
    const { out, read, write, trials } = await finished();
    const [first, second, third] = trials.map(({ id }) => id);
    const opened = await openRun(out);
    const steps = read(`out/steps/${first}.1.jsonl`);
    write(`out/steps/${first}.1.jsonl`, steps.slice(0, steps.indexOf('\n') + 1));
    write(`out/steps/${second}.1.jsonl`, steps.slice(0, 50));
    await expect(show(opened, first)).rejects.toThrow('missing or damaged (only 1 of 2 are there)');
    await expect(show(opened, second)).rejects.toThrow('missing or damaged');

    for (const name of readdirSync(join(out, 'bodies'))) truncateSync(join(out, 'bodies', name), 1);
    await expect(show(opened, third)).rejects.toThrow(/missing or damaged.*is not as it was written/);
    expect(await counts(out)).toMatchObject({ passed: 4 });
    // A later trial with the same body mends it.
    write('out/trials.jsonl', read('out/trials.jsonl').slice(0, -1));
    await resume(out);
    expect((await show(opened, third)).steps[0].real.body).toHaveLength(60_000);

    write('out/run.json', read('out/run.json').slice(0, 100));
    await expect(openRun(out)).rejects.toThrow("run.json: this is not a run's header, or it is damaged");
  });

  it('with no header yet cannot be resumed, and does not stand in the way of a new run', async () => {
    const { dir, out, write } = made({ trials: 1 });
    write('out/trials.jsonl', '');
    write('out/run.json.part', '{"form');
    mkdirSync(join(out, 'steps'));
    await expect(resume(out)).rejects.toThrow('stopped before it begins. Start it again.');
    expect((await run(dir, { out })).trials).toHaveLength(1);
  });
});

it('a long answer is graded and shown whole, and only its start is in the summary', async () => {
  const { out, trials } = await finished();
  expect([trials[0].outcome, trials[0].answer.length]).toEqual(['passed', 100_000]);
  expect((await show(await openRun(out), trials[0].id)).answer).toBe(`${'x'.repeat(120_000)}the end`);
});

it('a resume names the key, or the imported module, that has changed', async () => {
  const { dir, out, write } = made({ trials: 1 });
  await run(dir, { out });
  write('seatrial.json', { ...spec, trials: 1, concurrency: 3, seed: 99 });
  write('words.mjs', `export const last = 'fin';`);
  await expect(resume(out)).rejects.toThrow('"seed" in the spec and words.mjs changed since');
  expect(await counts(out)).toMatchObject({ passed: 1 });
});

it('a plan of over ten million trials is refused', async () => {
  const { dir } = made({ trials: 1_000_000, epsilon: [0, 0.1, 0.2], lambda: [0, 0.1, 0.2, 0.3] });
  await expect(plan(dir)).rejects.toThrow('12,000,000 trials, and the limit is 10,000,000');
});
