import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, it } from 'vitest';
import { openRun, openRuns } from '../../engine/run/open.ts';
import { report } from '../../present/data/report.ts';
import { fileWith, folderWith, jsonLines, outcomesIn, refusal } from './results.fixture.ts';

const sample = (name: string) => fileURLToPath(new URL(`samples/${name}`, import.meta.url));

describe('Inspect AI', () => {
  const log = (task: string, model: string, values: unknown[]) => ({
    samples: values.map((value, at) => ({
      id: at + 1,
      epoch: 1,
      uuid: `${task}${model}${at}`,
      scores: { s: { value } },
    })),
    status: 'success',
    eval: { task, model },
  });

  it('reads zstd, and tells scorers, errors and unscored samples apart', async () => {
    expect(await outcomesIn(sample('inspect.eval'))).toEqual({
      'mockllm/scripted · includes': [
        'a passed',
        'a passed',
        'b failed',
        'b failed',
        'c passed',
        'c errored',
      ],
      'mockllm/scripted · tone': ['a failed', 'a passed', 'b failed', 'b passed', 'c unscored', 'c errored'],
    });
    expect(await refusal(sample('inspect.eval'), { scorer: 'tones' })).toContain('Did you mean "tone"?');
  });

  it('takes one scorer with a threshold, and keeps tokens in disjoint buckets', async () => {
    const run = await openRun(sample('inspect.eval'), { scorer: 'tone', threshold: 0.5 });
    expect(report(run).agents).toMatchObject([{ trials: { passed: 4, failed: 0 }, score: { value: 0.75 } }]);
    expect(run.trials[0].usage).toMatchObject({
      inputTokens: 200,
      cacheReadTokens: 60,
      outputTokens: 30,
      reasoningTokens: 10,
    });
    expect((await run.steps(run.trials[2]))[2]).toMatchObject({
      name: 'refund',
      arguments: { order: 'B9' },
      error: 'no such order',
    });
  });

  it('keeps evaluations and models in a folder apart, and counts a copied sample once', async () => {
    const dir = folderWith({
      '1.json': log('x', 'm', ['C']),
      '2.json': log('y', 'm', ['I']),
      '3.json': log('x', 'n', ['N']),
      '4.json': log('x', 'm', ['C', true]),
    });
    expect(await outcomesIn(dir)).toEqual({
      m: ['x · 1 passed', 'x · 2 passed', 'y · 1 failed'],
      n: ['x · 1 failed'],
    });
  });

  it('reads NaN and an unknown word as no score, and leaves out a scorer that counts', async () => {
    const text = JSON.stringify(
      log('x', 'm', [{ ok: 'yes', words: 40 }, { ok: 'nan!' }, { ok: 'maybe' }]),
    ).replace('"nan!"', 'NaN');
    expect(await outcomesIn(fileWith(text))).toEqual({ m: ['1 passed', '2 unscored', '3 unscored'] });
    expect(await refusal(fileWith(text), { scorer: 's/words' })).toContain('--threshold');
  });
});

describe('promptfoo', () => {
  it('tells providers, tests of one description, errors and tests with no assertion apart', async () => {
    const { old, new: fresh } = await outcomesIn(sample('promptfoo.json.gz'));
    expect(old.map((each) => each.replace(/ #\w+/, ''))).toEqual([
      'C3 unscored',
      'C3 unscored',
      'refund · A17 passed',
      'refund · A17 failed',
      'refund · B9 errored',
      'refund · B9 passed',
    ]);
    expect(fresh.filter((each) => each.endsWith('passed'))).toHaveLength(4);
  });

  it('finds repeats and errors in a file from before repeatGroupId and failureReason', async () => {
    const row = (success: boolean, more = {}) => ({
      success,
      prompt: { raw: 'Hi' },
      provider: { id: 'p' },
      vars: { q: 'a' },
      ...more,
    });
    const results = [
      row(true),
      row(false, { error: 'Expected', gradingResult: {} }),
      row(false, { error: 'HTTP 500' }),
    ];
    for (const content of [{ results: { version: 2, results } }, { results }, jsonLines(results)])
      expect(
        Object.values(await outcomesIn(fileWith(content)))[0].map((each) => each.split(' ').at(-1)),
      ).toEqual(['passed', 'failed', 'errored']);
  });
});

it('says why an Inspect log has nothing to count', async () => {
  const log = (status: string) => fileWith({ status, eval: { task: 't', model: 'm' } });
  expect(await refusal(log('success'))).toContain('without --no-log-samples');
  expect(await refusal(log('error'))).toContain('has the status "error" and holds no samples');
});

describe('Harbor', () => {
  const counts = { planned: 6, passed: 3, failed: 2, errored: 1 };

  it('counts a job as Harbor does, and reads its trajectories', async () => {
    const run = await openRun(sample('harbor'));
    expect(report(run)).toMatchObject({ trials: counts, run: { tasks: 2 } });
    expect(run.trials[0]).toMatchObject({
      actions: ['bash', 'respond'],
      usage: { inputTokens: 200, cacheReadTokens: 100, usd: 0.002 },
    });
    expect(run.trials.filter(({ severity }) => severity === 'bounded')).toHaveLength(1);
  });

  it("gets the same counts from the job's file alone, and from its trials alone", async () => {
    const [job, trials] = [folderWith({}), folderWith({})];
    cpSync(sample('harbor/result.json.gz'), join(job, 'result.json.gz'));
    cpSync(sample('harbor'), trials, { recursive: true });
    rmSync(join(trials, 'result.json.gz'));
    for (const dir of [job, trials])
      expect(report(await openRun(dir))).toMatchObject({ trials: counts, run: { tasks: 2 } });
  });

  it("counts a trial once where the job's statistics cut its task's name", async () => {
    const short = 'a-task-whose-name-is-much-too-lo';
    const reward_stats = { reward: { '1.0': [`${short}__a`, `${short}__b`] } };
    const job = { n_total_trials: 2, stats: { evals: { oracle__adhoc: { reward_stats } } } };
    const trial = {
      task_name: `org/${short}ng`,
      trial_name: `${short}__a`,
      agent_info: { name: 'oracle' },
      verifier_result: { rewards: { reward: 1 } },
    };
    expect(await outcomesIn(folderWith({ 'job.json': job, 'trial.json': trial }))).toEqual({
      oracle: Array(2).fill(`${trial.task_name} passed`),
    });
    expect((await openRun(fileWith(job))).header.notes).toEqual([
      expect.stringContaining('cuts long task names'),
    ]);
  });

  it("fails an agent's timeout, and drops a reward that Harbor calls void", async () => {
    const trial = (task_name: string, exception_info: object, rewards: object | null) => ({
      task_name,
      trial_name: task_name,
      exception_info,
      verifier_result: { rewards },
    });
    const file = fileWith([
      trial('a', { exception_type: 'AgentTimeoutError' }, null),
      trial('b', { exception_type: 'AgentTimeoutError' }, { reward: 1 }),
      trial('c', { exception_type: 'ApiRateLimitError', policy: { has_valid_reward: false } }, { reward: 0 }),
    ]);
    expect(await outcomesIn(file)).toEqual({ default: ['a failed', 'b passed', 'c errored'] });
  });
});

it("reads tau2's folder form, and refuses one that lacks a simulation", async () => {
  const simulation = (task_id: string, reward: number | null, termination_reason = 'user_stop') => ({
    task_id,
    termination_reason,
    reward_info: reward === null ? null : { reward },
  });
  const dir = folderWith({
    'results.json': {
      info: { agent_info: { llm: 'm' } },
      simulation_index: [{ id: 'a' }, { id: 'b' }, { id: 'c' }],
    },
    'simulations/a.json': simulation('1', 1),
    'simulations/b.json': simulation('1', 0, 'max_steps'),
    'simulations/c.json': simulation('2', null, 'infrastructure_error'),
  });
  for (const path of [dir, join(dir, 'results.json')])
    expect(await outcomesIn(path)).toEqual({ m: ['1 passed', '1 failed', '2 errored'] });
  cpSync(join(dir, 'simulations/a.json'), join(dir, 'simulations/d.json'));
  expect((await openRun(dir)).header.notes).toContainEqual(expect.stringContaining('but all 4 in'));
  for (const name of ['b', 'd']) rmSync(join(dir, `simulations/${name}.json`));
  expect(await refusal(dir)).toContain('it lists 3 simulations');
});

it("joins Terminal-Bench's files as repeats, fails a null outcome, and counts no trial twice", async () => {
  const trial = (task_id: string, is_resolved: boolean | null) => ({
    task_id,
    is_resolved,
    trial_name: task_id,
    failure_mode: 'unset',
  });
  const dir = folderWith({
    'a/results.json': { results: [trial('x', true), trial('y', null)] },
    'a/x/x.1-of-1/results.json': trial('x', true),
    'b/results.json': { results: [trial('x', true), trial('y', true)] },
  });
  const runs = await openRuns([join(dir, 'a/results.json'), join(dir, 'b/results.json')]);
  expect(runs.map((run) => report(run).agents[0].cells[0].passHat)).toMatchObject([
    { 1: { value: 0.75 }, 2: { value: 0.5 } },
  ]);
  expect(report(runs[0]).worst.command).toContain(`--with ${join(dir, 'b/results.json')}`);
  expect(await outcomesIn(dir)).toEqual({ default: ['x passed', 'x passed', 'y failed', 'y passed'] });
});

it("reads LangSmith's runs in any order, and counts tokens once", async () => {
  const tokens = { prompt_tokens: 10, completion_tokens: 2 };
  const root = (id: string, more: object) => ({
    id,
    trace_id: id,
    run_type: 'chain',
    reference_example_id: 'e',
    ...more,
  });
  const child = (id: string, run_type: string, start_time: number) => ({
    id,
    name: id,
    trace_id: '1',
    parent_run_id: '1',
    run_type,
    start_time,
    ...tokens,
  });
  const file = fileWith(
    jsonLines([
      child('search', 'tool', 2),
      root('2', { feedback_stats: '{"correct": {"n": 2, "avg": 0.5}}' }),
      root('1', {
        ...tokens,
        total_cost: '0.25',
        feedback_stats: { correct: { n: 1, avg: 1 }, note: { avg: null } },
      }),
      root('3', { error: 'Timeout' }),
      root('4', { feedback_stats: null }),
      child('chat', 'llm', 1),
    ]),
  );
  expect(await outcomesIn(file)).toEqual({ default: ['e failed', 'e errored', 'e unscored', 'e passed'] });
  expect((await openRun(file)).trials[3]).toMatchObject({
    actions: ['search'],
    usage: { inputTokens: 10, usd: 0.25 },
    resources: { steps: 2 },
  });
});

it("reads Braintrust's scores from their spans, and leaves out the judge's calls", async () => {
  const span = (root_span_id: string, span_id: string, parent: string | null, type: string, more = {}) => ({
    root_span_id,
    span_id,
    span_parents: parent && [parent],
    span_attributes: { type },
    ...more,
  });
  const metrics = { prompt_tokens: 7, completion_tokens: 1 };
  const events = [
    span('a', 'judge', 's', 'llm', { metrics }),
    span('a', 's', 'a', 'score', { scores: { right: 1 } }),
    span('a', 'm', 'a', 'llm', { metrics }),
    span('a', 'a', null, 'eval', { input: { x: 1, y: 2 } }),
    span('b', 'b', null, 'eval', { input: { y: 2, x: 1 }, scores: { right: 0 } }),
    span('c', 'c', null, 'eval', { input: 'other', scores: { right: null } }),
  ];
  const run = await openRun(fileWith({ events }));
  expect(report(run)).toMatchObject({ run: { tasks: 2 }, trials: { passed: 1, failed: 1, unscored: 1 } });
  expect(run.trials[0]).toMatchObject({ usage: { inputTokens: 7 }, resources: { modelCalls: 1 } });
});
