import fc from 'fast-check';
import { expect, it } from 'vitest';
import { isGraded } from '../../analysis/measure/cells.ts';
import { failed, madeUpRun, tasks } from '../../analysis/measure/run.fixture.ts';
import { reported } from '../formats/formats.fixture.ts';
import { comparisonView } from './comparison.ts';
import { mixedRun } from './mixed-run.fixture.ts';
import { overviewOf } from './overview.ts';
import { hasPlace, writePlaces } from './places.ts';
import { pageOf, rowsOf } from './rows.ts';
import { Selections } from './selections.ts';

const [main, branch] = [mixedRun('main', 7, () => 0.2), mixedRun('branch', 6, () => 0.5)];

const rowsIn = new Map([main, branch].map((run) => [run, rowsOf(run)]));

/** Every page of the list that a selection opens. */
function listed(run, agent, { filter }) {
  const rows = rowsIn.get(run);
  const { total } = pageOf(rows, { agent, ...filter });
  const pages = Array.from({ length: Math.ceil(total / 100) }, (_, i) => `${i + 1}`);
  return pages.flatMap((page) => pageOf(rows, { agent, ...filter, page }).rows);
}
const passedIn = (rows) => rows.filter(({ outcome }) => outcome === 'passed').length;

it("opens, from each figure of a run's page, exactly the trials that it counts", () => {
  const { report, plots } = overviewOf(reported(main));
  for (const [i, agent] of report.agents.entries()) {
    const [behind, { grounds, grid, calibration, histograms }] = [new Selections(agent), plots[i]];
    const { attacks } = agent;
    // Each selection, with the passes that its figure shows, if it shows any.
    const figures = [
      [behind.all(), agent.trials.passed],
      [behind.grid()],
      [behind.harmed(), 0],
      ...agent.cells.map((cell) => [behind.cell(cell), cell.trials.passed]),
      ...grid.map((task) => [behind.task(task), task.passed]),
      ...report.causes.filter((group) => group.agent === agent.name).map((group) => [behind.cause(group), 0]),
      ...agent.checks.flatMap((check) => [[behind.check(check).failed, 0], [behind.check(check).checked]]),
      ...agent.recovery.map((fault) => [behind.fault(fault), fault.passed]),
      ...agent.relations.map(({ relation, compared, passRate }) => [
        { ...grounds.relations[relation], total: compared },
        Math.round(passRate * compared),
      ]),
      ...calibration.map((bin) => [behind.confidence(bin), bin.passed]),
      ...Object.entries(histograms).flatMap(([name, bins]) =>
        bins.map((bin) => [behind.amount(name, bin), bin.passed]),
      ),
      ...[
        behind.attacks(attacks),
        ...attacks.byAttack.map((group) => behind.attacks(group, { attack: group.name })),
        ...Object.values(grounds),
      ].flatMap((selections) => Object.values(selections).map((selection) => [selection])),
    ];
    expect(figures.length).toBeGreaterThan(80);
    for (const [selection, passed] of figures) {
      const rows = listed(main, agent.name, selection);
      expect([rows.length, passedIn(rows)], JSON.stringify(selection)).toEqual([
        selection.total,
        passed ?? passedIn(rows),
      ]);
    }

    const rules = report.gate.rules.filter((rule) => rule.agent === agent.name);
    expect(Object.keys(grounds.rules)).toEqual(rules.map(({ rule }) => rule));
    const onTag = listed(
      main,
      agent.name,
      grounds.rules[rules.find(({ metric }) => metric === 'pass^1').rule],
    );
    expect(new Set(onTag.map(({ task, lambda, epsilon }) => `${task} ${epsilon} ${lambda}`))).toEqual(
      new Set(['t3 0 0.2', 't6 0 0.2']),
    );
  }
});

it('opens, from each side of a comparison, trials that give the rate which it shows', () => {
  const view = comparisonView([main, branch]);
  const rateOf = (rows) => {
    const places = [...new Set(rows.map(({ place }) => place))].map((at) =>
      rows.filter(({ place }) => place === at),
    );
    return places.reduce((sum, own) => sum + passedIn(own) / own.length, 0) / places.length;
  };
  let rates = 0;
  for (const [found, own] of [
    [view, ['t1', 't2', 't4', 't5']],
    [view.holdout, ['t3', 't6']],
  ]) {
    for (const list of ['differences', 'changedTasks']) {
      for (const [i, change] of found[list].entries()) {
        for (const [side, run] of Object.entries({ before: main, after: branch })) {
          const selection = found.behind[list][i][side];
          const rows = listed(run, change.of.split(': ')[1], selection);
          expect(rows).toHaveLength(selection.total);
          expect(rows.every((row) => own.includes(row.task) && isGraded(row))).toBe(true);
          if (change[side] === null || ['pass^4', 'volume'].includes(change.metric)) continue;
          expect(rateOf(rows)).toBeCloseTo(change[side], 12);
          rates++;
        }
      }
    }
  }
  expect(rates).toBeGreaterThan(60);
});

it('counts a trial once where another tool gave two of its checks one name', () => {
  const twice = (...outcomes) => outcomes.map((outcome) => ({ name: 'contains', role: 'expect', outcome }));
  const run = madeUpRun({ tasks: tasks(1, 2) }, ({ repeat }) =>
    repeat === 1
      ? { ...failed, checks: twice('failed', 'failed', 'passed') }
      : { checks: twice('passed', 'passed') },
  );
  expect(reported(run).report.agents[0].checks).toMatchObject([{ passed: 1, graded: 2 }]);
});

it('reads back any set of places', () => {
  fc.assert(
    fc.property(fc.uniqueArray(fc.nat(200)), (places) => {
      const written = writePlaces(places);
      const read = [...Array(220).keys()].filter((place) => hasPlace(written, place));
      expect(read).toEqual(places.toSorted((a, b) => a - b));
    }),
  );
});
