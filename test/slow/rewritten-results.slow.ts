import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { project, root, small } from '../project.fixture.ts';

// A hand-written loop whose tool is a function, on a scripted model that asks again until a result makes sense.
const files = {
  'model.mjs': `export default ({ messages }) => {
    const seen = messages.filter(({ role }) => role === 'tool').map(({ content }) => content);
    return seen.at(-1) === '{"refund":"r1","state":"paid"}' || seen.length > 1
      ? { text: JSON.stringify(seen) }
      : { toolCalls: [{ name: 'refund', arguments: { order: 'A17' } }] };
  };`,
  'agent.mjs': `import { clients } from ${JSON.stringify(join(root, 'test/models-clients.fixture.ts'))};
    export default async ({ input }) => {
      const [api, streamed] = input.split(' ');
      const client = clients[api](input);
      for (;;) {
        const { text, call } = await client.ask(Boolean(streamed));
        if (!call) return text;
        client.answer(call, '{"refund":"r1","state":"paid"}');
      }
    };`,
};
const real = '{"refund":"r1","state":"paid"}';
const once = [{ called: 'refund', count: 1 }];
const spec = (more) => ({
  ...small,
  trials: 1,
  agent: { module: './agent.mjs', isolate: false, tools: { disposable: true } },
  services: { llm: { type: 'model', script: './model.mjs' } },
  ...more,
});

describe('a tool in a hand-written loop', () => {
  it("meets each fault that leaves its work done, through each provider's SDK", async () => {
    const shown = {
      'lost-response': 'Error: Connection reset by peer',
      empty: '{}',
      partial: '{"refund":"r1"}',
      'schema-drift': expect.stringContaining('"schema_version":2'),
    };
    const tasks = ['chat', 'responses', 'anthropic', 'gemini'].flatMap((api) =>
      Object.keys(shown).map((kind, at) => ({
        id: `${api}-${kind}`,
        input: at % 2 ? `${api} streamed` : api,
        pin: [
          { kind, service: 'in-process', name: 'refund', ...(kind === 'schema-drift' && { once: true }) },
        ],
        expect: once,
      })),
    );
    const { trials } = await project({ ...files, 'seatrial.json': spec({ tasks }) }).run();
    expect(new Set(trials.map(({ task }) => task)).size).toBe(16);
    for (const { task, answer, faults, faultCounts, actions } of trials) {
      const kind = task.replace(/^\w+-/, '');
      expect([task, JSON.parse(answer)]).toEqual([task, [shown[kind], real]]);
      expect(faults).toMatchObject([{ kind, name: 'refund', step: 2 }]);
      expect([faultCounts.delivered, actions]).toEqual([1, ['refund', 'refund', 'respond']]);
    }
  });

  it.each([
    ['bedrock', 'clouds-clients', ['converse plain', 'converse streamed', 'invoke streamed']],
    ['vertex', 'clouds-clients', ['predict plain', 'gemini plain']],
    ['azure', 'clouds-clients', ['azure plain']],
    ['openai', 'models-routes', ['responses socket', 'responses background']],
    ['gemini', 'models-routes', ['interactions plain', 'interactions streamed']],
  ])('has its result rewritten on the routes of %s', async (provider, fixture, inputs) => {
    const services = { llm: { type: 'model', script: './model.mjs', provider } };
    const model = `export default ({ messages, tools }) => messages.at(-1).role === 'tool'
      ? { text: 'Saw ' + messages.at(-1).content }
      : { toolCalls: [{ name: tools[0].name, arguments: { id: 7 } }] };`;
    const pin = [{ kind: 'lost-response', service: 'in-process', name: '*' }];
    const tasks = inputs.map((input) => ({
      input,
      pin,
      expect: [{ answer: true, contains: 'Saw Error: Connection reset' }],
    }));
    const source = readFileSync(join(root, `test/${fixture}.fixture.ts`), 'utf8');
    const { trials } = await project(
      { 'model.mjs': model, 'agent.mjs': source, 'seatrial.json': spec({ services, tasks, concurrency: 1 }) },
      { packages: true },
    ).run();
    expect(new Set(trials.map(({ input, reason }) => reason ?? input))).toEqual(new Set(inputs));
  });

  const faulted = {
    lambda: [0, 1],
    faults: { use: [{ kind: 'lost-response', match: 'refund' }] },
    tasks: [{ id: 'refund', input: 'chat', expect: once }],
  };

  it('is replayed, explained and probed', async () => {
    const made = project({ ...files, 'seatrial.json': spec(faulted) });
    const { trials, report } = await made.run();
    const failed = trials.find(({ lambda }) => lambda === 1);
    expect(trials.map(({ lambda, outcome }) => [lambda, outcome]).sort()).toEqual([
      [0, 'passed'],
      [1, 'failed'],
    ]);
    const place = [report.run.location, failed.id];

    const replayed = await made.json(['replay', ...place]);
    expect(JSON.stringify(replayed.data)).toContain('"divergence":null');
    expect(replayed.code).toBe(0);
    expect((await made.cli(['explain', ...place])).stdout).toMatch(/lost-response.*refund/);
    const probed = await made.cli(['probe']);
    expect([probed.code, probed.stdout]).toEqual([1, expect.stringMatching(/lost-response on refund/)]);
  });

  it('is spared outside the sandbox, unless the spec says that it is disposable', async () => {
    const agent = { module: './agent.mjs', isolate: false };
    const { trials } = await project({ ...files, 'seatrial.json': spec({ ...faulted, agent }) }).run();
    expect(trials.map(({ outcome, faults }) => [outcome, faults])).toEqual([
      ['passed', []],
      ['passed', []],
    ]);
  });
});
