import { expect, test } from 'vitest';
import { project } from './project.fixture.ts';

const row = (id, Question, answer, file_name = '') =>
  JSON.stringify({
    task_id: id,
    Question,
    Level: 1,
    'Final answer': answer,
    file_name,
    'Annotator Metadata': {},
  });

const agent = `
  import { readdirSync, readFileSync } from 'node:fs';
  const input = readFileSync(0, 'utf8');
  const file = /The file (\\S+) is/.exec(input)?.[1];
  const only = file && readdirSync('.').join() === file;
  console.log('FINAL ANSWER: a guess\\n**FINAL ANSWER:** ' + (only ? readFileSync(file, 'utf8') : 'Lyon'));`;

function benchmark(rows) {
  return project({
    'gaia/metadata.jsonl': rows.join('\n'),
    'gaia/sum.txt': '$1,200',
    'gaia/other.txt': 'of another row',
    'agent.mjs': agent,
    'seatrial.json': {
      agent: { command: ['node', '${spec.dir}/agent.mjs'] },
      tasks: { gaia: 'gaia' },
      ...{ trials: 1, epsilon: [0, 0.3] },
    },
  });
}

test('a row gets its own file, and its answer is matched by the rule of GAIA', async () => {
  const made = benchmark([
    row('sum', 'What is the total in {{this}} file?', '1200', 'sum.txt'),
    row('city', 'Which city is the capital of France?', 'Paris'),
  ]);
  const { trials } = await made.run();
  expect(trials.map(({ task, outcome }) => `${task} ${outcome}`).sort()).toEqual([
    'city failed',
    'city failed',
    'sum passed',
    'sum passed',
  ]);
  const solved = await made.run(['--solution']);
  expect(solved.trials.map(({ outcome }) => outcome)).toEqual(['passed', 'passed']);
});
