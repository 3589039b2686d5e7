import type { Design } from '../../core/run.ts';
import type { Trial } from '../../core/trial.ts';
import { type Figure, jsonInterval } from '../gate/figure.ts';
import { absentStress, noFigure } from '../gate/gaps.ts';
import { type Rule, rulesOf } from '../gate/rules.ts';
import { coveredBy, type Target, targetsOf } from '../gate/targets.ts';
import type { JsonInterval } from '../gate/verdict.ts';
import { type AgentCells, cellName, everyTrial, gradedIn } from '../measure/cells.ts';
import { mapTasks } from '../measure/compare/subsets.ts';
import { cost, costsOf } from '../measure/cost.ts';
import { violations } from '../measure/failures.ts';
import { groupBy } from '../measure/grouping.ts';
import { clopperPearson, independentDraws, TAIL } from '../measure/interval.ts';
import { type Reading, trialReading } from './readings.ts';
import type { VersionedRun } from './versions.ts';

/** Which of an agent's trials a figure counts. A field that is absent leaves none out. */
export interface Scope {
  cells?: string[];
  task?: string;
  tag?: string;
  attack?: string;
  /** False where errored trials count too. */
  graded: boolean;
}

/** A figure in one run. */
export interface Point extends JsonInterval {
  trials: number;
  scope: Scope;
}

/** Something to follow from run to run. */
export interface Subject extends Pick<Figure, 'better' | 'unit'> {
  name: string;
  /** What its slide and its drops are changes in, which for pass^k is the pass rate of its trials. */
  tested: string;
  /** The gate's floors or ceilings on it. */
  limits: number[];
  /** Null if the run lacks it. */
  measure(run: VersionedRun, at: number, agent: AgentCells): { point: Point; readings: Reading[] } | null;
}

const hasPassed = ({ outcome }: Trial): boolean => outcome === 'passed';

/** The pass rate over every cell, then the figures of this design's gate, then cost. */
export function subjectsOf(design: Design, agent: AgentCells): Subject[] {
  const nevers = [...violations(everyTrial(agent), design.never).keys()];
  return [passRate, ...nevers.map(hitsOf), ...gateFigures(design, agent.name), costPerTrial];
}

const passRate: Subject = {
  name: 'pass rate, all cells',
  tested: 'pass rate',
  better: 'higher',
  unit: 'share',
  limits: [],
  measure: (run, at, agent) =>
    shareOf(run, at, gradedIn(agent.trials), hasPassed, { cells: [...run.cells.keys()], graded: true }),
};

function hitsOf(rule: string): Subject {
  return {
    name: `never ${rule}, share hit`,
    tested: 'share hit',
    better: 'lower',
    unit: 'share',
    limits: [0],
    measure(run, at, agent) {
      const trials = everyTrial(agent);
      if (!violations(trials, run.header.design.never).has(rule)) return null;
      const wasHit = (trial: Trial): boolean => trial.violations.includes(rule);
      return shareOf(run, at, gradedIn(trials), wasHit, { graded: true });
    },
  };
}

function shareOf(
  run: VersionedRun,
  at: number,
  trials: readonly Trial[],
  counts: (trial: Trial) => boolean,
  scope: Scope,
): ReturnType<Subject['measure']> {
  if (trials.length === 0) return null;
  const value = trials.filter(counts).length / trials.length;
  return {
    point: { value, ...clopperPearson(value, independentDraws(trials)), trials: trials.length, scope },
    readings: trials.map((trial) => trialReading(run, at, trial, Number(counts(trial)))),
  };
}

const costPerTrial: Subject = {
  name: 'cost of a trial',
  tested: 'cost of a trial',
  better: 'lower',
  unit: 'cost',
  limits: [],
  measure(run, at, { trials }) {
    const [value, graded] = [cost(trials).perTrial, gradedIn(trials)];
    const costs = costsOf(graded);
    if (value === null || !costs) return null;
    const scope = { cells: [...run.cells.keys()], graded: false };
    return {
      point: { value, low: null, high: null, trials: trials.length, scope },
      readings: graded.map((trial, i) => trialReading(run, at, trial, costs[i] ?? 0)),
    };
  },
};

/** Rules on one figure make one subject. A gate with none gets pass^1 in each cell, as it would from a baseline. */
function gateFigures(design: Design, agent: string): Subject[] {
  const written = rulesOf(design).filter((rule) => (rule.agent ?? agent) === agent);
  const implied = rulesOf({ gate: design.cells.length > 1 ? [{ metric: 'pass^1', baseline: true }] : [] });
  const rules = written.length > 0 ? written : implied.map((rule) => ({ ...rule, everyCell: true }));
  const named = rules.flatMap((rule) =>
    targetsOf(rule, design).map((target) => ({ rule, name: figureName(rule, target) })),
  );
  return [...groupBy(named, ({ name }) => name)].flatMap(([name, [first, ...others]]) => {
    if (!first) return [];
    const { figure, metric } = first.rule;
    return {
      name,
      tested: figure.counts && figure.isPassRate ? 'pass rate' : metric,
      better: figure.better,
      unit: figure.unit,
      limits: [...new Set([first, ...others].flatMap(({ rule }) => rule.limit ?? []))],
      measure: (run, at, whole) => measureRule(first.rule, name, run, at, whole),
    };
  });
}

/** `pass^3 at ε 0, λ 0.2 on tasks tagged billing`. */
function figureName({ metric, figure, ...rule }: Rule, { cells: [cell], attack, ...target }: Target): string {
  const task = target.task ?? rule.task;
  const tagged = rule.tag === undefined ? [] : `on tasks tagged ${rule.tag}`;
  return [
    metric,
    figure.span === 'cell' && cell ? `${cell.condition === 'plain' ? 'at' : 'under'} ${cellName(cell)}` : [],
    attack === undefined ? [] : `for attack ${attack}`,
    task === undefined ? tagged : `on task ${task}`,
  ]
    .flat()
    .join(' ');
}

function measureRule(
  rule: Rule,
  name: string,
  run: VersionedRun,
  at: number,
  whole: AgentCells,
): ReturnType<Subject['measure']> {
  const { design } = run.header;
  const { figure } = rule;
  const target = targetsOf(rule, design).find((each) => figureName(rule, each) === name);
  const agent = target && coveredBy(whole, target);
  if (!agent || noFigure(figure, target, agent, design) || absentStress(agent.cells)) return null;
  const estimate = jsonInterval(figure.read(agent, design, 'graded', TAIL));
  if (!estimate) return null;
  const trials = gradedIn(agent.trials);
  const task = target.task ?? rule.task;
  const scope = {
    cells: target.cells.map(cellName),
    task,
    tag: rule.tag,
    attack: target.attack,
    graded: true,
  };
  const { counts } = figure;
  return {
    point: { value: estimate.value, low: estimate.low, high: estimate.high, trials: trials.length, scope },
    readings: counts
      ? trials.map((trial) => trialReading(run, at, trial, Number(counts(trial))))
      : taskReadings(figure, run, at, agent, target),
  };
}

/** The figure of each task alone. Some depend on k and on the number of trials, so those are part of the unit. */
function taskReadings(
  figure: Figure,
  run: VersionedRun,
  at: number,
  agent: AgentCells,
  target: Target,
): Reading[] {
  const { design } = run.header;
  const setting = [figure.k(design), ...target.cells.map((key) => run.cells.get(cellName(key)))].join(' ');
  const byCell = new Map(agent.cells.map((cell) => [cell, groupBy(cell.tasks, ({ id }) => id)]));
  return target.tasks.flatMap((id) => {
    const own = mapTasks(agent, (cell) => byCell.get(cell)?.get(id) ?? []);
    const value = own.trials.length > 0 ? figure.read(own, design, 'graded', TAIL)?.value : undefined;
    const unit = `${run.tasks.get(id)} ${own.trials.length} ${setting}`;
    return value === undefined ? [] : { run: at, seed: design.seed, unit, draw: id, value };
  });
}
