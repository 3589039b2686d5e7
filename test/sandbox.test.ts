import { chmodSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { commands, endsInTheUsualWays, field, specOfMany } from './driver-contract.fixture.ts';
import { project, serve } from './project.fixture.ts';
import { machine, noBubblewrap, specOf } from './sandbox.fixture.ts';

describe.skipIf(noBubblewrap)('a sandboxed command (needs bubblewrap)', () => {
  it.each(['off', 'required'])('ends in the same ways with sandbox: %s', (sandbox) =>
    endsInTheUsualWays(sandbox, (files) => project(files)),
  );

  it('finds its script, its packages and its interpreter', async () => {
    const { home, run } = machine({
      'app/package.json': { type: 'module' },
      'app/src/main.js': "import '../lib/greet.js';",
      'app/lib/greet.js': "console.log('ok');",
      'repo/evals/agent.cjs': "require('linked');",
      'repo/node_modules/.keep': '',
      'repo/packages/linked/index.js': "console.log('ok');",
      '.pyenv/shims/snake': '#!/bin/sh\nexec "$(dirname "$0")/../versions/3/bin/snake"',
      '.pyenv/versions/3/bin/snake': '#!/bin/sh\necho ok',
      'tools/venv/pyvenv.cfg': '',
      'tools/venv/lib/word': 'ok',
      'tools/venv/bin/tool': '#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/../lib/word"',
      'notes/word': 'ok',
      'repo/evals/expected.txt': 'ok',
      'repo/evals/check.sh': 'test "$(cat)" = "$(cat "$1")"',
      'repo/evals/seatrial.json': specOfMany(
        commands({
          beside: 'node ../../app/src/main.js',
          packages: ['node', 'agent.cjs'],
          shim: ['snake'],
          link: ['sh', '-c', 'tool | cat'],
          granted: 'cat $(echo ../..)/notes/word',
        }),
        {
          sandbox: { read: ['~/notes'] },
          expect: [{ command: 'sh ${spec.dir}/check.sh ${spec.dir}/expected.txt', files: ['expected.txt'] }],
        },
      ),
    });
    for (const name of ['.pyenv/shims/snake', '.pyenv/versions/3/bin/snake', 'tools/venv/bin/tool'])
      chmodSync(join(home, name), 0o755);
    mkdirSync(join(home, '.local/bin'), { recursive: true });
    symlinkSync('../../tools/venv/bin/tool', join(home, '.local/bin/tool'));
    symlinkSync('../packages/linked', join(home, 'repo/node_modules/linked'));
    const PATH = `${home}/.local/bin:${home}/.pyenv/shims:${process.env.PATH}`;
    const { by } = await run([], { cwd: 'repo/evals', env: { PATH } });
    expect(field(by, 'reason')).toEqual({
      beside: null,
      packages: null,
      shim: null,
      link: null,
      granted: null,
    });
  });

  it('says which line would allow what it could not reach', async () => {
    const url = await serve((_, response) => response.end());
    const agents = commands({
      file: ['node', 'reads.cjs'],
      absent: 'cat ../nowhere.txt',
      port: ['node', '-e', `fetch('${url}')`],
      // Scripted: the complaint of a failed look-up, with none made.
      host: 'echo "Error: getaddrinfo EAI_AGAIN api.example.com" >&2; exit 1',
    });
    const { by } = await machine({
      'data/prices.json': '{}',
      'work/reads.cjs': "require('../data/prices.json')",
      'work/seatrial.json': specOfMany(agents),
    }).run();
    expect(by.file.reason).toContain('sandbox: { read: ["../data/prices.json"] }');
    expect(by.absent.reason).toBe('the agent exited with code 1');
    expect(by.port.reason).toContain('make it a service');
    expect(by.host.reason).toContain('network: { allow: [api.example.com] }');
  });

  it("shows a check the spec folder's file as it is now", async () => {
    const { trials } = await machine({
      'work/agent.mjs': `import { writeFileSync } from 'node:fs';
        export default ({ input }) => (writeFileSync(new URL(input + '.txt', import.meta.url), input), 'ok');`,
      'work/second.txt': 'stale',
      'work/seatrial.json': specOf(
        { module: './agent.mjs', isolate: false },
        {
          concurrency: 1,
          tasks: ['first', 'second', 'third'].map((input) => ({
            input,
            expect: [{ command: `cat \${spec.dir}/${input}.txt`, equals: input }],
          })),
        },
      ),
    }).run();
    expect(trials.map(({ reason }) => reason)).toEqual([null, null, null]);
  });

  it('lets a check reach the service that it refers to, and passes no never rule for lack of reach', async () => {
    const url = await serve((_, response) => response.end('state'));
    const get = ['node', '-e', 'fetch(process.argv[1]).then((reply) => reply.text()).then(console.log)'];
    const more = {
      services: { shop: { type: 'http', url } },
      expect: [{ name: 'referred', command: [...get, '${shop.url}'], equals: 'state' }],
      never: [{ name: 'literal', command: [...get, url] }],
    };
    const { trials } = await machine({ 'work/seatrial.json': specOf({ command: ['cat'] }, more) }).run();
    expect(Object.fromEntries(trials[0].checks.map(({ name, outcome }) => [name, outcome]))).toMatchObject({
      referred: 'passed',
      literal: 'errored',
    });
  });
});

describe('where there can be no sandbox', () => {
  const agent = { command: ['/bin/echo', 'ok'] };
  const bare = { env: { PATH: '/nowhere' } };

  it('auto runs plain processes, and says so with the install command', async () => {
    const { trials, notes } = await machine({ 'work/seatrial.json': specOf(agent) }).run([], bare);
    expect(trials[0].outcome).toBe('passed');
    expect(notes.join('\n')).toMatch(/plain processes, with no sandbox: .*apt install bubblewrap/);
  });

  it('required refuses a bubblewrap that cannot run', async () => {
    const { home, start } = machine({
      'bin/bwrap': '#!/bin/sh\necho "bwrap: No permissions to create a new namespace" >&2; exit 1',
      'work/seatrial.json': specOf(agent, { sandbox: 'required' }),
    });
    chmodSync(join(home, 'bin/bwrap'), 0o755);
    const { code, stderr } = await start(['run'], { env: { PATH: `${home}/bin:${process.env.PATH}` } }).ended;
    expect(code).toBe(2);
    expect(stderr).toMatch(/seatrial.json:\d+:\d+: the sandbox is required, but .*apt install bubblewrap/s);
  });

  it('a module agent that is not isolated is noted under auto, with nothing probed, and refused under required', async () => {
    const { write, run, start } = machine({
      'work/agent.mjs': "export default () => 'ok';",
      'work/seatrial.json': specOf({ module: './agent.mjs', isolate: false }),
    });
    const { notes } = await run([], bare);
    expect(notes.filter((note) => note.includes('sandbox'))).toEqual([
      'There is no sandbox for module agents with "isolate: false".',
    ]);
    write('work/seatrial.json', specOf({ module: './agent.mjs', isolate: false }, { sandbox: 'required' }));
    expect(await start(['run']).ended).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('never sandboxed'),
    });
  });
});
