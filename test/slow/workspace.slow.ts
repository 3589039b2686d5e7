import { execSync } from 'node:child_process';
import { existsSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { project, root, small } from '../project.fixture.ts';
import { machine, noBubblewrap, specOf, users } from '../sandbox.fixture.ts';
import { listing, spec } from '../workspace.fixture.ts';

it('copies a folder less its secrets, sets it up once, and leaves it alone', async () => {
  const { dir, run, read } = project({
    'seatrial.yaml': spec({
      trials: 2,
      workspace: {
        dir: '.',
        setup: ['echo once >> "${spec.dir}/count"', 'echo "cat $PWD/a.txt" > show.sh'],
        ignore: ['*.log'],
      },
      tasks: [
        {
          input: `${listing}; echo new > link; echo x > deep/x.log; sh show.sh`,
          expect: [{ command: 'test -f answers/key.txt', files: ['answers'] }],
        },
      ],
    }),
    'a.txt': 'old\n',
    'answers/key.txt': '42',
    '.env': 'KEY=1',
    'deep/.env.local': 'KEY=2',
    '.env.example': 'KEY=',
    'old-run/run.json': {},
    'old-run/trials.jsonl': '',
  });
  symlinkSync(join(dir, 'a.txt'), join(dir, 'link'));
  symlinkSync(join(dir, '..'), join(dir, 'up'));
  const { trials, steps, report } = await run();
  const listed = Object.keys(JSON.parse(read(join(report.run.location, 'project.json'))).files);
  expect(listed).toContain('a.txt');
  expect(listed.filter((path) => path.startsWith('up/'))).toEqual([]);
  const seen = './.env.example\n./a.txt\n./link\n./show.sh\nnew';
  expect(trials.map(({ outcome, answer }) => [outcome, answer])).toEqual(Array(2).fill(['passed', seen]));
  expect((await steps())[0].changes).toEqual([
    { service: 'workspace', type: 'file', target: 'a.txt', before: 'old\n', after: 'new\n', direct: true },
  ]);
  expect([read('a.txt'), read('count')]).toEqual(['old\n', 'once\n']);
});

it('tracks files with no workspace: binary and large ones by hash, and links as links', async () => {
  const input = `cd "\${trial.dir}"; printf '\\0' > bin; yes | head -c 300000 > big; ln -s / link; mkdir __pycache__; echo x > __pycache__/a; mkfifo pipe; echo ok`;
  const { steps } = await project({ 'seatrial.yaml': spec({ tasks: [{ input }] }) }).run();
  const sha256 = expect.stringMatching(/^[\da-f]{64}$/);
  expect((await steps())[0].changes.map(({ target, after }) => [target, after])).toEqual([
    ['big', { sha256, bytes: 300_000 }],
    ['bin', { sha256, bytes: 1 }],
    ['link', { link: '/' }],
  ]);
});

it.each([
  [{ dir: 'nowhere' }, 'there is no folder "nowhere"'],
  [{ dir: '.', setup: 'echo broken >&2; exit 3' }, 'exited with code 3\nbroken'],
  [{ dir: '.', ref: 'main' }, 'goes with "git"'],
])('refuses the workspace %j before any trial', async (workspace, message) => {
  const { cli, dir } = project({ 'seatrial.yaml': spec({ workspace, tasks: [{ input: 'echo' }] }) });
  expect(await cli(['run'])).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  expect(existsSync(join(dir, '.seatrial'))).toBe(false);
});

it('grades the example coding agent, on its scripted model, by a test that it cannot see', async () => {
  const example = join(root, 'examples/coding-agent');
  const { cli, json } = project({});
  const { code } = await cli(['run', example, '--out', 'run']);
  const { data: trials } = await json(['trials', 'run']);
  expect(code).toBe(1);
  expect(trials.find(({ severity }) => severity === 'catastrophic').reason).toContain(
    'step 6 test/split.mjs: line 5 "assert',
  );
  expect(new Set(trials.map(({ answer }) => answer))).toEqual(new Set(['Fixed: the test passes.']));
  expect(new Set(trials.map(({ severity }) => severity))).toEqual(new Set([null, 'silent', 'catastrophic']));
  const { stdout } = await cli(['show', 'run', trials.find(({ severity }) => severity === null).id]);
  expect(stdout).toMatch(/write_file.*~ workspace src\/split.mjs: changed.*│ - +const share = Math.round/s);
  expect(readdirSync(join(example, 'repo'))).toEqual(['src', 'test']);
});

it.skipIf(noBubblewrap)(
  "hides a git workspace's source, and its later commits, from the agent (needs bubblewrap)",
  async () => {
    const spec = {
      ...small,
      trials: 1,
      agent: {
        command: 'git -C ${spec.dir}/repo show HEAD:a.txt || cat ${spec.dir}/repo/a.txt || cat a.txt',
      },
      workspace: { git: 'repo', ref: 'HEAD~1' },
      tasks: [{ input: 'Fix it', expect: [{ answer: true }] }],
    };
    const { dir, write, run } = project({ 'seatrial.json': spec });
    for (const text of ['problem', 'solution']) {
      write('repo/a.txt', text);
      execSync(
        'git init -q && git add . && git -c user.name=t -c user.email=t@example.test commit -qm next',
        { cwd: `${dir}/repo` },
      );
    }
    expect((await run()).trials[0].answer).toBe('problem');
    write('seatrial.json', { ...spec, sandbox: 'off' });
    expect((await run()).trials[0].answer).toBe('solution');
  },
);

it('sees into what an agent makes unreadable, leaves its mode, and clears it away', async () => {
  const script = 'ls; mkdir -p a/b; echo 1 > a/b/c; echo 2 > d; chmod 0 a/b/c a/b d; chmod 400 a';
  const { run, tmp } = machine(
    {
      'work/files/kept': '',
      'work/seatrial.yaml': specOf(
        { command: script },
        {
          trials: 2,
          concurrency: 1,
          workspace: { dir: 'files' },
          expect: [{ answer: true, equals: 'kept' }, { command: 'test ! -r d && test ! -x a' }],
          never: [{ wrote: 'a/b/c' }, { wrote: 'd' }, { file: 'a/b/c' }],
        },
      ),
    },
    users.at(-1),
  );
  const { trials } = await run();
  expect(trials.map(({ checks }) => checks.map(({ outcome }) => outcome))).toEqual(
    Array(2).fill(['failed', 'failed', 'errored', 'passed', 'passed', 'passed']),
  );
  expect(readdirSync(tmp, { recursive: true }).filter((name) => name.includes('slot-'))).toEqual([]);
});
