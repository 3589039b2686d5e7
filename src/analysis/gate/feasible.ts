import { type Design, type RunRecord, tasksIn } from '../../core/run.ts';
import { count, listed } from '../../core/text.ts';
import { sameCell } from '../../core/trial.ts';
import { type AgentCells, cellName } from '../measure/cells.ts';
import { commonTo } from '../measure/compare/common.ts';
import { narrowed } from '../measure/compare/subsets.ts';
import { clopperPearson, TAIL } from '../measure/interval.ts';
import { type Baseline, matchBaseline } from './baseline.ts';
import { type Case, casesOf, failingTailOf } from './cases.ts';
import type { EarlierRun } from './earlier-run.ts';
import { fewestPlanned } from './gaps.ts';
import { clears } from './limit.ts';
import { syntheticAgent, trialsToFail } from './power.ts';
import { evaluateRegression } from './regression.ts';
import { type Rule, ruleName, rulesOf } from './rules.ts';
import { isSequential } from './sequential.ts';
import { fewestTrials, type Target, targetsOf } from './targets.ts';
import { leastEnough } from './trials-needed.ts';

/**
 * Limits on the search for enough trials of each task: for a rate, which has a formula, and for a figure that needs a
 * synthetic run.
 */
const [MOST_FOR_RATES, MOST_SYNTHETIC] = [1e7, 400];
/** No synthetic run has more trials than this. A larger run is assumed to be large enough. */
const LARGEST_SYNTHETIC = 20_000;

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
    syntheticAgent(target, () => Math.max(k, 2)),
    design,
  );
  if (lack) return `${subject}: ${lack}.`;
  const suffices = (trials: number): boolean => trials >= k && wouldPass(rule, target, design, trials);
  if (suffices(planned)) return undefined;
  const needed = leastEnough(suffices, isFormula(rule) ? MOST_FOR_RATES : MOST_SYNTHETIC);
  if (needed === null && (isFormula(rule) || (rule.figure.unit === 'share' && rule.atMost === 0))) {
    const remedy = rule.atMost === undefined ? 'high. Lower "atLeast"' : 'low. Raise "atMost"';
    return `${subject}: no practical number of trials proves a rate that ${remedy}, or use a "never" rule.`;
  }
  const amount = needed === null ? `over ${MOST_SYNTHETIC}` : needed.toLocaleString('en-US');
  const who =
    rule.figure.unit === 'share' ? 'an agent that never fails' : 'an agent that is always within it';
  return `${subject} with ${count(planned, 'trial')} of each task: even ${who} needs ${amount}.`;
}

function isFormula({ figure, limit }: Rule): boolean {
  return limit !== null && figure.counts !== undefined;
}

/** Whether an agent that never fails would pass with this many trials of each task. */
export function wouldPass(rule: Rule, target: Target, design: Design, trials: number): boolean {
  const { figure, limit, maxDrop } = rule;
  if (limit !== null && isFormula(rule)) {
    const sets = target.tasks.length * Math.floor(trials / figure.k(design));
    return clears({ figure, limit }, clopperPearson(Number(figure.better === 'higher'), sets));
  }
  if (limit === null && maxDrop === undefined) return true;
  if (trials * target.tasks.length * target.cells.length > LARGEST_SYNTHETIC) return true;
  // The attacks take turns, so each gets about its share of the trials.
  const turns = target.attack === undefined ? 1 : (design.attacks?.length ?? 1);
  const agent = syntheticAgent(target, (task) =>
    Math.floor((trials + (target.tasks.indexOf(task) % turns)) / turns),
  );
  if (limit === null) {
    const test = { figure, maxDrop, agent, before: agent, design, paired: true, failingTail: TAIL };
    return evaluateRegression(test).verdict === 'pass';
  }
  const best = figure.read(agent, design, 'graded', TAIL);
  return best !== null && clears({ figure, limit: figure.unit === 'share' ? limit : Number.MAX_VALUE }, best);
}

function cannotStopEarly(rules: readonly Rule[], design: Design): string[] {
  if (!design.untilDecided) return [];
  const waiting = rules
    .filter((rule) => targetsOf(rule, design).some(({ cells }) => !isSequential(rule, cells, design)))
    .map(ruleName);
  if (waiting.length > 0)
    return [
      `The cells that ${listed(waiting)} ${waiting.length > 1 ? 'read' : 'reads'} need every planned trial, and can stop early only by failing.`,
    ];
  return rules.length > 0
    ? []
    : ['The run can stop early only by failing: "never" rules alone must have every planned trial.'];
}

/** A sentence for each baseline rule that the planned trials could not fail. With no baseline, one of this design is assumed. */
function unfailable(design: Design, record: EarlierRun | undefined): string[] {
  const agents = design.agents.map((name) => unrun(name, design));
  const baseline = record
    ? matchBaseline(design, agents, record)
    : {
        design,
        paired: true,
        agents: new Map(agents.map((agent) => [agent.name, agent])),
        gone: [],
        added: [],
        changed: [],
        isSameRun: false,
      };
  const cases = casesOf(design, agents, baseline);
  const failingTail = failingTailOf(cases);
  const sentences = cases.flatMap((each) =>
    'targets' in each && each.rule.limit === null ? tooSmall(each, baseline, failingTail) : [],
  );
  return [...new Set(sentences)];
}

function tooSmall(
  { rule, agent: whole, targets: [target] }: Case,
  { design, paired, agents }: Baseline,
  failingTail: number,
): string[] {
  const earlier = agents.get(whole.name);
  if (!target || !earlier) return [];
  const { figure, maxDrop } = rule;
  const [agent, before] = [narrowed(whole, target), narrowed(earlier, target)];
  const flawless = syntheticAgent(target, () => Math.max(2, figure.k(design)));
  // A cell or a figure that the design lacks has a warning of its own.
  if (agent.cells.length < target.cells.length) return [];
  if (rule.metric !== 'discrimination' && figure.lacks?.(flawless, design)) return [];
  const needed = trialsToFail(rule, target, { figure, maxDrop, agent, before, design, paired, failingTail });
  if (needed === null) return [];
  const [ours, theirs] = [fewestPlanned(agent), fewestPlanned(before)];
  const size = `${count(ours, 'trial')} of each task${theirs === ours ? '' : ` against the baseline's ${theirs}`}`;
  return [
    `The gate rule ${ruleName(rule)} cannot pass with ${size}, since no change could fail it: it needs ${needed}, in both runs.`,
  ];
}

function unrun(name: string, design: Design): AgentCells {
  const tasks = design.tasks.map(({ id, trials }) => ({
    id,
    planned: trials,
    trials: [],
    passed: 0,
    graded: 0,
  }));
  return {
    name,
    cells: design.cells.map((key) => ({ key, tasks: tasksIn({ ...design, tasks }, key), trials: [] })),
    trials: [],
  };
}
