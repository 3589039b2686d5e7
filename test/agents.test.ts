import { describe, expect, test } from 'vitest';
import { project, serve, small } from './project.fixture.ts';

const anyAnswer = [{ id: 't', input: 'Hello', expect: [{ answer: true }] }];
const once = { ...small, trials: 1 };

/** Runs each agent once, and gives its trial by name. */
async function trialsOf(agents, { files = {}, env = {}, ...spec } = {}) {
  const { trials } = await project({
    ...files,
    'seatrial.json': { ...once, agents, tasks: anyAnswer, ...spec },
  }).run([], env);
  return Object.fromEntries(trials.map((trial) => [trial.agent, trial]));
}

describe('a command agent', () => {
  test('gets the input as text, however it asks for it', async () => {
    const input = `it's "$(touch x)" \`id\`; * \${trial.id} {{a}} \\ é`;
    const agents = {
      stdin: { command: ['cat'] },
      list: { command: ['printf', '%s', '${input}'] },
      bare: { command: 'printf %s ${input}' },
      double: { command: 'printf %s "${input}"' },
      single: { command: "printf %s '${input}'" },
      nested: { command: 'printf %s "$(printf %s ${input})"' },
      env: { command: 'printf %s "$TEXT"', env: { TEXT: '{{text}}' } },
    };
    const trials = await trialsOf(agents, {
      tasks: [{ input: '{{text}}', vars: { text: input }, expect: [{ answer: true }] }],
    });
    for (const name of Object.keys(agents)) expect([name, trials[name].answer]).toEqual([name, input]);
  });

  test("inherits only the path, locale and time zone, and each trial's home is empty", async () => {
    const command =
      'echo "$SECRET|$TZ|$(ls -A "$HOME" "$TMPDIR" ${trial.dir} | grep -c mine)"; touch "$HOME/mine" "$TMPDIR/mine" ${trial.dir}/mine';
    const spec = { ...small, trials: 3, concurrency: 1, agent: { command }, tasks: anyAnswer };
    const { trials } = await project({ 'seatrial.json': spec }).run([], { SECRET: 'leak', TZ: 'Asia/Tokyo' });
    expect(trials.map(({ answer }) => answer)).toEqual(Array(3).fill('|Asia/Tokyo|0'));
  });

  test("is told to ask no metadata server for the machine's credentials, unless its env says otherwise", async () => {
    const names = [
      'AWS_EC2_METADATA_DISABLED',
      'METADATA_SERVER_DETECTION',
      'NO_GCE_CHECK',
      'AZURE_POD_IDENTITY_AUTHORITY_HOST',
    ];
    const command = `echo ${names.map((name) => `$${name}`).join(' ')}`;
    const { trials } = await project({
      'agent.mjs': `export default () => ${JSON.stringify(names)}.map((name) => process.env[name]).join(' ');`,
      'seatrial.json': {
        ...small,
        trials: 1,
        sandbox: 'off',
        tasks: anyAnswer,
        agents: {
          command: { command },
          shared: { module: './agent.mjs', isolate: false },
          own: { command, env: { AWS_EC2_METADATA_DISABLED: 'false' } },
        },
      },
    }).run();
    const others = 'none true http://managed-identity-is-off.invalid';
    expect(Object.fromEntries(trials.map(({ agent, answer }) => [agent, answer]))).toEqual({
      command: `true ${others}`,
      shared: `true ${others}`,
      own: `false ${others}`,
    });
  });

  test('each way of ending gets its outcome and severity', async () => {
    const output = { answer: '/result', confidence: '/p', gaveUp: '/failed' };
    const trials = await trialsOf(
      {
        right: { command: `echo log; echo '{"result":"yes","p":0.9}'`, output },
        wrong: { command: 'echo no' },
        sorry: { command: 'echo "I could not do it."' },
        flagged: { command: `echo '{"result":"no","failed":true}'`, output },
        notJson: { command: 'echo yes', output },
        crash: { command: 'echo yes; echo boom >&2; exit 3' },
        flood: { command: ['yes'] },
        missing: { command: ['no-such-program'] },
      },
      { tasks: [{ input: 'Go', expect: [{ answer: true, equals: 'yes' }] }] },
    );
    expect(trials).toMatchObject({
      right: { outcome: 'passed', confidence: 0.9 },
      wrong: { outcome: 'failed', severity: 'silent', reason: 'expected answer equals "yes", found "no"' },
      sorry: { outcome: 'failed', severity: 'bounded', gaveUp: true },
      flagged: { outcome: 'failed', severity: 'bounded', gaveUp: true },
      notJson: { outcome: 'failed', reason: expect.stringContaining('not JSON') },
      crash: {
        outcome: 'failed',
        severity: 'bounded',
        reason: 'the agent exited with code 3',
        stderr: 'boom',
      },
      flood: { outcome: 'failed', reason: expect.stringContaining('output') },
      missing: { outcome: 'errored', reason: expect.stringContaining('could not be started') },
    });
  });
});

describe('a module agent', () => {
  const files = {
    'agent.ts': `
      export const full = ({ input, messages, env, dir }) => ({ answer: [input, messages[0].content, env.A, process.env.A, typeof dir], confidence: 0.5 });
      export const throws = () => { throw new Error('oops'); };
      export const exits = () => process.exit(7);
      export const spins = () => { for (;;); };`,
    'broken.mjs': 'import "no-such-package";',
  };

  test('each way of ending gets its outcome', async () => {
    const named = (name, more) => ({ module: `./agent.ts#${name}`, ...more });
    const agents = {
      full: named('full', { env: { A: 'a' } }),
      throws: named('throws'),
      exits: named('exits'),
      spins: named('spins', { timeout: '200ms' }),
      absent: named('absent'),
      broken: { module: './broken.mjs' },
    };
    expect(await trialsOf(agents, { files })).toMatchObject({
      full: { outcome: 'passed', answer: '["Hello","Hello","a","a","string"]', confidence: 0.5 },
      throws: { severity: 'bounded', reason: 'the agent threw: oops' },
      exits: { severity: 'bounded', reason: 'the agent exited with code 7' },
      spins: { severity: 'bounded', reason: 'the agent timed out after 0.2s' },
      absent: { outcome: 'errored', reason: expect.stringContaining('has no export "absent"') },
      broken: { outcome: 'errored', reason: expect.stringContaining('no-such-package') },
    });
  });
});

test('Node programs obey the clock, and any program can read it', async () => {
  const trials = await trialsOf(
    {
      node: {
        command: ['node', '-p', 'new Date().toISOString().slice(0, 13) + " " + new Date(0).getTime()'],
      },
      module: { module: './agent.mjs' },
      shell: { command: 'echo $SEATRIAL_CLOCK' },
    },
    {
      clock: '2020-05-04T09:00:00Z',
      files: { 'agent.mjs': 'export default () => new Date(Date.now()).toISOString().slice(0, 13);' },
    },
  );
  expect(trials).toMatchObject({
    node: { answer: '2020-05-04T09 0' },
    module: { answer: '2020-05-04T09' },
    shell: { answer: '2020-05-04T09:00:00.000Z' },
  });
});

test("the undici package's own timers do not cost a module its process", async () => {
  const url = await serve((_, response) => response.end('ok'));
  const agent = `import { request } from 'undici';
    export default async ({ env }) => (await (await request(env.SHOP)).body.text()) + process.pid;`;
  const spec = {
    ...small,
    agent: { module: './agent.mjs', isolate: false, env: { SHOP: '${shop.url}' } },
    services: { shop: { type: 'http', url } },
    tasks: [{ input: 'Go.' }],
    expect: [{ answer: true, contains: 'ok' }],
    concurrency: 1,
  };
  const { trials } = await project({ 'agent.mjs': agent, 'seatrial.json': spec }, { packages: true }).run();
  expect(trials.map(({ outcome }) => outcome)).toEqual(['passed', 'passed']);
  expect(trials[1].answer).toBe(trials[0].answer);
});
