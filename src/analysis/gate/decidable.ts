// What a run with fewer rounds than its plan can decide.
import type { Design } from '../../core/run.ts';
import { count } from '../../core/text.ts';
import { type CellKey, sameCell } from '../../core/trial.ts';
import { sum } from '../measure/arithmetic.ts';
import { clopperPearson, rateText, TAIL } from '../measure/interval.ts';
import { isMetByNoEvidence } from './evaluate-target.ts';
import { wouldPass } from './feasible.ts';
import { type Rule, ruleName, rulesOf } from './rules.ts';
import { holdsForFewerRounds } from './sequential.ts';
import { fewestTrials, type Target, targetsOf } from './targets.ts';
import { leastEnough } from './trials-needed.ts';

function rulesFor(design: Design): Rule[] {
  return rulesOf(design).filter(({ agent }) => agent === undefined || design.agents.includes(agent));
}

/** The design's cells in which a rule could be decided by fewer rounds than were planned. */
export function provableCells(design: Design): CellKey[] {
  const read = rulesFor(design).flatMap((rule) =>
    targetsOf(rule, design).flatMap(({ cells }) => (holdsForFewerRounds(rule, cells) ? cells : [])),
  );
  return design.cells.filter((cell) => read.some((key) => sameCell(key, cell)));
}

/** A sentence for each rule, on what it can come to if each cell has only these rounds. */
export function decidable(design: Design, rounds: ReadonlyMap<CellKey, number>): string[] {
  const rules = rulesFor(design).map((rule) => ({ rule, targets: targetsOf(rule, design) }));
  const failingTail =
    TAIL / sum(rules.map(({ rule, targets }) => targets.length * (rule.agent ? 1 : design.agents.length)));
  const roundsOf = ({ cells }: Target): number =>
    Math.min(...cells.map((key) => [...rounds].find(([cell]) => sameCell(cell, key))?.[1] ?? 0));
  return [
    ...design.never.map(({ name }) => `never ${name} can fail, but passes only on the whole plan.`),
    ...rules.flatMap(({ rule, targets }) => {
      const [weakest] = targets.toSorted(
        (a, b) => roundsOf(a) * a.tasks.length - roundsOf(b) * b.tasks.length,
      );
      return weakest
        ? `${ruleName(rule)} ${prospects(rule, weakest, design, roundsOf(weakest), failingTail)}.`
        : [];
    }),
  ];
}

function prospects(rule: Rule, target: Target, design: Design, rounds: number, failingTail: number): string {
  const { figure, limit } = rule;
  const k = figure.k(design);
  if (
    rounds < fewestTrials(design.tasks) &&
    (isMetByNoEvidence(rule) || !holdsForFewerRounds(rule, target.cells))
  )
    return 'can fail, but needs the whole plan to pass';
  if (rounds < k)
    return `cannot pass: it needs ${count(k, 'trial')} of each task in every cell that it reads`;
  if (!wouldPass(rule, target, design, rounds)) return 'can fail, but has too few trials to pass';
  if (limit === null || !figure.counts) return 'can pass or fail';

  const sets = target.tasks.length * Math.floor(rounds / k);
  const isFloor = figure.better === 'higher';
  const edge = isFloor ? limit : 1 - limit;
  const good = leastEnough((hits) => clopperPearson(hits / sets, sets).low >= edge, sets) ?? sets;
  const bad = leastEnough((misses) => clopperPearson(1 - misses / sets, sets, failingTail).high < edge, sets);
  const at = (hits: number, orBetter: boolean): string =>
    `${rateText(isFloor ? hits / sets : 1 - hits / sets)} or ${orBetter === isFloor ? 'more' : 'less'}`;
  return `passes if the run measures ${at(good, true)}${bad === null ? '' : `, and fails at ${at(sets - bad, false)}`}`;
}
