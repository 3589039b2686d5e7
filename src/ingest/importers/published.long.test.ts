import { existsSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { openRun } from '../../engine/run/open.ts';
import { report } from '../../present/data/report.ts';

const data = '../shared/data';

async function read(...files: string[]) {
  const run = await openRun(files.map((file) => `${data}/${file}`));
  const [agent, ...others] = report(run).agents;
  expect(others).toEqual([]);
  const [{ passHat }] = agent.cells;
  return { run, agent, passHat, size: [run.header.design.tasks.length, run.trials.length] };
}

const near = (value: number) => expect.closeTo(value, 5);

describe.skipIf(!existsSync(data))(`other tools' real files (skipped without ${data})`, () => {
  it.each([
    ['tau2/toolorchestra_airline_gpt-5_1trial.json', [50, 50], { 1: 0.56 }],
    ['tau2/agentchangebench_banking_sequential.json', [6, 7], { 1: 0.416667 }],
    ['inspect/log_streaming.eval', [2, 4], { 1: 0.75, 2: 0.5 }],
    ['inspect/popularity.json', [3, 3], { 1: 0.666667 }],
    ['inspect/vitals_gpt-4o_3epochs.json', [28, 84], { 1: 0.333333, 2: 0.285714, 3: 0.25 }],
    ['promptfoo/repeat4.json', [3, 12], { 1: 0.666667, 2: 0.444444, 4: 0.333333 }],
  ])('%s', async (file, expectedSize, rates) => {
    const { size, passHat, agent } = await read(file);
    expect(size).toEqual(expectedSize);
    expect(agent.trials.errored).toBe(0);
    for (const [k, value] of Object.entries(rates)) expect(passHat[k].value).toEqual(near(value));
  });

  it('gives the standard errors and the mean score', async () => {
    expect((await read('inspect/log_streaming.eval')).passHat[1].taskSe).toEqual(near(0.25));
    const { agent } = await read('inspect/vitals_gpt-4o_3epochs.json');
    expect(agent.score).toMatchObject({ value: near(0.505952), taskSe: near(0.069896) });
  });

  it('says that a run was cancelled', async () => {
    expect((await read('inspect/popularity.json')).run.header.notes).toEqual([
      expect.stringContaining('"cancelled"'),
    ]);
  });

  it("gives τ-bench's consistency as the metrics' authors do", async () => {
    expect((await read('tau-bench/gpt-4o-airline.json')).agent.metrics).toMatchObject({
      outcomeConsistency: near(0.56),
      trajectoryDistribution: near(0.941263),
      trajectorySequence: near(0.709886),
      resourceConsistency: near(0.769957),
    });
  });

  it('reads a trajectory as an unscored trial', async () => {
    const { run, agent } = await read('atif/openhands_hello-world.trajectory.json');
    expect(agent.trials).toMatchObject({ passed: 0, failed: 0, unscored: 1 });
    expect(agent.usage).toMatchObject({ inputTokens: 220, outputTokens: 80 });
    expect((await run.steps(run.trials[0])).filter(({ kind }) => kind === 'tool')).toHaveLength(2);
  });

  const stem = 'atif/terminus_2_hello-world-context-summarization-linear-history.trajectory';
  it.each([[['.json']], [['.cont-1.json', '.json']]])('joins a continuation, given %j', async (ends) => {
    const { run, agent, size } = await read(...ends.map((end) => stem + end));
    expect(size).toEqual([1, 1]);
    expect(agent.usage.inputTokens).toBe(7802);
    // 3 and then 4: the model's turn among the four copied steps is not counted again.
    expect(run.trials[0].resources.modelCalls).toBe(7);
  });
});
