import { describe, expect, it } from 'vitest';
import { copyOf, stackNames, withFirstModelCall } from './stacks.fixture.ts';

// Real frameworks and command-line agents, in the sandbox, on scripted models.

const refunding = { actions: ['get_order', 'refund', 'respond'], answer: 'Refunded.' };
const checking = {
  ...refunding,
  actions: ['get_order', 'check_policy', 'refund', 'respond'],
  inProcess: ['check_policy'],
};
const editing = (...tools) => ({ actions: [...tools, 'respond'], answer: 'Fixed and noted.' });

/** `whenCut` is what becomes of a trial whose first stream ends inside a tool call's arguments. */
const retries = { outcome: 'passed' };
const throws = { outcome: 'failed', severity: 'bounded', reason: 'the agent exited with code 1' };

const stacks = {
  'anthropic-sdk': { ...refunding, api: '/v1/messages', whenCut: throws },
  'claude-code': {
    ...editing('Read', 'Edit', 'mcp__memory__create_entities'),
    inProcess: ['Read', 'Edit'],
    api: '/v1/messages',
    whenCut: retries,
  },
  codex: {
    ...editing('exec', 'exec'),
    inProcess: ['exec'],
    warmUps: 1,
    api: '/v1/responses',
    whenCut: retries,
  },
  crewai: {
    ...checking,
    api: '/v1/chat/completions',
    // It tells the model that the arguments do not parse, and this script then gives up.
    whenCut: { outcome: 'failed', actions: ['get_order', 'respond'], gaveUp: true },
  },
  'gemini-cli': {
    ...editing('read_file', 'write_file', 'mcp_memory_create_entities'),
    inProcess: ['read_file', 'write_file'],
    api: '/v1beta/models/gemini-2.5-flash:streamGenerateContent',
    whenCut: retries,
  },
  langgraph: { ...checking, api: '/v1/chat/completions', whenCut: throws },
  'openai-agents': { ...checking, api: '/v1/responses', whenCut: throws },
  smolagents: {
    ...checking,
    actions: ['get_order', 'check_policy', 'refund', 'final_answer'],
    api: '/v1/chat/completions',
    // It passes the raw text as the tool's one argument, and this script then asks again.
    whenCut: {
      outcome: 'passed',
      actions: ['GET /orders/{"order":"A1', 'get_order', 'check_policy', 'refund', 'final_answer'],
    },
  },
  'vercel-ai': {
    ...checking,
    api: '/v1/responses',
    whenCut: { outcome: 'failed', severity: 'silent', answer: '' },
  },
};

const modelCalls = (steps) => steps.filter(({ kind }) => kind === 'model');

it('covers every example', () => {
  expect(Object.keys(stacks)).toEqual(stackNames);
});

describe.each(Object.entries(stacks))(
  '%s',
  (name, { api, actions, answer, whenCut, inProcess = [], warmUps = 0 }) => {
    it('passes clean, with each tool call counted once and no host refused', async () => {
      const copy = await copyOf(name);
      const { code, trials, steps } = await copy.run(['--trials', '1', '--lambda', '0']);
      expect(trials).toMatchObject([{ outcome: 'passed', actions, answer }]);
      expect(trials[0].warnings ?? []).toEqual([]);
      expect(trials[0].usage.inputTokens).toBeGreaterThan(0);
      expect(code).toBe(0);

      const made = await steps();
      expect(made.filter(({ service }) => service === 'in-process').map((step) => step.name)).toEqual(
        inProcess,
      );
      const calls = modelCalls(made);
      expect(calls.map((call) => call.name)).toEqual(Array(warmUps + actions.length).fill(`POST ${api}`));
      // However little a request repeats, its step holds the task and the tools.
      const { messages, tools } = calls.at(-1).prompt;
      expect(messages.map(({ content }) => content).join('\n')).toContain(trials[0].input);
      expect(tools.map((tool) => tool.name)).toContain(actions[0]);
    });

    it('waits out a 429', async () => {
      const { trial, steps } = await withFirstModelCall(name, { kind: 'rate-limit' });
      expect(modelCalls(steps)[0].delivered.status).toBe(429);
      // A retry before `Retry-After` has passed would have been a follow-on.
      expect(trial).toMatchObject({ outcome: 'passed', actions, faultCounts: { delivered: 1, followOn: 0 } });
    });

    it('meets a cut stream as it did at its pinned version', async () => {
      const { trial, steps } = await withFirstModelCall(name, { kind: 'partial' });
      const [first] = modelCalls(steps);
      expect(first.fault).toBe('partial');
      expect(first.delivered.body).toContain('data:');
      expect(trial).toMatchObject(whenCut);
    });
  },
);
