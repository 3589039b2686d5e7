import { expect, test } from 'vitest';
import { perturb } from '../src/agents/rewording/perturb.ts';
import { relations } from '../src/agents/rewording/relations/index.ts';
import { parseVariable } from '../src/agents/rewording/variables.ts';
import { seededRandom } from '../src/core/random.ts';
import { planInput } from '../src/engine/plan/input.ts';
import { loadSpec } from '../src/spec/load.ts';
import { project, small } from './project.fixture.ts';

const task = { id: 'refund', input: 'Please refund order {{order}} for me.', vars: { order: 'A17' } };
const spec = {
  ...small,
  concurrency: 1,
  agent: { module: './agent.mjs', isolate: false },
  tasks: [task],
  expect: [{ answer: true, equals: 'done' }],
};
const agent = `export default async ({ input }) => (/money/i.test(input) ? 'what?' : 'done');`;

test('a task with no paraphrases draws as if the relation did not exist', async () => {
  const loaded = await loadSpec(spec, project({ 'agent.mjs': agent }).dir);
  const parts = [
    { text: 'Please refund order ' },
    { text: 'A17', variable: parseVariable('A17') },
    { text: ' for me.' },
  ];
  for (let repeat = 1; repeat <= 20; repeat++) {
    const random = seededRandom('perturb', 1, 'refund', repeat);
    expect(planInput(loaded, loaded.spec.tasks[0], { seed: 1, epsilon: 0.2, repeat }).perturbations).toEqual(
      perturb(parts, { epsilon: 0.2, random, relations, clock: null }).perturbations,
    );
  }
});

test("an unfaithful paraphrase in a task's own list is refused", async () => {
  const tasks = [{ ...task, paraphrases: ['Do not refund {{order}}.'] }];
  await expect(loadSpec({ ...spec, tasks }, project({ 'agent.mjs': agent }).dir)).rejects.toThrow(
    'it adds a negation',
  );
});

test('a model writes them once; runs draw them, explain blames them, and a changed input makes them stale', async () => {
  const drafts = ['Refund my order.', 'I would like the money for order {{order}} back, if you would.'];
  const base = { ...spec, trials: 20, epsilon: [0.2], models: { paraphrase: { script: './model.mjs' } } };
  const { json, run, read, write } = project({
    'agent.mjs': agent,
    'model.mjs': `let n = 0; export default () => ({ text: JSON.stringify({ paraphrase: ${JSON.stringify(drafts)}[n++ % 2] }) });`,
    'seatrial.json': base,
  });
  const { data } = await json(['paraphrase', '--count', '1']);
  expect(data.written[0]).toMatchObject({
    paraphrases: [drafts[1]],
    rejected: [{ reason: 'loses {{order}}' }],
  });
  expect(read('seatrial.paraphrases.yaml')).toContain(drafts[1]);

  write('model.mjs', 'throw new Error("a run must not load this");');
  const { trials } = await run();
  const failed = trials.find(
    ({ outcome, perturbations }) => outcome === 'failed' && perturbations.length > 1,
  );
  expect(failed.input).toContain('A17');
  for (const { perturbations } of trials)
    expect(perturbations.reduce((total, { weight }) => total + weight, 0)).toBeLessThan(0.201);
  const { minimal } = (await json(['explain', 'latest', failed.id])).data;
  expect(minimal.perturbations.map(({ relation }) => relation)).toEqual(['paraphrase']);

  write('seatrial.json', { ...base, tasks: [{ ...task, input: 'Please cancel order {{order}} for me.' }] });
  const later = await run();
  expect(later.report.notes.join()).toContain('task refund in seatrial.paraphrases.yaml are stale');
  expect(later.agent.trials.failed).toBe(0);
});

test('the budget stops the writing with exit code 3, and what was paid for is kept', async () => {
  const { cli, read } = project({
    'agent.mjs': agent,
    'model.mjs': `export default () => ({ text: JSON.stringify({ paraphrase: 'Kindly see to {{order}}.' }) });`,
    'seatrial.json': {
      ...spec,
      tasks: ['refund', 'cancel'].map((id) => ({ ...task, id, input: `Please ${id} {{order}}.` })),
      models: { paraphrase: { script: './model.mjs', prices: { '*': { input: 1000, output: 1000 } } } },
      budget: { usd: 0.01 },
    },
  });
  expect(await cli(['paraphrase', '--count', '1'])).toMatchObject({
    code: 3,
    stderr: expect.stringContaining('The budget of $0.01 ran out.'),
  });
  expect(read('seatrial.paraphrases.yaml').match(/task: .*/g)).toEqual(['task: "refund"']);
});
