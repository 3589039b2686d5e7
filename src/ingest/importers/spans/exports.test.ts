import { describe, expect, it } from 'vitest';
import { explain } from '../../../engine/explain/explain.ts';
import { openRun } from '../../../engine/run/open.ts';
import { fileWith, folderWith, jsonLines, outcomesIn, refusal } from '../results.fixture.ts';

// Each sample has the columns and keys of an export from the service.

const quoted = (value: unknown) => `"${JSON.stringify(value).replaceAll('"', '""')}"`;

describe("LangSmith's CSV of an experiment", () => {
  const header =
    'id,inputs,reference_outputs,session_name,repetition,outputs,run,status,error,latency,tokens,total_cost';
  let runs = 0;
  const row = (example: string, feedback: string, { session = 'one', error = '' } = {}) =>
    `${example},${quoted({ question: 'Why?' })},{},${session},1,${quoted({ answer: 'So.' })},${quoted({ id: `r${++runs}` })},${error ? 'error' : 'success'},${error},1.5,70,3e-05,${feedback}\n`;

  it('takes the outcome from the feedback, and never from the status', async () => {
    const file = fileWith(
      `${header},exact,review\n${row('a', '1.0,ok')}${row('a', '0.0,off_topic')}${row('b', ',', { error: 'Timeout' })}${row('c', ',')}`,
    );
    expect(await outcomesIn(file)).toEqual({ default: ['a passed', 'a failed', 'b errored', 'c unscored'] });
    const { header: run, trials } = await openRun(file);
    expect(run.notes).toContainEqual(expect.stringContaining('Left out "review"'));
    expect(trials[0]).toMatchObject({
      input: 'Why?',
      answer: 'So.',
      usage: { usd: 0.00003 },
      resources: { durationMs: 1500 },
    });
    expect(await outcomesIn(fileWith(`${header}\n${row('a', '')}`))).toEqual({ default: ['a unscored'] });
  });

  it('tells experiments and feedback keys apart, in one file or several', async () => {
    const [top, one, two] = [
      `${header},exact,tone\n`,
      row('a', '1.0,0.0'),
      row('a', '0.0,1.0', { session: 'two' }),
    ];
    for (const path of [fileWith(top + one + two), folderWith({ '1.csv': top + one, '2.csv': top + two })])
      expect(await outcomesIn(path, { scorer: 'tone' })).toEqual({ one: ['a failed'], two: ['a passed'] });
  });

  it('reads the column that the user names as the outcome', async () => {
    const file = fileWith(`${header},review\n${row('a', 'pass')}${row('b', 'fail')}`);
    expect(await outcomesIn(file, { columns: { outcome: 'review' } })).toEqual({
      default: ['a passed', 'b failed'],
    });
  });

  it('knows its columns when they are retyped', async () => {
    const file = fileWith(`${header.toUpperCase().replaceAll('_', ' ')},Exact\n${row('a', '0.0')}`);
    expect(await outcomesIn(file)).toEqual({ default: ['a failed'] });
  });

  it('reads words under a usual name for an outcome', async () => {
    const file = fileWith(`${header},passed\n${row('a', 'yes')}${row('b', 'no')}`);
    expect(await outcomesIn(file)).toEqual({ default: ['a passed', 'b failed'] });
  });

  it('refuses a file that is cut short', async () => {
    expect(await refusal(fileWith(`${header},exact\n${row('a', '1.0')}b,{},{}`))).toContain('cut short');
  });
});

describe("LangSmith's runs", () => {
  const root = { trace_id: 'r', run_type: 'chain', inputs: { question: 'Why?' } };
  const chat = { trace_id: 'r', run_type: 'llm' };
  const tokens = { prompt_tokens: 10, completion_tokens: 2 };
  const passed = { exact: { n: 1, avg: 1 } };

  it.each([
    [
      'version 2 of the API',
      {
        items: [
          { ...chat, id: 'c', parent_run_ids: ['r'], ...tokens, total_cost: 0.5 },
          { ...root, id: 'r', parent_run_ids: [], feedback_stats: passed },
        ],
      },
    ],
    [
      'the command, which gives feedback in words an average of 0',
      jsonLines([
        { ...chat, run_id: 'c', parent_run_id: 'r', token_usage: tokens, costs: { total_cost: 0.5 } },
        { ...root, run_id: 'r', feedback_stats: { ...passed, review: { n: 0, avg: 0, values: { ok: 1 } } } },
      ]),
    ],
    [
      'a record for the start of each and one for its end',
      jsonLines([
        { ...root, id: 'r' },
        { ...chat, id: 'c', parent_run_id: 'r' },
        { id: 'c', trace_id: 'r', parent_run_id: 'r', ...tokens, total_cost: 0.5 },
        { id: 'r', trace_id: 'r', inputs: null, feedback_stats: passed },
      ]),
    ],
  ])('reads them from %s', async (_, content) => {
    expect((await openRun(fileWith(content))).trials).toMatchObject([
      {
        agent: 'default',
        input: 'Why?',
        outcome: 'passed',
        usage: { inputTokens: 10, outputTokens: 2, usd: 0.5 },
        resources: { modelCalls: 1 },
      },
    ]);
  });
});

describe('messages', () => {
  const run = (id: string, inputs: unknown, outputs: unknown) => ({ id, run_type: 'llm', inputs, outputs });
  const reply = { role: 'assistant', content: 'So.' };

  it.each([
    [
      "LangGraph's state",
      {
        messages: [
          { type: 'tool', content: 'Secret' },
          { type: 'ai', content: 'So.' },
        ],
      },
    ],
    ["LangChain's generations", { generations: [[{ message: { kwargs: { type: 'ai', content: 'So.' } } }]] }],
    ['a chat completion', { id: 'c', choices: [{ message: reply }] }],
    ['its choices alone', [{ index: 0, message: reply }]],
    [
      "a response's items",
      [{ type: 'reasoning' }, { ...reply, content: [{ type: 'output_text', text: 'So.' }] }],
    ],
    ['one field', { answer: 'So.' }],
  ])('finds the answer in %s', async (_, outputs) => {
    expect((await openRun(fileWith([run('r', {}, outputs)]))).trials).toMatchObject([{ answer: 'So.' }]);
  });

  it('keeps a structured answer whole', async () => {
    const outputs = { type: 'refund', content: 'Shoes' };
    const { trials } = await openRun(fileWith([run('r', {}, outputs)]));
    expect(trials).toMatchObject([{ answer: JSON.stringify(outputs) }]);
  });

  it('takes the same message under two ids for one task', async () => {
    const runs = ['a', 'b'].map((id) =>
      run(id, { messages: [{ type: 'human', content: 'Why?', id }] }, null),
    );
    const imported = await openRun(fileWith(runs));
    expect(imported.trials).toMatchObject([1, 2].map((repeat) => ({ repeat, input: 'Why?' })));
    await expect(explain(imported, imported.trials[0].id)).rejects.toThrow('is unscored');
  });
});

describe('Braintrust', () => {
  const metrics = { start: 10, end: 12, prompt_tokens: 7, completion_tokens: 1, estimated_cost: 0.5 };
  const rows = [
    { input: 'a', output: 'yes', scores: { exact: 1 }, metrics, created: 10_000, error: null },
    { input: 'a', output: 'no', scores: { exact: 0 }, metrics, created: 10_000, error: null },
    { input: 'b', output: null, scores: { exact: null }, metrics, created: 10_000, error: 'Trace:\nTimeout' },
  ];

  it("reads an experiment's download the same as JSON and as CSV", async () => {
    const lines = rows.map(
      (row) => `eval,${Object.values(row).map((cell) => (cell === null ? '' : quoted(cell)))}`,
    );
    const csv = fileWith(['name,input,output,scores,metrics,created,error', ...lines].join('\n'));
    expect(await outcomesIn(csv)).toEqual({ default: ['a passed', 'a failed', 'b errored'] });
    const { trials } = await openRun(csv);
    expect(trials[0]).toMatchObject({ answer: 'yes', usage: { inputTokens: 7, usd: 0.5 } });
    expect((await openRun(fileWith(rows))).trials).toEqual(trials);
  });

  it('reads a CSV of logs as unscored, unless grades were added to it', async () => {
    const [header, line] = ['input,metrics,created,span_id', `${quoted('a')},${quoted(metrics)},10000,s`];
    expect(await outcomesIn(fileWith(`${header}\n${line}\n`))).toEqual({ default: ['a unscored'] });
    const { trials } = await openRun(fileWith(`${header},passed\n${line},yes\n`));
    expect(trials).toMatchObject([{ outcome: 'passed' }]);
  });

  it('says why spans with no root are no trials', async () => {
    expect(await refusal(fileWith([{ span_id: 'b', root_span_id: 'a', span_parents: ['a'] }]))).toContain(
      'every span here has a parent',
    );
  });
});
