import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { project, root, small } from './project.fixture.ts';

/** The agent is a shell, and its input is the script that it runs. */
const spec = (rest) => ({
  ...small,
  trials: 1,
  agent: { command: ['sh'] },
  expect: [{ answer: true }],
  ...rest,
});
const listing = 'find . -name .git -prune -o ! -type d -print | sort';

function gitIn(dir) {
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=A', '-c', 'user.email=a@localhost', ...args], {
      cwd: dir,
      encoding: 'utf8',
    }).trim();
  git('init', '--quiet');
  const commit = (message) => {
    git('add', '--all');
    git('commit', '--quiet', '--message', message);
    return git('rev-parse', 'HEAD');
  };
  return { git, commit };
}

it('copies a folder less its secrets, sets it up once, and leaves it alone', async () => {
  const { dir, run, read } = project({
    'seatrial.yaml': spec({
      trials: 2,
      workspace: { dir: '.', setup: ['echo once >> "${spec.dir}/count"', 'echo "cat $PWD/a.txt" > show.sh'] },
      tasks: [
        {
          input: `${listing}; echo new > link; sh show.sh`,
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
  const { trials, steps } = await run();
  const seen = './.env.example\n./a.txt\n./link\n./show.sh\nnew';
  expect(trials.map(({ outcome, answer }) => [outcome, answer])).toEqual(Array(2).fill(['passed', seen]));
  expect((await steps())[0].changes).toEqual([
    { service: 'workspace', type: 'file', target: 'a.txt', before: 'old\n', after: 'new\n', direct: true },
  ]);
  expect([read('a.txt'), read('count')]).toEqual(['old\n', 'once\n']);
});

it('checks out the commit that each row of a task file names, and nothing later', async () => {
  const { dir, run, write } = project({
    'seatrial.yaml': spec({
      tasks: {
        from: 'tasks.csv',
        input:
          'cat a.txt; git log --all --format=%s; git remote; git cat-file --batch-all-objects --batch | grep -ac three; git status -s',
        workspace: { git: 'repo', ref: '{{commit}}' },
      },
      never: [{ wrote: '*', service: 'workspace' }],
    }),
    'repo/a.txt': 'one\n',
  });
  const { git, commit } = gitIn(join(dir, 'repo'));
  const first = commit('first');
  write('repo/a.txt', 'two\n');
  commit('second');
  git('tag', '--annotate', '--message', 'v2', 'v2');
  write('repo/a.txt', 'three\n');
  const last = commit('third');
  write('tasks.csv', `id,commit\na,${first.slice(0, 8)}\nb,v2\nc,nope\n`);

  // As it is set when Seatrial runs from a hook.
  const { trials } = await run([], { GIT_DIR: join(dir, 'repo/.git') });
  expect(Object.fromEntries(trials.map(({ task, answer, reason }) => [task, reason ?? answer]))).toEqual({
    a: 'one\nfirst\n0',
    b: 'two\nsecond\nfirst\n0',
    c: expect.stringContaining('found no commit "nope" in "repo"'),
  });
  expect([git('rev-parse', 'HEAD'), git('status', '--short')]).toEqual([last, '']);
});

it('drops a history from which a hidden file could be read', async () => {
  const { dir, run } = project({
    'seatrial.yaml': spec({
      workspace: { git: '.' },
      tasks: [
        {
          input: `${listing}; git cat-file --batch-all-objects --batch | grep -ac 'forty.two'; git status -s`,
          expect: [{ command: 'true', files: ['answers'] }],
        },
      ],
    }),
    'a.txt': 'a',
    'answers/key.txt': 'forty-two',
  });
  gitIn(dir).commit('first');
  expect((await run()).trials[0].answer).toBe('./a.txt\n0');
});

it.skipIf(spawnSync('python3', ['-c', 'import venv']).status !== 0)(
  'moves a virtualenv and its editable installs into the copy (needs python3)',
  async () => {
    const install = 'pwd > "$(echo .venv/lib/python3*/site-packages)/app.pth"';
    const { run } = project({
      'seatrial.yaml': spec({
        workspace: { dir: 'repo', setup: ['python3 -m venv --without-pip .venv', install] },
        tasks: [
          {
            input: `echo 'word = "newer"' > app.py; . .venv/bin/activate; cd /; python -c 'import app; print(app.word)'`,
          },
        ],
        never: [{ wrote: '*', except: 'app.py' }],
      }),
      'repo/app.py': 'word = "old"',
    });
    expect((await run()).trials[0]).toMatchObject({ outcome: 'passed', answer: 'newer' });
  },
);

it('tracks files with no workspace: binary and large ones by hash, and links as links', async () => {
  const input = `cd "\${trial.dir}"; printf '\\0' > bin; yes | head -c 300000 > big; ln -s / link; mkfifo pipe; echo ok`;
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
