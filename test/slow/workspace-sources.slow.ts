import { execFileSync, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { project } from '../project.fixture.ts';
import { listing, spec } from '../workspace.fixture.ts';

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
