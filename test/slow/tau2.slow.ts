// tau2 here is the stand-in in tau2/, and the user is a scripted model.
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project, root } from '../project.fixture.ts';
import { noBubblewrap } from '../sandbox.fixture.ts';

// 2.0 is written out, since tau2 tells it from 2.
const credit = '["assistant", "credit", { "name": "ann", "amount": 2.0 }]';
const shop = `[
  { "id": "credit", "wish": "You want {{two}} dollars.", "actions": [${credit}], "basis": ["COMMUNICATE"], "say": ["2 dollars"] },
  { "id": "refuse", "wish": "You want what the policy forbids.", "actions": [["assistant", "look", { "name": "ann" }]] },
  { "id": "judged", "wish": "You want an apology.", "actions": [], "basis": ["NL_ASSERTION"], "judge": ["It apologised."] }
]`;
const phones = `[{ "id": "signal", "wish": "You have no signal.", "actions": [["user", "reboot", {}], ${credit}] }]`;

const user = `export default ({ messages }) => ({
  text: messages.some(({ role }) => role === 'assistant')
    ? 'Thanks. [stop]'
    : messages[0].content.includes('{{two}}') ? 'Please put the money for my broken kettle on my account today.' : 'Give me gold.',
});`;

const retrying = `
  const send = () => fetch(process.argv[2] + '/tools/credit', { method: 'POST', body: '{ "name": "ann", "amount": 2.0 }' });
  await send().catch(send).catch(() => {});
  console.log('You have 2 dollars.');`;

function benchmark(spec, files = {}) {
  const { domain = 'shop', ...rest } = spec;
  const made = project(
    {
      python: `#!/bin/sh\nPYTHONPATH=${join(root, 'test/slow/tau2')} exec python3 -B "$@"`,
      'data/tau2/shop.json': shop,
      'data/tau2/phones.json': phones,
      'user.mjs': user,
      'agent.mjs': retrying,
      'seatrial.json': {
        agent: { command: ['node', 'agent.mjs', '${tau2.url}'] },
        services: { tau2: { type: 'tau2', domain, python: './python' } },
        tasks: { tau2: domain, judged: false },
        models: { user: { script: './user.mjs' } },
        ...{ trials: 1, epsilon: [0], lambda: [0] },
        ...rest,
      },
      ...files,
    },
    { packages: true },
  );
  chmodSync(join(made.dir, 'python'), 0o755);
  return made;
}
const env = { TAU2_DATA_DIR: 'data' };
const outcomes = ({ trials }) => Object.fromEntries(trials.map(({ task, outcome }) => [task, outcome]));

test('the solutions pass, with the calls that only the user can make', async () => {
  for (const [domain, expected] of [
    ['shop', { credit: 'passed', refuse: 'passed', judged: 'passed' }],
    ['phones', { signal: 'passed' }],
  ]) {
    const run = await benchmark({ domain }).run(['--solution'], env);
    expect(outcomes(run)).toEqual(expected);
    expect(run.code).toBe(0);
  }
});

test('the reward is for the calls that reached the tools, so a blind retry loses it', async () => {
  const { run } = benchmark({ lambda: [0, 1], faults: { use: ['lost-response'] } });
  const { trials, steps } = await run(['--task', 'credit'], env);
  const [clean, faulted] = [0, 1].map((lambda) => trials.find((trial) => trial.lambda === lambda));
  expect(clean).toMatchObject({ outcome: 'passed', input: expect.stringContaining('broken kettle') });
  expect(faulted.checks).toContainEqual(
    expect.objectContaining({
      name: 'tau2 state',
      outcome: 'failed',
      found: expect.stringContaining('database'),
    }),
  );
  const writes = (await steps(faulted)).filter(({ name }) => name === 'credit');
  expect(writes.map(({ changes }) => changes[0].after)).toEqual([{ credit: 2 }, { credit: 4 }]);
  // The user's model is paid apart, and is no step.
  expect(Object.keys(clean.ownUsage)).toEqual(['user']);
  expect((await steps(clean)).map(({ kind }) => kind)).toEqual(['user', 'tool', 'reply']);
});

test("ε rewords what the user's model wrote", async () => {
  const { trials } = await benchmark({ epsilon: [0.3], trials: 2 }).run(['--task', 'credit'], env);
  for (const { input, perturbations } of trials) {
    expect(input).not.toBe('Please put the money for my broken kettle on my account today.');
    expect(perturbations.length).toBeGreaterThan(0);
    expect(perturbations.every(({ turn }) => turn === 1)).toBe(true);
  }
});

test.skipIf(noBubblewrap)(
  'an MCP client gets the policy and marked tools, and no answers (needs bubblewrap)',
  async () => {
    const agent = `
    import { existsSync, readFileSync } from 'node:fs';
    import { Client } from '@modelcontextprotocol/sdk/client/index.js';
    import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
    const client = new Client({ name: 'agent', version: '1' });
    await client.connect(new StdioClientTransport(JSON.parse(readFileSync(process.argv[2])).mcpServers.tau2));
    const { tools } = await client.listTools();
    const { isError } = await client.callTool({ name: 'look', arguments: { name: 'nobody' } });
    const reads = tools.filter(({ annotations }) => annotations.readOnlyHint).map(({ name }) => name);
    const sees = existsSync('data/tau2/shop.json');
    console.log(JSON.stringify({ policy: [client.getInstructions(), process.argv[3]], reads, isError, sees }));
    await client.close();`;
    const command = ['node', 'agent.mjs', '${mcp.config}', '${tau2.policy}'];
    const { trials } = await benchmark(
      { agent: { command }, sandbox: 'required' },
      { 'agent.mjs': agent },
    ).run(['--task', 'refuse'], env);
    expect(JSON.parse(trials[0].answer)).toEqual({
      policy: ['Credit only once.', 'Credit only once.'],
      reads: ['look'],
      isError: true,
      sees: false,
    });
  },
);

test("the user's own calls count toward the state, and are made again in a replay", async () => {
  const rebooting = `export default ({ messages }) => ({
    text: JSON.stringify([{ message: 'No signal.' }, { tool: 'reboot', arguments: '{}' }, { message: '[stop]' }][
      messages.filter(({ role }) => role === 'assistant').length
    ]),
  });`;
  const made = benchmark({ domain: 'phones' }, { 'user.mjs': rebooting });
  const { trials, steps, report } = await made.run([], env);
  expect(trials[0].outcome).toBe('passed');
  expect((await steps()).at(-1).userCalls).toEqual([
    { name: 'reboot', arguments: '{}', result: 'It is on again.' },
  ]);
  made.write('user.mjs', 'export default () => { throw new Error("asked") }');
  const replayed = await made.cli(['replay', report.run.location, trials[0].id], env);
  expect(replayed.stdout).toContain('passed');
  expect(replayed.code).toBe(0);
});

test.each([
  [{ tasks: { tau2: 'shop' } }, env, 'Add "judge" under "models", or grade without it'],
  [{ models: undefined }, env, `tau2's user is played by a model`],
  [{}, { TAU2_DATA_DIR: 'elsewhere' }, 'Set TAU2_DATA_DIR'],
  [
    { services: { tau2: { type: 'tau2', domain: 'shop', python: 'python3' } } },
    env,
    'Install tau2-bench there',
  ],
])('a spec that cannot run gets its next step: %j', async (spec, variables, message) => {
  const { code, stderr } = await benchmark(spec).cli(['run'], variables);
  expect(stderr).toContain(message);
  expect(code).toBe(2);
});
