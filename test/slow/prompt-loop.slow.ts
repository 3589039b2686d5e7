import { spawnSync } from 'node:child_process';
import { describe, expect, it } from 'vitest';
import { probeSandbox } from '../../build/env/sandbox/bubblewrap.js';
import { canOpenTerminal } from '../../build/env/sandbox/terminal.js';
import { project, small } from '../project.fixture.ts';

const python = spawnSync('python3', ['-c', 'import sys; print(sys.executable)'], {
  encoding: 'utf8',
}).stdout?.trim();
const isEquipped = Boolean(python) && canOpenTerminal() && (await probeSandbox()).usable;

// Each greets, and then says how many messages it has had, how long the last was, and how that ended.
const files = {
  'loop.py': `import sys
print("Welcome")
count = 0
while True:
    said = input("You> ")
    count += 1
    print("a log line", file=sys.stderr)
    print("Thinking", end="\\r\\x1b[K" if sys.stdout.isatty() else "\\r        \\r")
    print(f"\\x1b[1m#{count}\\x1b[0m {len(said)}\\n{said[-5:]}")`,
  'loop.mjs': `import { createInterface } from 'node:readline/promises';
    if (!process.stdin.isTTY) throw new Error('stdin is not a terminal');
    const lines = createInterface({ input: process.stdin, output: process.stdout });
    console.log('Welcome');
    for (let count = 1; ; count++) {
      const said = await lines.question('\\x1b[32mYou>\\x1b[0m ');
      console.log('#' + count + ' ' + said.length + '\\n' + said.slice(-5));
    }`,
  'loop.sh': `echo Welcome; while read -erp 'You> ' said; do echo "#$((++count)) \${#said}"; echo "\${said: -5}"; done`,
};
const conversation = { prompt: 'You> ' };
const once = { ...small, trials: 1 };
const answers = [{ answer: true }];

describe.skipIf(!isEquipped)('a prompt loop (needs python3, script and bubblewrap)', () => {
  it.each(['off', 'required'])(
    'is given each message, and only its reply is read, with sandbox: %s',
    async (sandbox) => {
      const { trials, steps } = await project({
        ...files,
        'seatrial.json': {
          ...once,
          sandbox,
          agents: {
            python: { command: [python, 'loop.py'], conversation },
            piped: { command: [python, 'loop.py'], conversation: { ...conversation, terminal: false } },
            node: { command: 'node loop.mjs', conversation },
            bash: { command: ['bash', 'loop.sh'], conversation },
          },
          tasks: [{ input: "it's\tone\nline", turns: [`${'x'.repeat(5000)}tail.`], expect: answers }],
        },
      }).run();
      expect(trials.map(({ reason }) => reason)).toEqual([null, null, null, null]);
      for (const trial of trials) {
        const replies = (await steps(trial)).filter(({ kind }) => kind === 'reply');
        expect([trial.agent, ...replies.map((step) => step.arguments)]).toEqual([
          trial.agent,
          '#1 13\n line',
          '#2 5005\ntail.',
        ]);
      }
    },
  );

  it('that waits for input elsewhere, or is not known as one, is told apart from a slow agent', async () => {
    const asks = `read -p 'You> ' a; echo Found it.; read -p 'Refund? [y/n] ' b; echo "Got $b"; read -p 'You> ' a`;
    const command = ['bash', '-c', asks];
    const timeout = '4s';
    const { trials } = await project({
      ...files,
      'seatrial.json': {
        ...once,
        concurrency: 6,
        agents: {
          misnamed: { command, timeout, conversation: { prompt: 'Me> ' } },
          asking: { command, timeout, conversation },
          answered: { command, conversation: { prompt: ['You> ', '[y/n]'] } },
          slow: { command: ['bash', '-c', `read -p 'You> ' a; sleep 60`], timeout, conversation },
          plain: { command: [python, 'loop.py'] },
          missing: { command: ['no-such-program'], conversation },
        },
        tasks: [{ input: 'go', turns: ['y'], expect: answers }],
      },
    }).run();
    const of = Object.fromEntries(
      trials.map(({ agent, outcome, reason, answer }) => [agent, `${outcome}: ${reason ?? answer}`]),
    );
    expect(of.misnamed).toMatch(
      /^errored: the agent was waiting for input at "You>", and had not printed its prompt "Me>"/,
    );
    expect(of.asking).toMatch(/^failed: .*timed out.*waiting for input at "Refund\? \[y\/n\]"/);
    expect(of.answered).toBe('passed: Got y');
    expect(of.slow).toBe('failed: the agent timed out after 4s');
    expect(of.plain).toMatch(/^failed: .*conversation: \{ prompt: "You>" \}/);
    expect(of.missing).toMatch(/^errored: .*could not be started.*ENOENT/);
  });

  it.each([
    [python, 'loop.py'],
    ['node', 'loop.mjs'],
  ])('is recognised by init: %s %s', async (...command) => {
    const made = project(files);
    expect(await made.cli(['init', '--input', 'order A17', '--', ...command])).toMatchObject({ code: 0 });
    expect(made.read('seatrial.yaml')).toContain('prompt: You>');
    expect((await made.run(['--trials', '1'])).trials).toMatchObject([
      { outcome: 'passed', answer: '#1 9\nr A17' },
    ]);
  });

  it('is not what init makes of a command that has its input as an argument, and logs a list', async () => {
    const agent = `console.log("Settings: ['a.yaml']"); setTimeout(() => console.log(process.argv[2]), 1500);`;
    const made = project({ 'agent.mjs': agent });
    expect(await made.cli(['init', '--', 'node', 'agent.mjs', '${input}'])).toMatchObject({ code: 0 });
    expect(made.read('seatrial.yaml')).not.toContain('conversation');
  });
});
