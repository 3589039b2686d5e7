import type { Design, RunRecord } from '../../core/run.ts';
import { count, listed } from '../../core/text.ts';
import { sameCell } from '../../core/trial.ts';
import { cellName } from '../measure/cells.ts';
import { commonTo } from '../measure/compare/common.ts';
import { clopperPearson, TAIL } from '../measure/interval.ts';
import { clears } from './limit.ts';
import { madeUp } from './made-up.ts';
import { judgeRegression } from './regression.ts';
import { type Rule, ruleName, rulesOf } from './rules.ts';
import { isSequential } from './sequential.ts';
import { fewestTrials, type Target, targetsOf } from './targets.ts';
import { leastEnough } from './trials-needed.ts';
import { unfailable } from './unfailable.ts';

/** The most trials of each task tried: for a rate, which is a formula, and for a figure of a made-up run. */
const [MOST_FOR_RATES, MOST_MADE_UP] = [1e7, 400];
/** A larger run than this is not made up. It is taken to be large enough. */
const LARGEST_MADE_UP = 20_000;

/** A sentence for each rule that even an agent that never fails could not pass with the planned trials. */
export function unpassable(design: Design): string[] {
  const rules = rulesOf(design).filter(({ agent }) => agent === undefined || design.agents.includes(agent));
  return [...rules.flatMap((rule) => obstacle(rule, design) ?? []), ...cannotStopEarly(rules, design)];
}

/** A sentence for each rule on cost, for a spec with no model service. */
export function unpriced(design: Design): string[] {
  return rulesOf(design)
    .filter(
      ({ figure, agent }) => figure.unit === 'cost' && (agent === undefined || design.agents.includes(agent)),
    )
    .map(
      (rule) =>
        `The gate rule ${ruleName(rule)} cannot pass: no cost will be known. Send the agent's model calls through a service of type "model".`,
    );
}

/** A sentence if the rules need a baseline and have none, one with nothing in common, or too few trials to fail. `changed` are tasks that it has in another form. */
export function unusableBaseline(
  design: Design,
  baseline: RunRecord | undefined,
  changed: ReadonlySet<string> = new Set(),
): string[] {
  if (!baseline) {
    const names = rulesOf(design)
      .filter(({ limit }) => limit === null)
      .map(ruleName);
    return names.length > 0
      ? [`Without --baseline RUN, ${listed(names)} cannot pass.`, ...unfailable(design, undefined)]
      : [];
  }
  const { tasks, cells } = commonTo(
    { ...design, tasks: design.tasks.filter(({ id }) => !changed.has(id)) },
    baseline.header.design,
  );
  if (tasks.length > 0 && cells.length > 0)
    return unfailable(design, { record: baseline, changed, isSameRun: false });
  return [`The gate cannot pass: the baseline has none of these ${tasks.length > 0 ? 'cells' : 'tasks'}.`];
}

function obstacle(rule: Rule, design: Design): string | undefined {
  const subject = `The gate rule ${ruleName(rule)} cannot pass`;
  const targets = targetsOf(rule, design);
  const [target] = targets;
  const hole = targets
    .flatMap(({ cells }) => cells)
    .find((key) => !design.cells.some((cell) => sameCell(cell, key)));
  if (!target) return `${subject}: the run has none of the tasks or cells that it covers.`;
  if (hole && (rule.limit !== null || targets.length === 1))
    return `${subject}: the run leaves out ${cellName(hole)}.`;

  const planned = fewestTrials(design.tasks);
  const k = rule.figure.k(design);
  // A flawless agent has no failures to tell from its passes, and no harm to weigh.
  if (rule.metric === 'discrimination' || (rule.metric === 'harm' && design.never.length > 0))
    return undefined;
  const lack = rule.figure.lacks?.(
    madeUp(target, () => Math.max(k, 2)),
    design,
  );
  if (lack) return `${subject}: ${lack}.`;
  const suffices = (trials: number): boolean => trials >= k && wouldPass(rule, target, design, trials);
  if (suffices(planned)) return undefined;
  const needed = leastEnough(suffices, isFormula(rule) ? MOST_FOR_RATES : MOST_MADE_UP);
  if (needed === null && (isFormula(rule) || (rule.figure.unit === 'share' && rule.atMost === 0))) {
    const remedy = rule.atMost === undefined ? 'high. Lower "atLeast"' : 'low. Raise "atMost"';
    return `${subject}: no practical number of trials proves a rate that ${remedy}, or use a "never" rule.`;
  }
  const amount = needed === null ? `over ${MOST_MADE_UP}` : needed.toLocaleString('en-US');
  const who =
    rule.figure.unit === 'share' ? 'an agent that never fails' : 'an agent that is always within it';
  return `${subject} with ${count(planned, 'trial')} of each task: even ${who} needs ${amount}.`;
}

function isFormula({ figure, limit }: Rule): boolean {
  return limit !== null && figure.counts !== undefined;
}

function wouldPass(rule: Rule, target: Target, design: Design, trials: number): boolean {
  const { figure, limit, maxDrop } = rule;
  if (limit !== null && isFormula(rule)) {
    const sets = target.tasks.length * Math.floor(trials / figure.k(design));
    return clears({ figure, limit }, clopperPearson(Number(figure.better === 'higher'), sets));
  }
  if (limit === null && maxDrop === undefined) return true;
  if (trials * target.tasks.length * target.cells.length > LARGEST_MADE_UP) return true;
  // The attacks take turns, so each gets about its share of the trials.
  const turns = target.attack === undefined ? 1 : (design.attacks?.length ?? 1);
  const agent = madeUp(target, (task) => Math.floor((trials + (target.tasks.indexOf(task) % turns)) / turns));
  if (limit === null) {
    const test = { figure, maxDrop, agent, before: agent, design, paired: true, failingTail: TAIL };
    return judgeRegression(test).verdict === 'pass';
  }
  const best = figure.read(agent, design, 'graded', TAIL);
  return best !== null && clears({ figure, limit: figure.unit === 'share' ? limit : Number.MAX_VALUE }, best);
}

function cannotStopEarly(rules: readonly Rule[], design: Design): string[] {
  if (!design.untilDecided) return [];
  const waiting = rules.filter((rule) => !isSequential(rule, design)).map(ruleName);
  if (waiting.length > 0)
    return [`The run can stop early only by failing: ${listed(waiting)} must have every planned trial.`];
  return rules.length > 0
    ? []
    : ['The run can stop early only by failing: "never" rules alone must have every planned trial.'];
}
