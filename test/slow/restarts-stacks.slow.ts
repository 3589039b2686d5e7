import { expect, test } from 'vitest';
import { copyOf } from './stacks.fixture.ts';

test("LangGraph's checkpointer repeats a write that it was killed after, unless the tool sends a key", async () => {
  const { data } = await (await copyOf('langgraph/checkpointed')).json(['probe']);
  expect(data.findings).toMatchObject([
    { agent: 'checkpointed', kind: 'crash-after-write', name: 'POST /refunds' },
  ]);
  expect(data.gaps).toEqual([]);
}, 600_000);
