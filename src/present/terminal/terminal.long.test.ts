import { stripVTControlCharacters } from 'node:util';
import stringWidth from 'string-width';
import { describe, expect, it } from 'vitest';
import {
  environment,
  errored,
  failed,
  grid,
  madeUpRun,
  tasks,
  unfaulted,
} from '../../analysis/measure/run.fixture.ts';
import { gate } from '../../commands/gate.ts';
import type { Step } from '../../core/step.ts';
import { openRun } from '../../engine/run/open.ts';
import { fileWith } from '../../ingest/importers/results.fixture.ts';
import { stepsOf } from '../../ingest/importers/tau-bench.ts';
import { report } from '../data/report.ts';
import { exitCode } from '../data/status.ts';
import { renderReport } from './run.ts';
import { renderTrial } from './trial.ts';
import { renderTrials } from './trials.ts';

const plain = { colour: false, width: 80 };
const inFull = { full: true };
const plan = { tasks: tasks(30, 6), cells: grid([0, 0.1, 0.2], [0, 0.1, 0.2]), k: [1, 3, 5] };
const shaky = ({ agent, lambda, repeat }) => (agent !== 'careful' && repeat <= lambda * 10 ? failed : {});
const reply = (status: number, body: string) => ({ status, body, headers: [], complete: true });
const [bare] = stepsOf([{ role: 'user' }]);
const step = (fields: Partial<Step>): Step => ({
  ...bare,
  kind: 'tool',
  service: 'shop',
  name: 'POST /refunds',
  startMs: 0,
  endMs: 12,
  arguments: { order: 'A17' },
  ...fields,
});

describe('a report', () => {
  it('gives the verdict, the worst failure, the notes and the grid, in that order, on a screen', () => {
    const run = madeUpRun(plan, shaky);
    run.header.notes = ['The model is a script.'];
    const text = renderReport(report(run), plain);
    expect(text).toMatch(
      /^no gate .*Worst failure.*seatrial show runs\/one .*is a script.*pass\^1 .*seatrial report runs\/one --full\n$/s,
    );
    expect(text).toMatch(/pass\^1 +ε 0–0\.2 +1\.000 0\.980–1\.000 +0\.833 \S+ +0\.667/);
    expect(text.split('\n').length).toBeLessThan(25);
  });

  it('leaves out no rule that did not pass, and no warning or note', () => {
    const gate = tasks(9, 6).map(({ id }) => ({ metric: 'pass^1', atLeast: 0.9, task: id }));
    const script = (key) => (key.task < 't5' ? failed : unfaulted);
    const run = madeUpRun({ ...plan, tasks: tasks(9, 6), gate }, script);
    run.header.notes = ['The model is a script.'];
    const found = report(run);
    const open = found.gate.rules.filter(({ verdict }) => verdict !== 'pass');
    expect(new Set(open.map(({ verdict }) => verdict))).toEqual(new Set(['fail', 'inconclusive']));
    expect([open.length > 8, found.warnings.length > 0]).toEqual([true, true]);
    const text = renderReport(found, plain).replace(/\s+/g, ' ');
    for (const said of [
      ...open.map(({ rule, detail }) => `${rule}: ${detail}`),
      ...found.warnings,
      ...found.notes,
    ])
      expect(text).toContain(said);
  });

  it('gives only the first and last k of a long grid, unless in full', () => {
    const found = report(
      madeUpRun({ ...plan, agents: ['a', 'b'] }, (key) => (key.repeat <= key.epsilon * 10 ? failed : {})),
    );
    const ks = (full) =>
      renderReport(found, plain, { full })
        .match(/^ {2}pass\^\d/gm)
        .join('');
    expect(ks(false)).toBe('  pass^1  pass^5'.repeat(2));
    expect(ks(true)).toBe('  pass^1  pass^3  pass^5'.repeat(2));
  });

  it('says so when failures pass a gate of never rules alone', () => {
    const design = { tasks: tasks(1, 4), never: [{ name: 'twice', harm: 'high' }] };
    const textOf = (outcome) =>
      renderReport(report(madeUpRun(design, ({ repeat }) => (repeat > 1 ? outcome : {}))), plain);
    expect(textOf(failed)).toMatch(
      /^PASS .*\n.*never twice.*\n +! No rule bounds the pass rate, so 3 failed/,
    );
    expect(textOf({})).not.toContain('No rule bounds');
  });

  it.each([
    ['decided', 'PASS'],
    ['budget', 'INCONCLUSIVE'],
    ['broken', 'BROKEN'],
  ])('follows the exit code when the rules passed and the run was stopped: %s', (cause, word) => {
    const run = madeUpRun({ tasks: tasks(1, 4), never: [{ name: 'twice', harm: 'high' }] });
    const found = report({ ...run, stop: { cause, message: 'It stopped.' } });
    expect(found.gate.verdict).toBe('pass');
    expect(renderReport(found, plain).split(' ', 1)).toEqual([word]);
  });

  it.each([60, 80, 120])('keeps within %d columns, and says the same in colour', (width) => {
    const found = report(madeUpRun({ ...plan, agents: ['天真的代理', 'careful', 'third'] }, shaky));
    const text = renderReport(found, { colour: false, width });
    const coloured = renderReport(found, { colour: true, width });
    expect(text.split('\n').filter((line) => stringWidth(line) > width)).toEqual([]);
    expect(coloured).not.toBe(text);
    expect(stripVTControlCharacters(coloured)).toBe(text);
  });

  it('folds a grid in which everything passed, unless its stress never arrived', () => {
    expect(renderReport(report(madeUpRun(plan)), plain)).toContain('in all 9 cells');
    const calm = renderReport(report(madeUpRun(plan, () => unfaulted)), plain);
    expect(calm).not.toContain('in all 9 cells');
    expect(calm).toContain('1.000*');
  });

  it('gives one line to an agent that passed in every cell, but not to one that failed under a condition', () => {
    const found = report(
      madeUpRun(
        { ...plan, agents: ['frail', 'sound'], cells: [...plan.cells, environment], k: [1, 2, 3, 4, 5] },
        ({ agent, condition }) =>
          agent === 'frail' && condition === 'environment' ? failed : { respelt: 1 },
      ),
    );
    expect(renderReport(found, { ...plain, width: 100 })).toMatch(
      /\nfrail +in all 9 cells.*\n.*\n.*\n +environment +pass\^1 0\.000 .*\nsound +pass\^1 1\.000 \S+ +pass\^5 1\.000 \S+ +in all 10 cells\n/,
    );
    expect(renderReport(found, plain, inFull)).toMatch(/\nsound +in all 9 cells/);
  });

  it('folds only the levels of ε that read the same, and puts the environment beside them', () => {
    const run = madeUpRun({ ...plan, cells: [...plan.cells, environment] }, ({ epsilon, condition }) =>
      epsilon === 0.2 || condition === 'environment' ? failed : {},
    );
    const text = renderReport(report(run), plain);
    expect(text).toMatch(/pass\^1 +ε 0–0\.1 +1\.000 .*\n +ε 0\.2 +0\.000/);
    expect(text).toMatch(/\n {2}environment +pass\^1 0\.000 0\.000–0\.020/);
  });

  it.each([60, 100])('has every figure in full, within %d columns', (width) => {
    const tagged = tasks(4, 6).map((task, i) => ({ ...task, tags: [i === 0 ? 'holdout' : 'billing'] }));
    const found = report(
      madeUpRun({ ...plan, tasks: tagged }, (key) => ({ ...shaky(key), confidence: key.lambda ? 0.5 : 0.9 })),
    );
    const [brief, full] = [false, true].map((all) => renderReport(found, { ...plain, width }, { full: all }));
    for (const words of ['calibration', 'Mean along', 'By length', 'p90', 'By tag', 'Not measured']) {
      expect(full).toContain(words);
      expect(brief).not.toContain(words);
    }
    expect(brief).toContain('Holdout');
    expect(full).toMatch(
      /By tag.*billing.*Holdout.*0\.333 of work at confidence ≥ 0\.900.*type:\s+environment/s,
    );
    expect(full.split('\n').filter((line) => stringWidth(line) > width)).toEqual([]);
  });

  it('names a check that always passed while another failed', () => {
    const results = Object.entries({ reply: 'passed', state: 'failed' });
    const checks = results.map(([name, outcome]) => ({ name, role: 'expect', outcome }));
    const run = madeUpRun({}, () => ({ ...failed, checks }));
    expect(renderReport(report(run), plain, inFull)).toMatch(/✗ state failed 10×.*✓ reply always passed/s);
  });

  it.each([60, 80, 120])('gives the lowest pass^k of a check that failed, in %d columns', (width) => {
    const script = ({ lambda, repeat }) => {
      const outcome = lambda > 0 && repeat === 1 ? 'failed' : 'passed';
      return {
        ...(outcome === 'failed' && failed),
        checks: [{ name: 'double-refund', role: 'expect', outcome }],
      };
    };
    const run = madeUpRun({ agents: ['a', 'b'], cells: grid([0], [0, 0.2]), k: [1, 5] }, script);
    expect(renderReport(report(run), { ...plain, width }, inFull)).toMatch(
      /✗ double-refund[^✗]*pass\^5\s+0\.500/,
    );
  });

  it('does not count trials that never ran among those that could have passed', () => {
    const run = madeUpRun({ tasks: tasks(1, 200) }, ({ repeat }) => (repeat > 17 ? null : {}));
    expect(renderReport(report(run), plain)).toContain('17 of 17 trials passed, 183 not run');
  });

  it('does not call a run unfinished that stopped because it was decided', () => {
    const plan = { tasks: tasks(1, 100), gate: [{ metric: 'pass^1', atLeast: 0.5 }], untilDecided: true };
    const text = renderReport(
      report(madeUpRun(plan, ({ repeat }) => (repeat > 20 ? null : {}))),
      plain,
      inFull,
    );
    expect(text).toMatch(/^PASS.*20 of 20 trials passed.*Stopped early.*80 not needed/s);
    expect(text).not.toContain('unfinished');
  });

  it("shows a broken service's own words, and how to finish the run", () => {
    const broken = { ...errored, reason: 'The shop exited.\nError: no such table' };
    const text = renderReport(report(madeUpRun({}, ({ repeat }) => (repeat > 4 ? null : broken))), plain);
    expect(text).toMatch(/6 trials never ran.*--resume runs\/one.*4 trials errored.*│ Error: no such table/s);
    expect(text).toContain('no graded trial');
  });
});

it('lists trials with their outcomes and reasons', () => {
  const { trials } = madeUpRun({ tasks: tasks(1, 2) }, ({ repeat }) => (repeat === 1 ? failed : {}));
  expect(renderTrials(trials, plain)).toMatch(
    /✗ silent +A check failed\.\n.*✓ passed\n\n2 trials: 1 passed, 1 failed/,
  );
  expect(renderTrials([], plain)).toBe('No trials.\n');
});

it('shows what a fault hid from the agent, and what a check found', () => {
  const checks = [
    { name: 'one refund', role: 'expect', outcome: 'failed', expected: '[[1]]', found: '[[2]]' },
  ];
  const [trial] = madeUpRun({ cells: grid([0.1], [0.2]) }, () => ({
    ...failed,
    checks,
    stderr: 'retrying',
  })).trials;
  const steps = [
    step({
      kind: 'model',
      completion: { text: '', toolCalls: [{ id: '1', name: 'refund', arguments: {} }] },
    }),
    step({ index: 2, fault: 'lost-response', real: reply(201, '{"id":1}') }),
    step({ index: 3, fault: 'rate-limit', reached: false, delivered: reply(429, 'slow down') }),
    step({ index: 4, real: reply(201, '{"id":2}'), delivered: reply(201, '{"id":2}') }),
    step({ index: 5, fault: 'crash', reached: false }),
  ];
  const text = renderTrial({ ...trial, steps }, plain);
  expect(text).toContain('typo  "Please" → "Plaese"');
  expect(text).toContain('1  model  calls refund');
  expect(text).toMatch(
    /lost-response\n +service +answered 201 \{"id":1\}\n +agent got +.*a dropped connection/,
  );
  expect(text).toMatch(/crash\n.*\n +agent got +.*nothing, because it was killed/);
  expect(text).toMatch(/never got the call\n +agent got +.*429 slow down/);
  expect(text).toMatch(/✗ one refund\n +expected +\[\[1\]\]\n +found +\[\[2\]\]/);
  expect(text).toContain('│ retrying');
});

it('lets no text from a task or an agent move the cursor or start a line', () => {
  const text = 'x\u001b[2J\u009b1m\u202e\r\nFORGED\rFORGED\u2028FORGED\u0007';
  const fields = {
    ...failed,
    input: text,
    answer: text,
    reason: text,
    stderr: text,
    violations: [text],
    perturbations: [{ relation: text, weight: 0.05, before: text, after: text }],
    faults: [{ step: 1, kind: text, service: text, name: text, occurrence: 1 }],
    checks: [{ name: text, role: 'never', outcome: 'failed', expected: text, found: text }],
  };
  const run = madeUpRun(
    { agents: [text, 'b'], tasks: [{ id: text, tags: [text], trials: 3 }], cells: grid([0, 0.2], [0]) },
    ({ repeat }) => (repeat === 1 ? { ...errored, reason: text } : fields),
  );
  Object.assign(run.header, { name: text, notes: [text] });
  const steps = [
    step({
      service: text,
      name: text,
      arguments: text,
      fault: text,
      real: reply(200, text),
      delivered: reply(200, text),
    }),
    step({ kind: 'user', arguments: text }),
    step({
      kind: 'model',
      error: text,
      completion: { text, toolCalls: [{ id: '', name: text, arguments: text }] },
    }),
  ];
  for (const view of [
    renderReport(report({ ...run, location: text }), plain, { full: true }),
    renderTrials(run.trials, plain),
    renderTrial({ ...run.trials[1], steps }, plain),
  ]) {
    expect(view).toContain('\\u001b[2J');
    expect(view.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e\u2028]/u);
    expect(view).not.toMatch(/^FORGED/m);
  }
});

it('says that a task is steady on the grid alone, where there are conditions', () => {
  const textOf = (cells) => {
    const run = madeUpRun({ tasks: tasks(2, 3), cells }, ({ condition }) =>
      condition === 'plain' ? {} : failed,
    );
    return renderReport(report(run), { colour: false, width: 120 }, inFull);
  };
  const clean = grid([0], [0]);
  expect(textOf([...clean, { ...clean[0], condition: 'sharded' }])).toContain(
    '2 steady · not counting conditions',
  );
  expect(textOf(clean)).not.toContain('not counting');
});

it.each([
  ['skipped', /^UNSCORED /],
  ['error', /^BROKEN /],
])('heads a run of an unscored and a %s trial %s, and lets no gate pass', async (outcome, heading) => {
  const run = await openRun(fileWith(`task,outcome\na,\nb,${outcome}\n`));
  const gated = report(run, {
    gate: await gate(run, { spec: { gate: [{ metric: 'pass^1', atLeast: 0.1 }] } }),
  });
  for (const each of [report(run), gated])
    expect(renderReport(each, { colour: false, width: 100 })).toMatch(heading);
  expect(exitCode(gated, { allowInconclusive: true })).toBe(4);
});
