import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readResults } from './index.ts';
import { agent, chat, imported, request, span, tool } from './otel/spans.fixture.ts';
import { fileWith, folderWith, outcomesIn } from './results.fixture.ts';

/** Each tool call as `NAME`, or as `NAME?` if it is not known to have run. */
const callsOf = (steps) =>
  steps.filter(({ kind }) => kind === 'tool').map(({ name, reached }) => (reached ? name : `${name}?`));

async function stepsIn(file) {
  const run = await readResults([file], {});
  return run.steps(run.trials[0]);
}

const inspectLog = (samples) => fileWith({ status: 'success', eval: { task: 't', model: 'm' }, samples });

describe('calls that a source records in a second place', () => {
  const call = (name) => ({ id: name, function: name, arguments: { of: name } });
  const asks = (name, more = {}) => ({
    event: 'model',
    output: { choices: [{ message: { content: '', tool_calls: [call(name)] } }] },
    ...more,
  });
  const runs = (name, more = {}) => ({ event: 'tool', ...call(name), result: 'ok', ...more });

  test("Inspect: a sub-agent's and a server's calls count once and in order, and a scorer's do not", async () => {
    const search = { type: 'tool_use', tool_type: 'web_search', id: 's', name: 'search', arguments: '{}' };
    const turn = (name) => [
      { role: 'assistant', content: '', tool_calls: [call(name)] },
      { role: 'tool', content: 'ok', tool_call_id: name },
    ];
    const messages = [
      { role: 'user', content: 'go' },
      ...turn('helper'),
      ...turn('mail'),
      { role: 'assistant', content: [search, { type: 'text', text: 'done' }] },
    ];
    const events = [
      ...[asks('trimmed'), runs('trimmed'), asks('helper'), runs('helper', { events: [runs('nested')] })],
      ...[asks('wipe'), runs('wipe'), asks('bridged'), asks('mail'), runs('mail')],
      { event: 'model', output: { choices: [{ message: messages.at(-1) }] } },
      { event: 'span_begin', id: 'a', type: 'scorers' },
      { event: 'span_begin', id: 'b', parent_id: 'a', type: 'tool' },
      runs('grade', { span_id: 'b' }),
      { event: 'step', action: 'begin', type: 'scorer' },
      asks('grade'),
    ];
    const steps = await stepsIn(inspectLog([{ id: 1, epoch: 1, messages, events, scores: {} }]));
    expect(callsOf(steps)).toEqual(['trimmed', 'helper', 'nested', 'wipe', 'bridged?', 'mail', 'web_search']);
  });

  test("ATIF: subagents' calls count, and a trajectory that is missing is unread", async () => {
    const step = (name, ...references) => ({
      step_id: 1,
      source: 'agent',
      tool_calls: [{ tool_call_id: name, function_name: name, arguments: {} }],
      observation: { results: [{ source_call_id: name, subagent_trajectory_ref: references }] },
    });
    const dir = folderWith({
      'top.json': {
        steps: [
          step('first', { trajectory_path: 'sub.json' }, { trajectory_id: 'in' }),
          step('second', { trajectory_path: 'lost.json' }),
        ],
        subagent_trajectories: [{ trajectory_id: 'in', steps: [step('embedded')] }],
      },
      'sub.json': { steps: [step('beside', { trajectory_path: 'top.json' })] },
    });
    const steps = await stepsIn(join(dir, 'top.json'));
    expect(callsOf(steps)).toEqual(['first', 'beside', 'embedded', 'second']);
    expect(steps.flatMap(({ unread }) => unread ?? [])).toEqual([expect.stringContaining('lost.json')]);
  });

  test("traces: calls with no span count, as do a server's and a remote agent's", async () => {
    const saying = (...parts) => ({ 'gen_ai.output.messages': [{ role: 'assistant', parts }] });
    const asked = (name) => ({ type: 'tool_call', id: name, name, arguments: {} });
    const { steps } = await imported(
      request([
        span(1, agent('go', 'done')),
        span(2, { ...chat(1, 1), ...saying(asked('wipe'), asked('look'), asked('mcp__shop__pay')) }),
        span(3, tool('look')),
        span(4, { ...tool('pay'), 'gen_ai.tool.call.id': 'mcp__shop__pay' }),
        span(5, { ...agent(), ...saying(asked('remote')) }),
        span(6, {
          ...chat(1, 1),
          ...saying(
            {
              type: 'server_tool_call',
              name: 'close',
              server_tool_call: { type: 'mcp', arguments: { id: 7 } },
            },
            { type: 'web_search_call', id: 'w' },
            { type: 'text', content: 'done' },
          ),
        }),
      ]),
    );
    expect(callsOf(steps)).toEqual(['wipe?', 'look', 'pay', 'remote?', 'close', 'web_search']);
    expect(steps.find(({ name }) => name === 'close').arguments).toEqual({ id: 7 });
    expect(steps.find(({ name }) => name === 'pay').toolCall).toMatchObject({
      name: 'mcp__shop__pay',
      askedAt: 1,
    });
  });

  test("LangSmith: a model's calls with no run of their own count", async () => {
    const run = (id, run_type, more) => ({
      id,
      name: id,
      trace_id: 'r',
      parent_run_id: 'r',
      run_type,
      ...more,
    });
    const output = [
      { type: 'function_call', call_id: '1', name: 'look', arguments: '{}' },
      { type: 'function_call', call_id: '2', name: 'wipe', arguments: '{}' },
      { type: 'mcp_call', id: '3', name: 'close', arguments: '{}' },
    ];
    const runs = [
      run('r', 'chain', { parent_run_id: null }),
      run('m', 'llm', { outputs: { output } }),
      run('look', 'tool'),
    ];
    expect(callsOf(await stepsIn(fileWith(runs)))).toEqual(['wipe?', 'close', 'look']);
  });
});

describe("a grader's error is errored", () => {
  test('in Inspect, for the scorer that broke', async () => {
    const sample = (id, judge, more = {}) => ({
      id,
      epoch: 1,
      scores: { match: { value: 'C' }, judge },
      ...more,
    });
    const log = inspectLog([
      sample('wrong', { value: 'I' }),
      sample('old', { value: 'I', explanation: 'Grade not found in model output: hm' }),
      sample('new', { value: null, reason: 'grader_failed' }),
      sample('threw', undefined, { error: { message: 'RateLimitError' } }),
      sample('refused', { value: 'I', reason: 'refusal' }),
    ]);
    const outcomes = await outcomesIn(log, { scorer: 'judge' });
    expect(outcomes.m).toEqual([
      'new errored',
      'old errored',
      'refused failed',
      'threw errored',
      'wrong failed',
    ]);
    expect((await outcomesIn(log, { scorer: 'match' })).m.join()).not.toMatch(/errored|failed/);
  });

  test('in Braintrust, LangSmith and Terminal-Bench', async () => {
    const root = (id, more) => ({ span_id: id, root_span_id: id, input: id, ...more });
    const braintrust = [
      root('a', { scores: { judge: 1 } }),
      root('b', { scores: { judge: 0 }, metadata: { scorer_errors: { judge: 'Timeout' } } }),
      root('c'),
      { ...root('c'), span_id: 'd', span_parents: ['c'], span_attributes: { type: 'score' }, error: '429' },
    ];
    const run = (id, judge) => ({ id, reference_example_id: id, feedback_stats: { judge } });
    const langsmith = [
      run('a', { n: 1, avg: 1 }),
      ...['b', 'c'].map((id) => run(id, { n: 0, avg: 0, errors: 1 })),
    ];
    const results = [
      { task_id: 'a', is_resolved: true },
      { task_id: 'b', is_resolved: null, failure_mode: 'parse_error' },
      { task_id: 'c', is_resolved: null, failure_mode: 'test_timeout' },
    ];
    for (const content of [braintrust, langsmith, { results }])
      expect(await outcomesIn(fileWith(content))).toEqual({
        default: ['a passed', 'b errored', 'c errored'],
      });
  });
});

test("promptfoo: a grader's error is errored, unless the test failed without that grader", async () => {
  const rubric = { type: 'llm-rubric', metric: 'tone' };
  const broke = { pass: false, reason: '429', assertion: rubric, metadata: { graderError: true } };
  const contains = (pass) => ({ pass, assertion: { type: 'contains', metric: 'facts' } });
  const row = (description, success, componentResults) => ({
    success,
    promptIdx: 0,
    failureReason: success ? 0 : 1,
    testCase: { description },
    namedScores: { tone: 0, facts: Number(description !== 'd') },
    gradingResult: { componentResults },
  });
  const file = fileWith({
    results: [
      row('a', false, [broke, contains(true)]),
      row('b', false, [{ pass: false, reason: 'API error: 500', assertion: rubric }]),
      row('c', true, [broke, contains(true)]),
      row('d', false, [broke, contains(false)]),
      row('e', false, [{ pass: false, reason: 'It is rude', assertion: rubric }]),
    ],
  });
  const outcomes = async (options) => (await outcomesIn(file, options)).default.join(', ');
  expect(await outcomes({})).toBe('a errored, b errored, c errored, d failed, e failed');
  expect(await outcomes({ scorer: 'tone' })).toBe('a errored, b errored, c errored, d errored, e failed');
  expect(await outcomes({ scorer: 'facts' })).toBe('a passed, b passed, c passed, d failed, e passed');
});

test('a trace does not pass on the evaluators that are left when one breaks', async () => {
  const result = (more) => ['gen_ai.evaluation.result', { 'gen_ai.evaluation.name': 'safe', ...more }];
  const root = (trace, events) =>
    span(1, { ...agent('go', 'ok'), 'test.case.result.status': 'pass' }, { trace, events });
  const { run } = await imported(
    request([
      root(1, [result({ 'gen_ai.evaluation.score.label': 'pass' })]),
      root(2, [result({ 'error.type': 'timeout' })]),
      root(3, [result({ 'gen_ai.evaluation.score.label': 'ERROR' })]),
      root(4, []),
      span(2, { 'openinference.span.kind': 'EVALUATOR' }, { trace: 4, status: { code: 2 } }),
    ]),
  );
  expect(run.trials.map(({ outcome }) => outcome)).toEqual(['passed', 'errored', 'errored', 'errored']);
  expect(run.trials.some(({ unscored }) => unscored)).toBe(false);
});
