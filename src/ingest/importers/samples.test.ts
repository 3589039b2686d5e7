import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { groupBy } from '../../analysis/measure/grouping.ts';
import { openRun } from '../../engine/run/open.ts';
import { fileWith, folderWith, outcomesIn, refusal } from './results.fixture.ts';

const sample = (name: string) => fileURLToPath(new URL(`samples/${name}.gz`, import.meta.url));
const textOf = (name: string) => gunzipSync(readFileSync(sample(name))).toString();

/** Each task as its input, its answer and its outcomes. */
async function tasksIn(name: string): Promise<string[]> {
  const { trials } = await openRun(sample(name));
  return [...groupBy(trials, ({ task }) => task).values()]
    .map(
      (own) =>
        `${own[0].input} → ${own[0].answer}: ${own.map((each) => (each.unscored ? 'unscored' : each.outcome))}`,
    )
    .sort();
}

describe('DeepEval', () => {
  const cases = sample('deepeval/cases.json');

  it('finds repeats, and errors a case whose metric broke unless another failed it', async () => {
    expect(await outcomesIn(cases)).toEqual({
      default: ['outage errored', 'outage and wrong failed', 'Refund A17 passed', 'Refund A17 failed'],
    });
    expect(await outcomesIn(sample('deepeval/pytest.json'))).toEqual({
      default: ['A17] passed', 'A17] passed', 'B20] failed', 'B20] failed'].map(
        (end) => `test_refund[${end}`,
      ),
    });
  });

  it('takes one metric, by its own threshold or by another', async () => {
    const ends = async (options: object) =>
      (await outcomesIn(cases, options)).default.map((each) => each.split(' ').at(-1));
    expect(await ends({ scorer: 'Tone' })).toEqual(['errored', 'errored', 'passed', 'passed']);
    expect(await ends({ scorer: 'Says', threshold: 0.95 })).toEqual(Array(4).fill('failed'));
    expect(await refusal(cases, { scorer: 'Tones' })).toContain('Did you mean "Tone"?');
    expect(await refusal(cases, { threshold: 0.5 })).toContain('Add --scorer');
  });

  it("keeps tool calls, turns and spans, and counts the agent's cost and time alone", async () => {
    const stepsIn = async (file: string, at: number) => {
      const run = await openRun(file);
      return (await run.steps(run.trials[at])).map(({ name, arguments: given }) => [name, given]);
    };
    const refund = ['refund', { order: 'A17' }];
    expect(await stepsIn(cases, 2)).toEqual([refund]);
    expect((await openRun(cases)).trials[2]).toMatchObject({
      actions: ['refund'],
      usage: { usd: 0.002 },
      resources: { durationMs: 1500 },
    });
    expect((await stepsIn(sample('deepeval/conversation.json'), 0)).slice(2)).toEqual([
      ['user', 'A17'],
      refund,
      ['reply', 'Refunded'],
    ]);
    expect(await stepsIn(sample('deepeval/traced.json'), 0)).toContainEqual(refund);
    expect(await tasksIn('deepeval/traced.json')).toEqual([
      'Refund A17 → Refunded: passed',
      'Refund B20 → No: failed',
    ]);
  });

  it('gives no pass to a case that nothing measured', async () => {
    const flaky = [{ name: 'Tone', success: false, flaky: true }];
    const testCases = [
      { input: 'a', success: true, metricsData: [] },
      { input: 'b', success: true, metricsData: flaky },
    ];
    expect(await outcomesIn(fileWith({ testCases }))).toEqual({ default: ['a unscored', 'b unscored'] });
  });

  it('counts a run once however many files hold it, and tells runs with other settings apart', async () => {
    const { testRunData: run } = JSON.parse(textOf('deepeval/cases.json'));
    const folder = folderWith({
      '.latest_test_run.json': { testRunData: run },
      'test_run_1.json': run,
      'test_run_2.json': { ...run, runDuration: 2, hyperparameters: { model: 'other' } },
    });
    expect(Object.values(await outcomesIn(folder)).map(({ length }) => length)).toEqual([4, 4]);
    expect(
      (await outcomesIn(folderWith({ '.latest_test_run.json': { testRunData: run } }))).default,
    ).toHaveLength(4);
  });

  it('says what is wrong with a link or a damaged case', async () => {
    expect(await refusal(fileWith({ testRunLink: 'https://example.com' }))).toContain('kept only a link');
    expect(await refusal(fileWith({ testCases: [{ metricsData: [], success: 'yes' }] }))).toContain(
      'test case 1',
    );
  });
});

it.each([
  ['runs.jsonl', 'errored'],
  ['to-pandas.csv', 'unscored'],
  ['test-results.csv', 'unscored'],
])("reads LangSmith's %s", async (file, whenJudgeBroke) => {
  expect(await tasksIn(`langsmith/${file}`)).toEqual([
    'Refund A17 → Refunded: passed,passed',
    'Refund B20 → No: failed,failed',
    'crash → null: failed,failed',
    `judge down → Refunded: ${whenJudgeBroke},${whenJudgeBroke}`,
  ]);
});

it("counts the tokens that LangSmith's SDK sent", async () => {
  const { trials } = await openRun(sample('langsmith/runs.jsonl'));
  expect(trials.find(({ outcome }) => outcome === 'passed')?.usage).toMatchObject({
    inputTokens: 10,
    outputTokens: 3,
  });
});

it("adds up the parts in which Braintrust's SDK logs a span", async () => {
  expect(await tasksIn('braintrust/logged.jsonl')).toEqual([
    'Refund A17 → Refunded: passed,passed',
    'Refund B20 → No: failed,failed',
    'crash → null: errored,errored',
    'judge down → Refunded: errored,errored',
    'skip → Refunded: unscored,unscored',
  ]);
});

it('reads the trajectory and the time of each step of a Harbor trial', async () => {
  const trajectory = textOf('harbor/hello__jqRY9ya/agent/trajectory.json');
  const read = async (...steps: string[]) => {
    const files = Object.fromEntries(
      steps.map((step) => [`steps/${step}/agent/trajectory.json`, trajectory]),
    );
    const run = await openRun(folderWith({ 'result.json': textOf('harbor-steps.json'), ...files }));
    return { ...run.trials[0], length: (await run.steps(run.trials[0])).length };
  };
  const [one, both] = [await read('one'), await read('one', 'two')];
  expect(one.length).toBeGreaterThan(0);
  expect(both).toMatchObject({ outcome: 'errored', length: 2 * one.length });
  expect(both.resources.durationMs).toBeGreaterThan(35);
});
