import { InputError } from '../../core/errors.ts';
import type { Design } from '../../core/run.ts';
import { milliseconds } from '../../core/time.ts';
import type { Figure } from './figures/figure.ts';
import { findFigure } from './figures/index.ts';
import { ruleSchema, type WrittenRule } from './rule-schema.ts';

export { checkRules } from './check-rules.ts';
export { ruleSchema };

/** One test of one figure. A written rule with both a bound and a baseline makes two. */
export interface Rule extends WrittenRule {
  figure: Figure;
  /** The floor or ceiling, with times in milliseconds. Null for a rule against a baseline. */
  limit: number | null;
  /** Conditions too, and only the cells that were run. */
  everyCell?: boolean;
}

export function rulesOf({ gate }: Pick<Design, 'gate'>): Rule[] {
  return gate.flatMap((written) => {
    const { data } = ruleSchema.safeParse(written);
    const figure = data && findFigure(data.metric);
    if (!data || !figure) {
      throw new InputError(
        `this version cannot read the run's gate rule ${JSON.stringify(written)}. Use the version of Seatrial that made the run.`,
      );
    }
    const bound = data.atLeast ?? data.atMost;
    const limits = [
      bound === undefined ? [] : [typeof bound === 'string' ? milliseconds(bound) : bound],
      data.baseline || data.maxDrop !== undefined ? [null] : [],
    ].flat();
    return limits.map((limit) => ({ ...data, figure, limit }));
  });
}

/** `pass^1 ≥ 0.8 at λ 0.2`. */
export function ruleName(rule: Rule): string {
  const { metric, epsilon, lambda, condition = 'plain', task, tag, perTask } = rule;
  const levels = [
    epsilon === undefined ? [] : `ε ${epsilon}`,
    lambda === undefined ? [] : `λ ${lambda}`,
  ].flat();
  const place = levels.length > 0 ? `at ${levels.join(', ')}` : [];
  return [
    metric,
    demand(rule),
    condition === 'plain' ? place : `under ${condition}`,
    rule.attack === undefined ? [] : `for attack ${rule.attack}`,
    task === undefined ? [] : `on task ${task}`,
    perTask && task === undefined ? 'on each task' : [],
    tag === undefined ? [] : `${perTask || task ? '' : 'on tasks '}tagged ${tag}`,
  ]
    .flat()
    .join(' ');
}

function demand({ figure, limit, atLeast, atMost, maxDrop }: Rule): string {
  if (limit === null) return maxDrop === undefined ? 'no worse than the baseline' : `≥ baseline − ${maxDrop}`;
  return figure.better === 'higher' ? `≥ ${atLeast}` : `≤ ${figure.unit === 'cost' ? '$' : ''}${atMost}`;
}
