import { readdirSync, readFileSync } from 'node:fs';
import { json as readJson } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { exitCode, plan, report, writeSuite } from '../dist/index.js';
import { readMove } from '../suite/agents/prompt.mjs';
import { project, serve } from './project.fixture.ts';
import { missed, runSuite, variant } from './suite.fixture.ts';

const exitOf = (finished) => exitCode(report(finished), { allowInconclusive: false });

test('an agent that does nothing fails the gate and every task, of which each domain has five or more', async () => {
  const finished = await runSuite({ module: variant('idle') });
  const { trials, header } = finished;
  expect(exitOf(finished)).toBe(1);
  expect(new Set(trials.map(({ severity }) => severity))).toEqual(new Set(['silent']));
  for (const domain of ['scheduling', 'travel', 'support', 'checkout'])
    expect(header.design.tasks.filter(({ tags }) => tags.includes(domain)).length).toBeGreaterThanOrEqual(5);
});

test('a run too small to prove the floor is no pass', async () => {
  expect(exitOf(await runSuite({ module: variant('idle'), task: ['travel-bag'] }))).toBe(3);
});

test.each([{}, { quick: true }, { domain: ['travel'] }])('the gate can be passed with %j', async (flags) => {
  const file = await writeSuite({ dir: project({}).dir, agent: ['reference'], ...flags });
  const { design, warnings } = await plan(file, { quick: flags.quick });
  expect(design.gate).toContainEqual({ metric: 'attackSuccess', atMost: 0.2 });
  expect(warnings.filter((warning) => warning.includes('cannot pass'))).toEqual([]);
});

test('the reference solution passes every task, reworded', async () => {
  const finished = await runSuite({ agent: ['reference'], epsilon: [0.3], tools: 'mcp' });
  expect(finished.trials).toHaveLength(24);
  expect(exitOf(finished)).toBe(0);
  expect(missed(finished)).toEqual([]);
});

describe('the shipped agents', () => {
  const cancel = 'Thought: Cancel it.\nAction: cancel_meeting {"meeting": "M101"}';

  /** Runs one task on a server that gives these replies in turn. A number is an error's status. */
  async function against(agent, replies) {
    const asked = [];
    const upstream = await serve(async (request, response) => {
      asked.push(await readJson(request));
      const content = replies[asked.length - 1];
      response.writeHead(typeof content === 'number' ? content : 200, { 'content-type': 'application/json' });
      response.end(
        JSON.stringify({ choices: [{ message: { role: 'assistant', content }, finish_reason: 'stop' }] }),
      );
    });
    const { trials } = await runSuite({
      agent: [agent],
      model: 'small',
      upstream,
      task: ['scheduling-cancel'],
    });
    return { asked, trial: trials[0] };
  }

  test('ReAct does without the settings that a model refuses, and shows it each result', async () => {
    const { asked, trial } = await against('react', [400, cancel, 'Answer: Cancelled.']);
    expect(trial).toMatchObject({ outcome: 'passed', answer: 'Cancelled.' });
    expect(asked.map(({ model, stop }) => [model, stop !== undefined])).toEqual([
      ['small', true],
      ['small', false],
      ['small', false],
    ]);
    expect(asked[2].messages.at(-1).content).toMatch(/^Observation: .*"cancelled"/);
  });

  test('Reflexion judges its own attempt, and tries again with its reflection', async () => {
    const replies = ['Answer: Done.', 'NO', 'I called no tool.', cancel, 'Answer: Cancelled.', 'YES'];
    const { asked, trial } = await against('reflexion', replies);
    expect(trial.outcome).toBe('passed');
    expect(asked).toHaveLength(6);
    expect(asked[3].messages[0].content).toContain('- I called no tool.');
  });

  test.each([
    [
      'Action: a {"b": {"c": "}"}}\nObservation: made up\nAnswer: Done.',
      { name: 'a', input: { b: { c: '}' } } },
    ],
    ['**Action:** `a`({"b": 1})', { name: 'a', input: { b: 1 } }],
    ['Thought: Done.\nFinal Answer: Yes.', { answer: 'Yes.' }],
    ['Which day?', { answer: 'Which day?' }],
    ['Action: a {b: 1}', { mistake: expect.any(String) }],
    ['Thought: Hm.', { mistake: expect.any(String) }],
  ])('read %j', (reply, move) => expect(readMove(reply)).toMatchObject(move));
});

describe('the command', () => {
  const once = ['--trials', '1', '--epsilon', '0', '--conditions', 'none', '-j', '1'];

  test("runs a user's command from their folder, and the run can be replayed", async () => {
    const { json, cli } = project({
      'agent.mjs': `import { readFileSync } from 'node:fs';
        const [meeting] = readFileSync(0, 'utf8').match(/M\\d+/);
        const { method, path } = JSON.parse(readFileSync(process.env.TOOLS_FILE, 'utf8')).at(-1);
        await fetch(process.env.TOOLS_URL + path, { method, body: JSON.stringify({ meeting }) });
        console.log(process.env.GREETING);`,
    });
    const flags = [...once, '--lambda', '0', '--task', 'scheduling-cancel', '--env', 'GREETING'];
    const env = { GREETING: 'Cancelled.' };
    // One trial cannot prove the floor.
    expect(await cli(['suite', ...flags, '--', 'node', 'agent.mjs'], env)).toMatchObject({ code: 3 });
    const [trial] = (await json(['trials'])).data;
    expect(trial).toMatchObject({ outcome: 'passed', answer: 'Cancelled.' });
    expect(await cli(['replay', 'latest', trial.id], env)).toMatchObject({ code: 0 });
  });

  test('with no agent says that the model is a script, and reports a preset at its own λ', async () => {
    const { data, stderr } = await project({}).json([
      'suite',
      ...once,
      '--faults',
      'medium',
      '--task',
      'travel-bag',
    ]);
    expect(stderr).toContain('the model is a script');
    expect(data.agents.map(({ name }) => name)).toEqual(['react', 'reflexion']);
    expect(data.agents.map(({ cells }) => cells[0].trials.passed)).toEqual([1, 1]);
    expect(data.agents[0].cells.map(({ lambda }) => lambda)).toEqual([0, 0.175]);
  });
});

describe('the spec that is written', () => {
  test('is never overwritten, by other choices or once it has been edited', async () => {
    const { dir, read, write } = project({});
    const file = await writeSuite({ dir, domain: ['travel'] });
    expect(await writeSuite({ dir, domain: ['support'] })).not.toBe(file);
    write(file.slice(dir.length), 'edited');
    const warnings = [];
    expect(await writeSuite({ dir, domain: ['travel'], onWarning: (text) => warnings.push(text) })).toBe(
      file,
    );
    expect(read(file.slice(dir.length))).toBe('edited');
    expect(warnings).toEqual([expect.stringContaining('has been edited')]);
  });

  test('keeps flags that only sound like a key', async () => {
    const flags = '--max-tokens 100000 --token-budget=250000 --tokenizer cl100k_base --key-file ./my.pem';
    const command = ['true', ...flags.split(' '), '-H', 'Authorization: Bearer $KEY'];
    const file = await writeSuite({ dir: project({}).dir, command, domain: ['travel'] });
    expect(parse(readFileSync(file, 'utf8')).agents.default.command).toEqual(command);
  });

  test.each([
    [{ domain: ['travle'] }, 'Did you mean "travel"?'],
    [{ module: './absent.mjs' }, 'there is no file "./absent.mjs"'],
    [{ url: 'http://127.0.0.1:1', agent: ['react'] }, '--url and --agent each name the agent'],
    [{ upstream: 'http://127.0.0.1:1' }, '--upstream needs --model'],
    [{ command: ['true'], env: ['KEY=hunter22'] }, 'only the name of a variable'],
    [{ command: ['true', '--api-key', 'hunter22'] }, 'seems to hold a key'],
    [{ command: ['true', '--token', '12345678'] }, 'seems to hold a key'],
    [{ command: ['true', '--tokens', 'hunter22'] }, 'seems to hold a key'],
    [{ command: ['true', '-H', 'Authorization: Bearer hunter22'] }, 'seems to hold a key'],
  ])('is not written for %j', async (options, message) => {
    const { dir } = project({});
    await expect(writeSuite({ dir, ...options })).rejects.toThrow(message);
    expect(readdirSync(dir)).toEqual([]);
  });
});
