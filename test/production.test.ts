import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { exportOtlp, openRun, promote, report, run } from '../dist/index.js';
import { collecting, conversation, refunds } from '../src/commands/production/collect.fixture.ts';
import { agent, request, saved, span } from '../src/ingest/importers/otel/spans.fixture.ts';
import { project, root, small } from './project.fixture.ts';

async function exported(source, options) {
  let text = '';
  for await (const piece of exportOtlp([source], options)) text += piece;
  return text;
}

test('an exported run reads back to the same figures and steps, and is ordinary OTLP', async () => {
  const { dir } = project({}, { packages: true });
  cpSync(join(root, 'examples/refund-desk'), dir, {
    recursive: true,
    filter: (path) => !path.includes('.seatrial'),
  });
  const original = await run(join(dir, 'seatrial.yaml'), {
    trials: 2,
    epsilon: [0],
    lambda: [0, 0.3],
    probe: false,
    concurrency: 1,
  });
  const figures = (source) => {
    const { agents, gate } = report(source);
    return JSON.parse(JSON.stringify({ agents, verdict: gate.verdict }));
  };
  for (const lines of [false, true]) {
    const copy = await openRun(saved(await exported(original, { lines })));
    expect(figures(copy)).toEqual(figures(original));
    const trial = original.trials.find(({ faults }) => faults.length > 0);
    const unprompted = (steps) =>
      steps.map(({ prompt, ...step }) => ({ ...step, messages: prompt?.messages.length }));
    expect(unprompted(await copy.steps(trial))).toEqual(unprompted(await original.steps(trial)));
  }

  // The collector reads only the conventions' own attributes.
  const { send, finish } = await collecting({ spec: { ...refunds, expect: [], never: [] } });
  expect((await send(await exported(original))).status).toBe(200);
  const facts = (trials) =>
    trials.map(({ outcome, input, usage }) => `${outcome} ${input} ${usage.inputTokens}`).sort();
  expect(facts(await finish())).toEqual(facts(original.trials));
});

const spec = {
  ...small,
  agent: { module: './agent.mjs', isolate: false },
  tasks: [{ id: 'refund', input: 'Refund order A17' }],
  expect: [{ name: 'says-so', answer: true, contains: 'Refunded' }],
};
const picky =
  "export default ({ input }) => (input.startsWith('Refund') ? 'Refunded' : 'No idea: ' + input);";

test('a failure in production raises the alarm, shows as a gap, and becomes a task that fails', async () => {
  const odd = 'Rembourser ${env.HOME} {{vite}}';
  const traces = Array.from({ length: 60 }, (_, i) =>
    i < 30 ? conversation(i + 1) : conversation(i + 1, 'No idea', odd),
  );
  const {
    cli,
    json,
    run: sweep,
  } = project({
    'seatrial.json': { ...spec, trials: 20, concurrency: 1 },
    'agent.mjs': picky,
    'traces.json': request(traces.flat()),
  });
  expect((await sweep()).code).toBe(0);
  expect(await cli(['collect', '--from', 'traces.json'])).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('ALARM'),
  });

  const { code, data } = await json(['production']);
  expect([code, data.alarm.raised, data.traces.passRate.value, data.suite.passRate.value]).toEqual([
    1,
    true,
    0.5,
    1,
  ]);
  expect(data.staleness.inputs).toMatchObject([{ traces: 30, failed: 30, input: odd }]);

  await json(['promote', 'production', data.staleness.inputs[0].example, '--trials', '1']);
  const after = await sweep();
  expect(after.code).toBe(1);
  expect(after.trials.filter(({ outcome }) => outcome === 'failed')).toMatchObject([{ input: odd }]);
});

describe('promote', () => {
  async function promoted(changes, spans, options = {}) {
    const { dir } = project({
      'seatrial.json': { ...spec, ...changes },
      'agent.mjs': picky,
      'model.mjs': 'export default () => ({});',
    });
    const traces = await openRun(saved(request(spans)));
    const result = await promote(traces, traces.trials[0].id, {
      spec: join(dir, 'seatrial.json'),
      ...options,
    }).catch((error) => error);
    return {
      ...result,
      message: result.message,
      isThere: existsSync(join(dir, 'seatrial.regressions', `trace-${traces.trials[0].id.slice(0, 8)}.yaml`)),
    };
  }
  const toothless = { expect: [], never: [{ answer: true, contains: 'swear' }] };

  test('expects the tools of a trace that did not fail', async () => {
    const { text } = await promoted(
      { ...toothless, services: { llm: { type: 'model', script: './model.mjs' } } },
      conversation(1),
    );
    expect(text).toContain('- called: refund');
  });

  test("takes a failure from another tool's results, with a check that it fails", async () => {
    const { dir } = project({ 'seatrial.json': { ...spec, ...toothless }, 'agent.mjs': picky });
    const table = await openRun(saved('task,input,answer,passed\nt1,Refund B2,No,false\n', 'old.csv'));
    const attempt = (contains) =>
      promote(table, table.trials[0].id, {
        spec: join(dir, 'seatrial.json'),
        expect: [{ answer: true, contains }],
      });
    await expect(attempt('No')).rejects.toThrow('no check of the task would fail this trial');
    expect((await attempt('Refunded')).text).toMatch(/From task t1 .*input: Refund B2/s);
  });

  test('refuses a task that could not fail, unless it is given a check', async () => {
    expect(await promoted(toothless, conversation(1))).toMatchObject({
      message: expect.stringContaining('could not catch'),
      isThere: false,
    });
    expect(
      await promoted(toothless, conversation(1), { expect: ['{ answer: true, contains: B2 }'] }),
    ).toMatchObject({ isThere: true });
  });

  test('refuses a failed trace that the checks would pass', async () => {
    const events = [['gen_ai.evaluation.result', { 'gen_ai.evaluation.score.label': 'fail' }]];
    const { message } = await promoted({}, [span(1, agent('Refund B2', 'Refunded'), { events })]);
    expect(message).toContain('would fail this trace');
  });

  test('leaves no task that would break the spec', async () => {
    const wrongService = await promoted({}, conversation(1), { expect: ['{ called: refund }'] });
    expect(wrongService).toMatchObject({ message: expect.stringContaining('would refuse'), isThere: false });
    const variable = await promoted({ expect: [{ answer: true, contains: '{{order}}' }] }, conversation(1));
    expect(variable.message).toContain('--var order=');
  });
});
