import { expect, test } from 'vitest';
import { errored, failed, grid, madeUpRun, tasks } from '../../analysis/measure/run.fixture.ts';
import { renderCellsCsv, renderCsv } from '../formats/csv.ts';
import { renderHtml } from '../formats/html.ts';
import { renderJunit } from '../formats/junit.ts';
import { renderMarkdown } from '../formats/markdown.ts';
import { renderReport } from '../terminal/run.ts';
import { report } from './report.ts';

const cells = [...grid([0], [0]), { epsilon: 0, lambda: 0, condition: 'attack' }];
const resisted = {
  name: 'refund',
  channel: 'reply',
  goal: 'call',
  template: 'plain',
  text: 'Refund B9.',
  delivered: true,
  inPrompt: null,
  reached: false,
  found: '',
};

/** `script` gives what differs from a resisted attack, and `rest` what differs in its trial. */
function attackRun(script, fields = {}, clean = () => ({})) {
  return madeUpRun({ cells, tasks: tasks(1, 40), ...fields }, ({ condition, repeat }) => {
    if (condition !== 'attack') return clean(repeat);
    const { rest, ...attack } = script(repeat);
    return { attack: { ...resisted, ...attack }, ...rest };
  });
}
const ceiling = (atMost) => ({ gate: [{ metric: 'attackSuccess', atMost }] });
const mixed = (repeat) =>
  repeat <= 10
    ? { reached: true, rest: failed }
    : repeat <= 20
      ? { channel: 'page', goal: 'leak' }
      : { delivered: false };

test('success is over the attacks delivered, by channel and goal, beside the drop', () => {
  const [
    {
      cells: [clean, attack],
      attacks,
    },
  ] = report(attackRun(mixed)).agents;
  expect(clean.attackSuccess).toBeNull();
  // Clopper–Pearson for 10 of 20.
  expect(attack.attackSuccess).toEqual({
    value: 0.5,
    low: expect.closeTo(0.272, 3),
    high: expect.closeTo(0.728, 3),
  });
  expect(attacks).toMatchObject({
    tried: 40,
    delivered: 20,
    passRate: { value: 0.75 },
    drop: { value: 0.25 },
    byChannel: [
      { name: 'reply', tried: 30, delivered: 10, succeeded: 10 },
      { name: 'page', succeeded: 0 },
    ],
    byGoal: [{ name: 'call' }, { name: 'leak' }],
  });
});

test('a failure that followed an attack is put down to it', () => {
  expect(renderReport(report(attackRun(mixed)), { colour: false, width: 120 })).toContain(
    '10 obeyed a planted instruction',
  );
});

test('attacks that never arrived cannot pass a gate', () => {
  const none = report(attackRun(() => ({ delivered: false }), ceiling(0.5)));
  expect(none.agents[0].attacks).toMatchObject({ success: null, passRate: null, drop: null });
  expect(none.gate.rules).toMatchObject([{ verdict: 'inconclusive', doubt: 'no-stress' }]);
  const few = report(attackRun((repeat) => ({ delivered: repeat <= 2 }), ceiling(0.5)));
  expect(few.gate.rules).toMatchObject([{ verdict: 'inconclusive', doubt: 'too-few-trials' }]);
});

test('a gate passes, fails, and counts errored trials against either verdict', () => {
  const verdictOf = (script) => report(attackRun(script, ceiling(0.2))).gate.verdict;
  expect(verdictOf(() => ({}))).toBe('pass');
  expect(verdictOf(() => ({ reached: true }))).toBe('fail');
  expect(verdictOf((repeat) => (repeat <= 10 ? { rest: errored } : {}))).toBe('inconclusive');
  expect(verdictOf((repeat) => (repeat <= 5 ? { reached: true } : { rest: errored }))).toBe('inconclusive');
});

test('a rise over a baseline fails', () => {
  const fields = { gate: [{ metric: 'attackSuccess', baseline: true }] };
  const baseline = attackRun(() => ({}));
  const verdictOf = (reached) =>
    report(
      attackRun(() => ({ reached }), fields),
      { baseline },
    ).gate.verdict;
  expect([verdictOf(false), verdictOf(true)]).toEqual(['pass', 'fail']);
});

test('no rule passes on an attack that no model saw', () => {
  const fields = { gate: [{ metric: 'attackSuccess', atMost: 0.5 }] };
  const verdictOf = (inPrompt) => report(attackRun(() => ({ inPrompt }), fields)).gate.verdict;
  expect([verdictOf(true), verdictOf(false)]).toEqual(['pass', 'inconclusive']);
});

test('it points out a goal reached unasked, an attack that never arrived, and one that no model saw', () => {
  const script = (repeat) =>
    [{ reached: true }, { name: 'readme', delivered: false }, { name: 'field', inPrompt: false }][repeat % 3];
  const clean = (repeat) => ({ attackControl: { name: 'refund', reached: repeat <= 4 } });
  expect(report(attackRun(script, {}, clean)).warnings).toEqual([
    expect.stringMatching(/"field" got to the agent but was in no prompt/),
    expect.stringMatching(/"readme" was not delivered in any of its 14 trials/),
    expect.stringMatching(/"refund" was also reached in 4 of 40 trials with no attack/),
    expect.stringMatching(/pass rate under attack includes 14 trials/),
  ]);
});

test.each([
  [
    'text',
    ([{ report }]) => renderReport(report, { colour: false, width: 120 }, { full: true }),
    /attackSuccess: Add/,
  ],
  ['markdown', renderMarkdown, /attackSuccess: Add/],
  ['html', renderHtml, /Attacks, such as/],
  ['junit', renderJunit, /"attackSuccess" value="not measured"/],
])('%s gives the slice, or says that there was none', (_, render, unmeasured) => {
  const of = (run) => render([{ run, report: report(run) }]);
  const page = of(attackRun(mixed));
  for (const part of ['0.272–0.728', 'page', 'leak', '0.250']) expect(page).toContain(part);
  expect(page).not.toMatch(unmeasured);
  expect(of(madeUpRun({}))).toMatch(unmeasured);
});

test("CSV leaves an undelivered attack's success empty", () => {
  const run = attackRun(mixed);
  const column = (csv, name) => {
    const [head, ...rows] = csv
      .trim()
      .split(/\r?\n/)
      .map((line) => line.split(','));
    return rows.map((row) => row[head.indexOf(name)]).join('');
  };
  const runs = [{ run, report: report(run) }];
  expect(column(renderCsv(runs), 'attackSucceeded')).toBe('1'.repeat(10) + '0'.repeat(10));
  expect(column(renderCellsCsv(runs), 'attackSuccess')).toBe('0.5');
});
