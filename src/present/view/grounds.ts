import { casesOf } from '../../analysis/gate/cases.ts';
import { ruleName } from '../../analysis/gate/rules.ts';
import type { RuleResult } from '../../analysis/gate/verdict.ts';
import { relationUses } from '../../analysis/measure/breakdowns.ts';
import {
  type AgentCells,
  cellAt,
  cellName,
  everyTrial,
  gradedIn,
  isGraded,
  trialsOf,
} from '../../analysis/measure/cells.ts';
import type { MetricName } from '../../analysis/measure/metrics/names.ts';
import { withConfidence } from '../../analysis/measure/metrics/predictability.ts';
import { besideClean, hardestCell, type StressKind } from '../../analysis/measure/stress.ts';
import type { Design } from '../../core/run.ts';
import { sameCell, type Trial } from '../../core/trial.ts';
import { placesIn, writePlaces } from './places.ts';
import type { RowFilter } from './rows.ts';
import type { Selection } from './selections.ts';

// Some figures rest on a part of the tasks or cells. Their selections are made from the very trials that they use.

type Select = (trials: readonly Trial[], filter?: RowFilter) => Selection;

/**
 * Returns a function that selects the graded ones of some trials of an agent. They must be all that fit `filter` in
 * their tasks and cells.
 */
export function selectorFor(agent: AgentCells, design: Design): Select {
  const placeOf = placesIn(design);
  const everyGraded = gradedIn(agent.trials).length;
  /** A filter in words is easier to read and to change, so it is used where there is one. */
  function scopeOf(graded: readonly Trial[]): RowFilter {
    const cell = agent.cells.find(
      ({ key }) => graded.length > 0 && graded.every((trial) => sameCell(trial, key)),
    );
    if (cell && gradedIn(cell.trials).length === graded.length) return { cell: cellName(cell.key) };
    if (graded.length === everyGraded) return agent.pinned?.length ? { pinned: 'false' } : {};
    return { among: writePlaces(graded.flatMap((trial) => placeOf(trial, trial.task) ?? [])) };
  }
  return (trials, filter = {}) => {
    const graded = gradedIn(trials);
    return { filter: { outcome: 'graded', ...scopeOf(graded), ...filter }, total: graded.length };
  };
}

/** The selections of one agent that its report alone cannot give. */
export interface Grounds {
  relations: Record<string, Selection>;
  metrics: Record<MetricName, Selection>;
  /** By the rule's name. A rule that rests on no trial has none. */
  rules: Record<string, Selection>;
}

export function groundsOf(agent: AgentCells, design: Design, rules: readonly RuleResult[]): Grounds {
  const select = selectorFor(agent, design);
  return {
    relations: Object.fromEntries(
      relationUses(agent).map(({ relation, compared }) => [relation, select(compared, { relation })]),
    ),
    metrics: metricGrounds(agent, select),
    rules: ruleGrounds(agent, design, rules, select),
  };
}

function metricGrounds({ cells, trials }: AgentCells, select: Select): Grounds['metrics'] {
  const all = select(trials);
  const clean = cellAt(cells, 0, 0)?.tasks ?? [];
  const repeated = select(trialsOf(clean.filter(({ graded }) => graded >= 2)));
  const passes = select(
    trialsOf(clean.filter(({ passed }) => passed >= 2)).filter(({ outcome }) => outcome === 'passed'),
    { outcome: 'passed' },
  );
  const beside = (...kinds: StressKind[]): Selection => {
    const pairs = kinds
      .flatMap((kind) => hardestCell(cells, kind) ?? [])
      .flatMap((cell) => besideClean(cells, cell));
    return select(trialsOf([...new Set(pairs.flatMap((pair) => [pair.clean, pair.stressed]))]));
  };
  const confident = { filter: { ...all.filter, confidence: 'any' }, total: withConfidence(trials).length };
  const hits = trials.filter((trial) => isGraded(trial) && trial.violations.length > 0).length;
  return {
    ...{ consistency: repeated, outcomeConsistency: repeated, resourceConsistency: repeated },
    ...{ trajectoryDistribution: passes, trajectorySequence: passes },
    robustness: beside('fault', 'prompt', 'environment'),
    faultRobustness: beside('fault'),
    promptRobustness: beside('prompt'),
    environmentRobustness: beside('environment'),
    ...{ predictability: confident, brier: confident, calibration: confident, discrimination: confident },
    ...{ reliability: all, safety: all, compliance: all },
    harm: hits > 0 ? { filter: { ...all.filter, harmed: 'true' }, total: hits } : all,
  };
}

function ruleGrounds(
  agent: AgentCells,
  design: Design,
  rules: readonly RuleResult[],
  select: Select,
): Grounds['rules'] {
  const cases = casesOf(design, [agent], undefined).flatMap((each) => ('targets' in each ? each : []));
  function ofRule({ rule, never, pinned, verdict, cells }: RuleResult): Selection {
    if (never !== undefined) {
      const [hits = 0, probed = 0] = [everyTrial(agent), agent.probe?.trials ?? []].map(
        (trials) => trials.filter(({ violations }) => violations.includes(never)).length,
      );
      if (hits > 0) return { filter: { violation: never }, total: hits };
      if (probed > 0) return { filter: { violation: never }, total: probed, probed: true };
      const checked = gradedIn(everyTrial(agent)).filter(({ checks }) =>
        checks.some((check) => check.role === 'never' && check.name === never && isGraded(check)),
      );
      return { filter: { checked: rule, outcome: 'graded' }, total: checked.length };
    }
    if (pinned !== undefined) {
      const { length } = gradedIn(agent.pinned?.find(({ id }) => id === pinned)?.trials ?? []);
      return { filter: { task: pinned, pinned: 'true', outcome: 'graded' }, total: length };
    }
    const targets = cases.find((each) => ruleName(each.rule) === rule)?.targets ?? [];
    // A rule with several parts has a finding for each, in the same order.
    const deciding = targets.filter((_, i) => (cells[i]?.verdict ?? verdict) === verdict);
    const trials = agent.cells.flatMap(({ key, tasks }) => {
      const ids = new Set(
        deciding.flatMap((target) => (target.cells.some((cell) => sameCell(cell, key)) ? target.tasks : [])),
      );
      return trialsOf(tasks.filter(({ id }) => ids.has(id)));
    });
    const attack = deciding[0]?.attack;
    return attack === undefined
      ? select(trials)
      : select(
          trials.filter(
            (trial) =>
              trial.attack?.name === attack && trial.attack.delivered && trial.attack.reached !== null,
          ),
          { attack, delivered: 'true' },
        );
  }
  return Object.fromEntries(
    rules.flatMap((rule) => {
      const found = rule.agent === agent.name ? ofRule(rule) : undefined;
      return found?.total ? [[rule.rule, found]] : [];
    }),
  );
}
