import { z } from 'zod';
import { InputError, type Problem, suggest } from '../core/errors.ts';
import type { Design } from '../core/run.ts';
import { count, listed } from '../core/text.ts';
import type { CellKey } from '../core/trial.ts';
import { levels } from '../measure/cells.ts';

const share = z.number().min(0).max(1);

export const ruleSchema = z
  .strictObject({
    metric: z
      .string()
      .regex(/^pass\^[1-9]\d*$/, 'expected pass^K with a whole number for K, such as pass^1 or pass^5')
      .describe('pass^K: the chance that K trials of one task all pass. For example pass^1 or pass^5.'),
    atLeast: share.describe('The floor, from 0 to 1. The rule passes when the whole 95% interval clears it.'),
    epsilon: share.optional().describe('Judge only this level of perturbation. Default: every level.'),
    lambda: share.optional().describe('Judge only this fault rate. Default: every level.'),
    agent: z.string().optional().describe('Judge only this agent. Default: every agent.'),
  })
  .describe('A floor on pass^k, judged in each cell that it covers.');

export type Rule = z.infer<typeof ruleSchema>;

export function rulesOf(design: Design): Rule[] {
  return design.gate.map((written) => {
    const { data } = ruleSchema.safeParse(written);
    if (data) return data;
    throw new InputError(
      `this version cannot read the run's gate rule ${JSON.stringify(written)}. Use the version of Seatrial that made the run.`,
    );
  });
}

export function kOf({ metric }: Rule): number {
  return Number(metric.slice('pass^'.length));
}

/** `pass^1 ≥ 0.8 at λ 0.2`. */
export function ruleName({ metric, atLeast, epsilon, lambda }: Rule): string {
  const where = [
    epsilon === undefined ? [] : `ε ${epsilon}`,
    lambda === undefined ? [] : `λ ${lambda}`,
  ].flat();
  return `${metric} ≥ ${atLeast}${where.length > 0 ? ` at ${where.join(', ')}` : ''}`;
}

/** Every cell that the rule speaks of, whether or not the design runs it. */
export function cellsCovered(rule: Rule, design: Design): CellKey[] {
  const along = (axis: 'epsilon' | 'lambda'): number[] => {
    const level = rule[axis];
    return level === undefined ? levels(design.cells, axis) : [level];
  };
  return along('epsilon').flatMap((epsilon) =>
    along('lambda').map((lambda): CellKey => ({ epsilon, lambda, condition: 'plain' })),
  );
}

export function fewestTrials({ tasks }: Design): number {
  return tasks.reduce((fewest, { trials }) => Math.min(fewest, trials), Number.POSITIVE_INFINITY);
}

/** What the rules ask of a design that it does not have. */
export function checkRules(rules: readonly Rule[], design: Design): Problem[] {
  return rules.flatMap((rule, index) => {
    const problems: Problem[] = [];
    const report = (key: keyof Rule, message: string): number =>
      problems.push({ path: ['gate', index, key], message });
    if (kOf(rule) > fewestTrials(design)) {
      report(
        'metric',
        `${rule.metric} needs ${count(kOf(rule), 'trial')} of each task, and "trials" is ${fewestTrials(design)}. Raise "trials" or lower the k.`,
      );
    }
    for (const axis of ['epsilon', 'lambda'] as const) {
      const level = rule[axis];
      const known = levels(design.cells, axis);
      if (level === undefined || known.includes(level)) continue;
      report(
        axis,
        `the grid has no ${axis} of ${level}. Use ${listed(known.map(String), 'or')}, or add ${level} to "${axis}".`,
      );
    }
    if (rule.agent !== undefined && !design.agents.includes(rule.agent)) {
      report('agent', `unknown agent "${rule.agent}". ${suggest(rule.agent, design.agents)}`);
    }
    return problems;
  });
}
