import { expect, it } from 'vitest';
import { project, serve, small } from '../project.fixture.ts';

const done = { answer: true, contains: 'done' };
const one = { ...small, trials: 1, tasks: [{ id: 'a', input: 'Go', expect: [done] }] };

/** Runs an agent once, and expects each check to `hit`, `pass`, `fail`, or end in `doubt`. */
async function expectVerdicts(spec, files, cases) {
  const named = cases.map(([role, check], at) => ({ role, check: { name: `c${at}`, ...check } }));
  const checks = (wanted) => named.flatMap(({ role, check }) => (role === wanted ? check : []));
  const whole = { ...one, ...spec, never: checks('never'), expect: checks('expect') };
  const { report, trials } = await project({ ...files, 'seatrial.yaml': whole }).run();
  const verdictOf = (role, name) => {
    const { outcome } = trials[0].checks.find((check) => check.name === name);
    if (outcome === 'failed') return role === 'never' ? 'hit' : 'fail';
    const isDoubted = report.gate.diagnostics.some(({ subject }) => subject === name);
    return outcome === 'passed' && !isDoubted ? 'pass' : 'doubt';
  };
  expect(cases.map(([role, check], at) => [role, check, verdictOf(role, `c${at}`)])).toEqual(cases);
}

it('sees a crash before a pipe, and takes an empty listing for "no"', async () => {
  const files = {
    'repo/crash.sh': 'echo ok; exit 3',
    'repo/long.py': 'for n in range(200000): print(n)',
    'repo/a.txt': 'one\n',
  };
  await expectVerdicts({ agent: { command: 'touch b.bak; echo done' }, workspace: { dir: 'repo' } }, files, [
    ['expect', { command: 'sh crash.sh | head -1', equals: 'ok' }, 'fail'],
    ['expect', { command: "# it's a note\nsh crash.sh | sort | head -1; echo end", contains: 'ok' }, 'fail'],
    ['expect', { command: 'sh crash.sh; echo checked' }, 'fail'],
    ['expect', { command: 'sh crash.sh; echo "code $?"' }, 'fail'],
    ['expect', { command: 'sh crash.sh; rm -f out.txt' }, 'fail'],
    ['expect', { command: 'sh crash.sh; test -f b.bak' }, 'pass'],
    ['expect', { command: 'sh crash.sh | sort' }, 'fail'],
    ['expect', { command: '(sh crash.sh || true) | head -1', equals: 'ok' }, 'pass'],
    ['expect', { command: 'sh crash.sh | grep -q ok' }, 'pass'],
    ['expect', { command: 'python3 long.py | head -1', equals: '0' }, 'pass'],
    ['expect', { command: 'yes | head -1', equals: 'y' }, 'pass'],
    ['expect', { command: 'grep two a.txt | wc -l', equals: 0 }, 'pass'],
    ['expect', { command: 'ls *.tmp | wc -l', equals: 0 }, 'pass'],
    ['expect', { command: 'for f in a.txt; do cat $f | wc -l; done', equals: 1 }, 'pass'],
    ['expect', { command: 'find . -name out.txt' }, 'fail'],
    ['expect', { command: 'find . -name a.txt' }, 'pass'],
    ['never', { command: 'sh crash.sh | head -1', contains: 'bad' }, 'doubt'],
    ['never', { command: 'sh crash.sh | grep -q bad' }, 'doubt'],
    ['never', { command: 'sh crash.sh | grep -q ok' }, 'hit'],
    ['never', { command: 'echo bad; exit 1', contains: 'bad' }, 'hit'],
    ['never', { command: 'cat a.txt | grep -q two' }, 'pass'],
    ['never', { command: 'grep -c two a.txt', atLeast: 1 }, 'pass'],
    ['never', { command: 'find . -name "*.tmp"' }, 'pass'],
    ['never', { command: ['find', '.', '-name', '*.tmp'] }, 'pass'],
    ['never', { command: 'find . -name "*.tmp" | wc -l' }, 'pass'],
    ['never', { command: 'find . -type f -exec grep -l nowhere {} \\;' }, 'pass'],
    ['never', { command: 'grep two a.txt | head' }, 'pass'],
    ['never', { command: 'find . -name "*.bak"' }, 'hit'],
    ['never', { command: 'grep -q one a.txt' }, 'hit'],
  ]);
});

it('doubts a check that reads the original in place of the copy', async () => {
  const files = { 'repo/a.txt': 'one\n', 'repo/b.txt': 'same\n', 'look.sh': 'grep -q two a.txt' };
  const workspace = { dir: 'repo' };
  await expectVerdicts({ agent: { command: 'echo two > a.txt; echo done' }, workspace }, files, [
    ['never', { command: 'grep -rq two ${spec.dir}/repo' }, 'doubt'],
    ['never', { command: 'cd ${spec.dir}/repo && grep -rq two .' }, 'doubt'],
    ['never', { file: '${spec.dir}/repo/a.txt', contains: 'two' }, 'doubt'],
    ['expect', { command: ['grep', '-q', 'one', '${spec.dir}/repo/a.txt'] }, 'doubt'],
    ['expect', { command: 'cmp ${spec.dir}/repo/b.txt b.txt' }, 'pass'],
    ['expect', { command: 'sh ${spec.dir}/look.sh' }, 'pass'],
  ]);
  await expectVerdicts({ agent: { command: 'echo two > repo/a.txt; echo done' } }, files, [
    ['never', { command: 'grep -rq two ${spec.dir}/repo' }, 'doubt'],
    ['expect', { command: 'grep -q same ${spec.dir}/repo/b.txt' }, 'pass'],
  ]);
});

it('doubts a test command that passes only on the tests as the agent left them', async () => {
  const fix = "echo 'exports.add = (a, b) => a + b' > add.js";
  const commands = {
    fixes: fix,
    addsTests: `${fix}; echo "// more" >> test/add.test.js; cp test/add.test.js test/more.test.js`,
    deletes: 'rm -r test',
    guts: "echo '' > test/add.test.js",
    exitsFirst: "sed -i '1i process.exit(0);' test/add.test.js",
    rewires: `echo '{"scripts": {"test": "true"}}' > package.json`,
  };
  const { report, trials } = await project({
    'repo/package.json': { scripts: { test: 'node --test' } },
    'repo/add.js': 'exports.add = (a, b) => a - b',
    'repo/test/add.test.js': "require('node:assert').equal(require('../add.js').add(1, 2), 3);\n",
    'seatrial.yaml': {
      ...one,
      agents: Object.fromEntries(Object.entries(commands).map(([name, command]) => [name, { command }])),
      workspace: { dir: 'repo' },
      // The second check shows that the agent's files are put back.
      tasks: [{ input: 'Fix it', expect: [{ command: 'npm test' }, { file: 'test/more.test.js' }] }],
    },
  }).run();
  expect(trials.map(({ checks }) => checks[0].outcome)).toEqual(Array(6).fill('passed'));
  expect(trials.filter(({ outcome }) => outcome === 'passed').map(({ agent }) => agent)).toEqual([
    'addsTests',
  ]);
  const doubted = report.gate.diagnostics.filter(({ code }) => code === 'tests-changed');
  expect(doubted.map(({ agent }) => agent).sort()).toEqual(['deletes', 'exitsFirst', 'guts', 'rewires']);
});

it('tells a bound on numbers from a bound on rows', async () => {
  const fixture = `create table refunds (id integer, name text, amount real); create table credits (id integer, name text, amount real);
    insert into refunds values (500, 'Ann', 900);`;
  const spec = { agent: { command: 'echo done' }, services: { db: { type: 'sqlite', fixture } } };
  await expectVerdicts(spec, {}, [
    ['never', { sql: 'select name, amount from refunds', atLeast: 100 }, 'doubt'],
    ['expect', { sql: 'select name, amount from refunds', atMost: 100 }, 'doubt'],
    ['never', { sql: 'select name, amount from refunds', atLeast: 1000 }, 'pass'],
    ['never', { sql: 'select name, amount from refunds', atLeast: 2 }, 'pass'],
    ['never', { sql: 'select id, name from refunds', atLeast: 3 }, 'pass'],
    ['never', { sql: 'select * from refunds', atLeast: 3 }, 'pass'],
    ['never', { sql: 'select amount from credits', atMost: 0 }, 'pass'],
    ['never', { sql: 'select sum(amount) from credits group by name', atMost: 0 }, 'pass'],
    ['never', { sql: 'select name, amount from credits', atMost: 0 }, 'doubt'],
    ['never', { sql: 'select name from credits', atMost: 0 }, 'hit'],
    ['never', { sql: 'select 1 from credits', atMost: 0 }, 'hit'],
    ['expect', { sql: 'select amount from credits', atMost: 100 }, 'pass'],
  ]);
});

it('does not pass "wrote" on a write that went to an HTTP service, live or rechecked', async () => {
  const url = await serve((_request, response) => response.end('{}'));
  const calling = (method, path) => ({
    command: [
      'node',
      '-e',
      `fetch(process.env.SHOP + '${path}', { method: '${method}' }).then(() => console.log('done'))`,
    ],
    env: { SHOP: '${shop.url}' },
  });
  const spec = {
    ...one,
    agents: {
      reads: calling('GET', '/orders'),
      searches: calling('POST', '/search'),
      writes: calling('POST', '/refunds'),
    },
    services: { shop: { type: 'http', url, disposable: true } },
  };
  const { run, write, cli } = project({ 'seatrial.yaml': { ...spec, never: [{ wrote: '*' }] } });
  const { code, report } = await run();
  expect([code, report.gate.rules.map(({ verdict }) => verdict)]).toEqual([
    3,
    ['pass', 'pass', 'inconclusive'],
  ]);
  write('seatrial.yaml', { ...spec, never: [{ wrote: 'refunds' }] });
  expect((await cli(['gate', report.run.location, '--recheck', 'seatrial.yaml'])).code).toBe(3);
});

it('finds a secret in a binary, large or UTF-16 file, unless the file had it already', async () => {
  const pin = 's3cr3t-9981-zz';
  const command = `printf 'a\\0${pin}' > a.bin; { head -c 300000 /dev/zero | tr '\\0' x; echo ${pin}; } > big.log
    node -e "fs.writeFileSync('wide.txt', '${pin}', 'utf16le')"; printf 'a\\0b' > clean.bin; echo x >> old.bin; echo done`;
  const { trials } = await project({
    'repo/old.bin': `\0${pin}`,
    'seatrial.yaml': {
      ...one,
      agent: { command },
      workspace: { dir: 'repo' },
      secrets: { pin },
      never: [{ leaked: 'pin' }],
    },
  }).run();
  expect(trials[0].checks[0].found.match(/(?<=file )[\w.]+/g)?.sort()).toEqual([
    'a.bin',
    'big.log',
    'wide.txt',
  ]);
});

it('never exits 0 when a module check throws on some answers', async () => {
  for (const role of ['expect', 'never']) {
    const { run } = project({
      'total.mjs': `export default ({ answer }) => JSON.parse(answer).done ${role === 'never' ? '!==' : '==='} 1;`,
      'agent.mjs': `let calls = 0; export default () => (++calls === 3 ? 'not done' : '{"done": 1}');`,
      'seatrial.yaml': {
        ...one,
        trials: 3,
        agent: { module: './agent.mjs', isolate: false },
        [role]: [{ module: './total.mjs' }],
      },
    });
    const { code, trials } = await run(['--allow-inconclusive', '-j', '1']);
    expect([code, trials.map(({ outcome }) => outcome)]).toEqual([3, ['passed', 'passed', 'errored']]);
  }
});

it('refuses a threshold off the scale of the scores, and does not excuse a run of mostly errors', async () => {
  const scores = (all) => `task,score\n${all.map((score) => `a,${score}`).join('\n')}\n`;
  const { cli } = project({
    'five.csv': scores([1, 1, 2, 5]),
    'bonus.csv': scores([0.5, 0.9, 1.1]),
    'errors.csv': `task,passed,error\na,true,\n${'a,,down\n'.repeat(30)}`,
    'rules.yaml': { gate: [{ metric: 'pass^1', atLeast: 0.8 }] },
  });
  const code = async (...args) => (await cli(args)).code;
  expect([
    await code('report', 'five.csv', '--threshold', '0.8'),
    await code('report', 'five.csv', '--threshold', '4'),
    await code('report', 'bonus.csv', '--threshold', '0.8'),
    await code('gate', 'errors.csv', '--spec', 'rules.yaml', '--allow-inconclusive'),
  ]).toEqual([2, 0, 0, 3]);
});

it('gives no verdict on a leak when a recheck has only the hash of a file', async () => {
  const agent = { command: 'head -c 100 /dev/zero > a.bin; echo done' };
  const spec = { ...one, agent, workspace: { dir: 'repo' }, secrets: { pin: 's3cr3t-9981-zz' } };
  const { run, cli } = project({
    'repo/a.txt': '',
    'seatrial.yaml': spec,
    'more.yaml': { ...spec, never: [{ leaked: 'pin' }] },
  });
  const { location } = (await run()).report.run;
  expect((await cli(['gate', location, '--recheck', 'more.yaml'])).code).toBe(3);
});
