import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, it } from 'vitest';
import { byAgent, commands, counter, endings, specOfMany } from '../driver-contract.fixture.ts';
import { nodeImage, noPodman, podman } from '../podman.fixture.ts';
import { root, until } from '../project.fixture.ts';
import { specOf } from '../sandbox.fixture.ts';

const busybox = 'localhost/busybox';

const mcpAgent = `
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
export default async ({ env, input }) => {
  const client = new Client({ name: 'agent', version: '1' });
  await client.connect(new StreamableHTTPClientTransport(new URL(env.SHELL_URL)));
  const [{ name }] = (await client.listTools()).tools;
  const said = [];
  for (const command of input.split('\\n'))
    said.push((await client.callTool({ name, arguments: { command } })).content[0].text);
  await client.close();
  return JSON.stringify(said);
};`;

describe.skipIf(noPodman)('a trial in a container (needs Podman, and root)', () => {
  const engine = podman();
  afterEach(async () => expect(await engine.leftovers()).toBe(''));

  it("runs as the Dockerfile says, whose COPY finds no answer, and a task's own keys go over the spec's", async () => {
    const { trials } = await engine
      .project({
        Dockerfile: `FROM ${busybox}\nENV GREETING=hello\nCOPY --chown=nobody . /app/\nWORKDIR /app\nUSER nobody\n`,
        'agent.sh': 'echo $(id -un) $HOME $GREETING $NAME $PWD $(ls); echo 1 > /tmp/reward; echo new > made',
        'tests/word': 'hidden',
        'check.mjs': `import { readFileSync } from 'node:fs'; export default ({ dir }) => readFileSync(dir + '/made', 'utf8') === 'new\\n';`,
        'seatrial.json': specOf(
          { command: 'sh /app/agent.sh' },
          {
            sandbox: { dockerfile: 'Dockerfile', env: { NAME: '{{id}}' } },
            expect: [
              { file: '/tmp/reward', contains: '1' },
              { module: './check.mjs' },
              { command: 'cat tests/word', files: ['tests'] },
            ],
            tasks: [
              { id: 'built', input: 'go' },
              { id: 'own', input: 'go', sandbox: { user: 'root', workdir: '/else' } },
              { id: 'lacking', input: 'go', sandbox: { image: 'localhost/none' } },
            ],
          },
        ),
      })
      .run();
    expect(Object.fromEntries(trials.map(({ task, reason, answer }) => [task, reason ?? answer]))).toEqual({
      built: 'nobody /tmp hello built /app Dockerfile agent.sh',
      own: 'root /root hello own /else',
      lacking: 'podman has no image "localhost/none". Get it with "podman pull localhost/none", or build it.',
    });
  });

  it('gives an agent outside a shell, whose commands are steps with their changes and their own calls', async () => {
    const input = [
      'echo one > notes; exit 3',
      'wget -Y off -qO- --post-data x ${shop.url}/orders',
      'httpd -p 8000 -h .',
      'sleep 60',
    ].join('\n');
    const exec =
      'curl -s ${sh.exec} -d \'{"command": "cat /etc/group | wc -l; echo one > notes; httpd -p 8000 -h ."}\'';
    const run = await engine
      .project(
        {
          'agent.mjs': mcpAgent,
          'shop.mjs': counter,
          'seatrial.json': specOfMany(
            { mcp: { module: './agent.mjs', env: { SHELL_URL: '${sh.url}' } }, plain: { command: exec } },
            {
              sandbox: { image: busybox },
              services: {
                sh: { type: 'shell', timeout: '3s' },
                shop: { type: 'http', module: './shop.mjs' },
              },
              expect: [
                { wrote: 'notes' },
                { command: 'wget -qO- http://127.0.0.1:8000/notes', equals: 'one' },
              ],
              tasks: [
                { id: 'kept', input, sandbox: { keepProcesses: true } },
                { id: 'killed', input },
              ],
            },
          ),
        },
        { packages: true },
      )
      .run();
    const [kept, killed] = ['kept', 'killed'].map((id) =>
      byAgent({ trials: run.trials.filter(({ task }) => task === id) }),
    );
    expect([kept.mcp.reason, kept.plain.reason]).toEqual([null, null]);
    expect(JSON.parse(kept.plain.answer)).toEqual({ output: '2\n', exitCode: 0 });
    expect(JSON.parse(kept.mcp.answer)).toEqual([
      '[exit code 3]',
      '{"calls":1}\n[exit code 0]',
      '[exit code 0]',
      '[The command was stopped after 3s.]',
    ]);
    const calls = (await run.steps(kept.mcp)).filter(({ kind }) => kind === 'tool');
    expect(calls.map(({ name }) => name)).toEqual(['shell', 'shell', 'POST /orders', 'shell', 'shell']);
    expect(calls[0].changes).toMatchObject([{ target: 'notes', before: null, after: 'one\n' }]);
    expect(killed.mcp).toMatchObject({
      outcome: 'failed',
      warnings: [expect.stringContaining('keepProcesses')],
    });
  });

  it("runs modules inside with the image's interpreter, and says what an image lacks", async () => {
    await engine.sh(`${nodeImage}; make-image localhost/python /usr/bin/python3 /usr/lib/python3.*/`);
    const agents = {
      node: { module: './agent.ts', env: { SHOP: '${shop.url}' } },
      python: { module: './agent.py#run', env: { SHOP: '${shop.url}' } },
      ...commands({ relative: 'sh agent.sh' }),
    };
    const { trials } = await engine
      .project({
        'agent.ts': `import { writeFileSync } from 'node:fs';
          export default async ({ env }: { env: Record<string, string> }) => {
            writeFileSync('made', env.HOME);
            return (await fetch(env.SHOP, { method: 'POST' })).text();
          };`,
        'sibling.py': '',
        'agent.py': `import sibling, urllib.request\ndef run(trial):\n    open("made", "w").write(trial.env["HOME"])\n    return urllib.request.urlopen(trial.env["SHOP"], b"").read().decode()\n`,
        'agent.sh': '',
        'shop.mjs': counter,
        'seatrial.json': specOfMany(agents, {
          sandbox: { image: 'localhost/{{id}}' },
          services: { shop: { type: 'http', module: './shop.mjs' } },
          expect: [{ file: 'made', equals: '/root' }],
          tasks: ['node', 'python'].map((id) => ({ id, input: 'go' })),
        }),
      })
      .run();
    const [node, python] = ['node', 'python'].map((id) =>
      endings({ trials: trials.filter(({ task }) => task === id) }),
    );
    expect(node).toMatchObject({
      node: '{"calls":1}',
      python: expect.stringContaining('The image has no python3'),
    });
    expect(python).toEqual({
      node: expect.stringContaining('The image has no node'),
      python: '{"calls":1}',
      relative: expect.stringContaining('write ${spec.dir}/agent.sh'),
    });
  });

  it('lets a check reach the allowed hosts, and no other', async () => {
    await engine.sh(
      'for port in 8001 8002; do busybox httpd -p 127.0.0.1:$port -h /run/engine/base/etc; done',
    );
    const get = (port: number): string => `wget -qO- http://localhost:${port}/group`;
    const [trial] = (
      await engine
        .project({
          'seatrial.json': specOf(
            { command: 'true' },
            {
              sandbox: { image: busybox },
              network: { allow: ['localhost:8001'] },
              nothingToDo: true,
              tasks: [
                {
                  id: 'only',
                  input: 'go',
                  expect: [
                    { command: get(8001), contains: 'nogroup' },
                    { command: `${get(8002)} >/dev/null 2>&1 || echo unreached`, contains: 'unreached' },
                    { command: 'wget -qO- http://other.invalid/ 2>&1 || :', contains: '403' },
                  ],
                },
              ],
            },
          ),
        })
        .run()
    ).trials;
    expect(trial.reason).toBeNull();
  });

  it('leaves nothing after a kill, even one that takes the watchdog too', async () => {
    const made = engine.project({
      'compose.yaml': {
        services: {
          web: { image: busybox, command: ['httpd', '-f'], expose: ['80'], volumes: ['data:/data'] },
        },
        volumes: { data: {} },
      },
      'seatrial.json': specOf(
        { command: 'touch /begun; sleep 600', timeout: '10m' },
        {
          sandbox: { image: busybox },
          services: {
            web: { type: 'http', compose: 'compose.yaml' },
            other: { type: 'http', image: busybox, command: ['httpd', '-f'], port: 80 },
          },
        },
      ),
      'next.json': specOf({ command: 'echo ok' }, { sandbox: 'off' }),
      'tmp/.keep': '',
    });
    const env = { TMPDIR: join(made.dir, 'tmp') };
    const killed = async (scripts: string[]): Promise<void> => {
      const { ended } = made.start(['run'], env);
      await until(async () => (await engine.sh('ps -eo args')).includes('\nsleep 600'));
      // The engine's processes have ids of their own, so this lists only what this suite started.
      const lines = (await engine.sh('ps -eo pid,args')).split('\n');
      const ids = scripts.map((script) =>
        Number.parseInt(lines.find((line) => line.includes(join(root, script))) ?? '', 10),
      );
      await engine.sh(`kill -9 ${ids.join(' ')}`);
      await ended;
    };
    const isClear = (): boolean => readdirSync(env.TMPDIR).every((name) => !name.startsWith('seatrial-'));

    await killed(['dist/cli/main.js']);
    await until(isClear);
    expect(await engine.leftovers()).toBe('');

    await killed(['dist/env/sandbox/watchdog.js', 'dist/cli/main.js']);
    await until(async () => !(await engine.sh('ps -eo args')).includes('\nsleep 600'));
    expect(await engine.leftovers()).not.toBe('');
    await made.run(['next.json'], env);
    expect(isClear()).toBe(true);
  });

  it('stops before any trial for an image that is missing, and doctor finds the engine', async () => {
    const { cli, json } = engine.project({
      'seatrial.json': specOf({ command: 'true' }, { sandbox: { image: 'python:3' } }),
    });
    expect(await cli(['run'])).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/seatrial\.json:\d+.*podman pull python:3/),
    });
    const found = async (env: object) =>
      (await json(['doctor'], env)).data.capabilities.find(({ name }) => name === 'containers');
    expect(await found({})).toMatchObject({
      available: true,
      detail: expect.stringMatching(/^podman \d.* with compose/),
    });
    expect(await found({ SEATRIAL_NODE_IMAGE: 'node:22' })).toMatchObject({
      available: false,
      remedies: ['podman pull node:22'],
    });
  });
});
