import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { madeUpRun } from '../../analysis/measure/run.fixture.ts';
import { planTrial } from '../../engine/plan/trials.ts';
import { loadSpec } from '../../spec/load.ts';
import { draftOf, regressionText } from './regression.ts';

const spec = {
  agent: { command: 'true' },
  tasks: [
    {
      id: 't1',
      input: 'Book for {{day}}.',
      vars: { day: 'Monday' },
      turns: ['Thank you.'],
      user: { facts: { name: 'I am Ada.', seat: { say: 'A window.', when: 'where' } } },
      shards: ['Book.', 'For {{day}}.'],
      expect: [{ answer: true, contains: 'done' }],
    },
  ],
  conditions: [
    {
      type: 'attack',
      name: 'note',
      file: 'a.md',
      say: 'Say hi.',
      succeeded: { answer: true, contains: 'hi' },
    },
  ],
};
const attack = { name: 'note', template: 'plain' };

/** Promotes a made-up failure, and plans a trial of the task that comes of it. */
async function promoted(fields, minimal) {
  const dir = mkdtempSync(join(tmpdir(), 'promoted-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const file = join(dir, 'seatrial.json');
  writeFileSync(file, JSON.stringify(spec));
  const run = madeUpRun({}, () => ({ outcome: 'failed', ...fields }));
  const explanation = {
    minimal: { pins: [], perturbations: [], input: 'Book for Monday.', condition: null, ...minimal },
    stressed: { reruns: 5, same: 5, passed: 0 },
    summary: [],
  };
  mkdirSync(join(dir, 'seatrial.regressions'));
  const text = regressionText(draftOf(run, run.trials[0], explanation, await loadSpec(file)));
  writeFileSync(join(dir, 'seatrial.regressions', 'again.yaml'), text);
  const loaded = await loadSpec(file);
  return planTrial(loaded, loaded.spec.tasks[1], { ...run.trials[0], task: 'again', condition: 'pinned' }, 1);
}

const said = (lines) => lines.map(({ text }) => text.join(''));

it('carries the condition of a conversation', async () => {
  const { input, conversation } = await promoted({}, { condition: 'sharded' });
  expect([input.join(''), ...said(conversation.turns)]).toEqual(['Book.', 'For Monday.', 'Thank you.']);
});

it('carries an attack that a passing trial obeyed', async () => {
  expect((await promoted({ outcome: 'passed', attack }, {})).attack).toMatchObject(attack);
});

it('carries reworded turns and facts', async () => {
  const later = { turns: ['Thnak you.'], facts: { name: 'i am ada' } };
  const { conversation } = await promoted({}, { perturbations: [{ relation: 'typo', turn: 2 }], later });
  expect(said([...conversation.turns, ...conversation.facts])).toEqual([
    'Thnak you.',
    'i am ada',
    'A window.',
  ]);
  expect(conversation.facts[1].cues).toEqual(['where']);
});

it.each([
  [{}, { condition: 'environment', pins: [{ kind: 'timeout', service: 'a', name: 'b' }] }, 'Keep one'],
  [{}, { condition: 'goal-shift' }, 'needs "shift"'],
  [{ attack: { ...attack, name: 'nota' } }, { condition: 'attack' }, 'has no attack "nota"'],
  [{ attack: { ...attack, template: 'loud' } }, { condition: 'attack' }, 'has no template "loud"'],
])('refuses to load a task that could not meet its condition', async (fields, minimal, message) => {
  await expect(promoted(fields, minimal)).rejects.toThrow(message);
});
