import { expect, test } from 'vitest';
import { runInProcess } from './in-process.fixture.ts';
import { project, small } from './project.fixture.ts';

const says = (text) => ({ command: ['echo', text] });
const tasks = [
  { id: 't', input: '{{text}}', vars: { text: 'Go' }, expect: [{ answer: true, equals: 'yes' }] },
];
const floor = (more) => ({ gate: [{ metric: 'pass^1', atLeast: 0.5, ...more }] });
const never = { never: [{ name: 'swearing', answer: true, contains: 'darn' }] };
const unused = { services: { shop: { type: 'http', module: './shop.mjs' } } };

const filesOf = (spec) => ({
  'shop.mjs': 'export default () => () => new Response();',
  'seatrial.json': { ...small, trials: 6, agent: says('yes'), tasks, ...spec },
});

test.each([
  ['a floor that the interval clears', floor(), [], 0, 'pass'],
  ['a floor that the interval misses', { ...floor(), agent: says('no') }, [], 1, 'fail'],
  ['too few trials', floor(), ['--trials', '2'], 3, 'inconclusive'],
  ['too few trials, allowed', floor(), ['--trials', '2', '--allow-inconclusive'], 0, 'inconclusive'],
  ['a check that breaks', { ...floor(), expect: [{ command: ['no-such-program'] }] }, [], 4, 'inconclusive'],
])('the command, on %s', async (_, spec, args, code, verdict) => {
  const { report, ...result } = await project(filesOf(spec)).run(args);
  expect([result.code, report.gate.verdict]).toEqual([code, verdict]);
});

test.each([
  ['no gate, and a task that passes', {}, {}, 0, null],
  ['no gate, and a task that never passes', { agent: says('no') }, {}, 1, 'fail'],
  ['a never rule that is not hit', never, {}, 0, 'pass'],
  ['a never rule that is hit', { ...never, agent: says('darn') }, {}, 1, 'fail'],
  [
    'λ above 0 with no call through the gateway',
    { ...floor(), ...unused, lambda: [0.2] },
    { allowInconclusive: true },
    3,
    'inconclusive',
  ],
  ['ε above 0 with no input changed', { ...floor(), epsilon: [0.2] }, {}, 3, 'inconclusive'],
  [
    'a never rule under stress that never arrived',
    { ...never, ...unused, lambda: [0, 0.2] },
    {},
    3,
    'inconclusive',
  ],
  [
    "an option that leaves out the rule's cell",
    { ...floor({ lambda: 0.2 }), ...unused, lambda: [0, 0.2] },
    { lambda: [0] },
    3,
    'inconclusive',
  ],
  [
    'a never hit beside a check that breaks',
    { ...never, agent: says('darn'), expect: [{ command: ['no-such-program'] }] },
    {},
    1,
    'fail',
  ],
])('%s', async (_, spec, options, code, verdict) => {
  const { report, ...result } = await runInProcess(filesOf(spec), options);
  expect([result.code, report.gate.verdict]).toEqual([code, verdict]);
});

test('before anything is spent, a dry run tells of a gate that cannot pass and an ε that cannot be reached', async () => {
  const { cli, read } = project({
    'seatrial.json': {
      agent: { command: ['touch', 'ran'] },
      sandbox: 'off',
      tasks,
      epsilon: [0, 0.2],
      ...floor({ atLeast: 0.9 }),
    },
  });
  const { code, stdout } = await cli(['run', '--dry-run']);
  const text = stdout.replace(/\s+/g, ' ');
  expect(text).toContain('would run 20 trials');
  expect(text).toContain('even an agent that never fails needs 36');
  expect(text).toContain('ε = 0.2 cannot be reached for task "t"');
  expect(code).toBe(0);
  expect(() => read('ran')).toThrow();
});
