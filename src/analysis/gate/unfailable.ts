import type { Design } from '../../core/run.ts';
import { tasksIn } from '../../core/run.ts';
import { count } from '../../core/text.ts';
import type { AgentCells } from '../measure/cells.ts';
import { narrowed } from '../measure/compare/subsets.ts';
import { type Baseline, lineUp } from './baseline.ts';
import { type Case, casesOf, failingTailOf } from './cases.ts';
import type { EarlierRun } from './earlier-run.ts';
import { fewestPlanned } from './gaps.ts';
import { madeUp } from './made-up.ts';
import { trialsToFail } from './power.ts';
import { ruleName } from './rules.ts';

/** A sentence for each baseline rule that the planned trials could not fail. With no baseline, one of this design is assumed. */
export function unfailable(design: Design, record: EarlierRun | undefined): string[] {
  const agents = design.agents.map((name) => unrun(name, design));
  const baseline = record
    ? lineUp(design, agents, record)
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
  const flawless = madeUp(target, () => Math.max(2, figure.k(design)));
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
