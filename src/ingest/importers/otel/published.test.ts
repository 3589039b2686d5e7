import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { readResults } from '../index.ts';

const data = fileURLToPath(new URL('../../../../../shared/data/', import.meta.url));

describe.skipIf(!existsSync(data))('traces that other tools wrote (needs ../shared/data)', () => {
  test.each([
    [
      'otel/tempo_export_with_batches.json',
      2,
      1,
      4648,
      129,
      'dd547580319ab0312cee07f1def50dad',
      'list all helm',
    ],
    [
      'otel/openai_agents_live_spans.json',
      8,
      5,
      1870,
      253,
      '9fa516c6d3cd456d5b2bf8349dcfa39b',
      'Look up the stock',
    ],
    [
      'otel/any-agent_OPENAI_trace.json',
      3,
      2,
      1020,
      76,
      100927429609276267646756448943279827607n.toString(16),
      'Find what year',
    ],
    [
      'openinference/rag_earnings_agent.otlp.json',
      1,
      0,
      629,
      19,
      'b47d761fe79be88aee41342cdd527268',
      "what was meta's",
    ],
    [
      'openinference/openai_agents_live_spans.json',
      5,
      4,
      1228,
      194,
      'c60958e12a31f7bd1b19cc94b0a96dbe',
      'What is 42',
    ],
  ])('%s', async (file, modelCalls, toolCalls, inputTokens, outputTokens, task, question) => {
    const run = await readResults([data + file]);
    expect(run.trials).toMatchObject([
      {
        id: task,
        task,
        outcome: 'errored',
        unscored: true,
        usage: { inputTokens, outputTokens },
        resources: { modelCalls },
      },
    ]);
    const [trial] = run.trials;
    const kinds = (await run.steps(trial)).map(({ kind }) => kind);
    expect(kinds.filter((kind) => kind === 'model')).toHaveLength(modelCalls);
    expect(kinds.filter((kind) => kind === 'tool')).toHaveLength(toolCalls);
    expect(trial.actions.filter((name) => name !== 'respond')).toHaveLength(toolCalls);
    expect(trial.input).toContain(question);
    expect(trial.answer).toBeTruthy();
  });
});
