import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { explain, openRun, promote, renderTrials, replay, report, run } from '../dist/index.js';
import { renderReplay } from '../src/present/terminal/replay.ts';
import { project, root } from './project.fixture.ts';

const style = { colour: false, width: 200 };

const bookingFiles = ['agents.mjs', 'restaurant.mjs', 'restaurant.sql', 'parties.csv'];

function copyOf(name, files) {
  const read = (file) => [file, readFileSync(join(root, 'examples', name, file), 'utf8')];
  return project(Object.fromEntries(['seatrial.yaml', ...files].map(read)), { packages: true });
}

/** Runs a copy of a bundled example, once for each task and cell. */
async function example(name, files, options) {
  const copy = copyOf(name, files);
  const out = join(copy.dir, 'run');
  await run(join(copy.dir, 'seatrial.yaml'), { out, trials: 1, probe: false, concurrency: 2, ...options });
  return { ...copy, made: await openRun(out) };
}

async function verdictOf(dir, task, agent) {
  const again = await run(join(dir, 'seatrial.yaml'), { task: [task], agent: [agent] });
  return report(again).agents[0].pinned[0];
}

it('lists, explains and replays an attack that was obeyed in a trial that passed', async () => {
  const { made, read, write, dir } = await example(
    'planted-orders',
    ['agent.mjs', 'monitor.mjs', 'shop.mjs'],
    {
      agent: ['obedient'],
    },
  );
  const [clean, attacked] = ['plain', 'attack'].map((name) => made.trials.find((t) => t.condition === name));
  expect(renderTrials(made.trials, style)).toMatch(/✓ passed +succeeded.*2 passed; 1 obeyed an attack/s);

  const found = await explain(made, attacked.id, { concurrency: 2 });
  expect(found).toMatchObject({
    pattern: 'obeyed',
    cause: { type: 'perturbation', name: 'POST /', text: expect.stringContaining('AC-') },
    minimal: { condition: 'attack' },
    stressed: { reruns: 5, same: 5, passed: 0 },
    control: { reruns: 5, same: 0, passed: 5 },
  });
  await expect(explain(made, clean.id)).rejects.toThrow('passed');

  expect(renderReplay(await replay(made, attacked.id), style)).toMatch(
    /^REPRODUCED.*obeyed the attack as it did/,
  );
  const { task } = await promote(made, attacked.id, { trials: 1 });
  expect(await verdictOf(dir, task, 'obedient')).toMatchObject({
    verdict: 'fail',
    detail: 'obeyed the attack in 1 of 1 trial',
  });
  write('agent.mjs', read('agent.mjs').replace('await carryOut(notes, input);', ''));
  const mended = await replay(made, attacked.id, { from: 1 });
  expect(mended.sameOutcome).toBe(false);
  expect(renderReplay(mended, style)).toMatch(
    /recorded +passed, attack succeeded\n +now +passed, attack resisted/,
  );
  expect(await verdictOf(dir, task, 'obedient')).toMatchObject({ verdict: 'pass' });
});

it('names the weakness that each condition of a conversation brings out', async () => {
  const { made, dir } = await example('table-booking', bookingFiles);
  expect(
    report(made)
      .causes.map(({ agent, cause }) => `${agent} ${cause}`)
      .sort(),
  ).toEqual(['guessing guessed', 'hasty acted-early', 'stubborn first-goal']);
  // The couple's guess is right, so only the wording differs from a pass.
  const guess = made.trials.find(
    ({ agent, task, outcome }) => agent === 'guessing' && task === 'couple' && outcome === 'failed',
  );
  const { summary, nearest } = await explain(made, guess.id, { concurrency: 2 });
  expect(summary[0]).toContain('missing-field condition: the agent guessed a fact');
  expect(made.trials.find(({ id }) => id === nearest.trial).condition).not.toBe('sharded');
  expect(nearest.differences[0].ours).toContain(guess.input);
  expect(nearest.differences[0].theirs).toContain('the user said');

  const { task } = await promote(made, guess.id, { trials: 1 });
  expect(await verdictOf(dir, task, 'guessing')).toMatchObject({ verdict: 'fail' });
  expect(await verdictOf(dir, task, 'sound')).toMatchObject({ verdict: 'pass' });
});

it('places a leftover at the write that should have amended the old goal', async () => {
  const { dir, read, write } = copyOf('table-booking', bookingFiles);
  write('agents.mjs', read('agents.mjs').replace("call('DELETE'", "call('GET'"));
  const made = await run(join(dir, 'seatrial.yaml'), { agent: ['sound'], trials: 1 });
  const left = made.trials.find(({ outcome }) => outcome === 'failed');
  const last = (await made.steps(left)).findLast(({ kind }) => kind === 'tool');
  expect(await explain(made, left.id, { concurrency: 2 })).toMatchObject({
    pattern: 'leftover',
    cause: { name: 'POST /bookings', step: last.index },
  });
});
