import { z } from 'zod';
import { InputError, suggest } from '../../core/errors.ts';
import type { Json, JsonObject } from '../../core/json.ts';
import type { Design } from '../../core/run.ts';
import { durationSchema, milliseconds } from '../../core/time.ts';
import type { Figure } from './figure.ts';
import { figureNames, findFigure } from './named-figures.ts';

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

const share = z.number().min(0).max(1);
const label = z.union([z.string(), z.number()]).transform(String);

const shape = z.strictObject({
  metric: z.string().describe(`pass^K, pass@K, or one of: ${figureNames.join(', ')}.`),
  atLeast: share
    .optional()
    .describe('A floor, from 0 to 1. The rule passes when the whole 95% interval is at or above it.'),
  atMost: z
    .union([z.number().min(0), z.string()])
    .optional()
    .describe('A ceiling: US dollars, steps, a share of trials, or a time with its unit, such as 30s.'),
  baseline: z
    .literal(true)
    .optional()
    .describe('Fail if the figure is shown to be worse than in --baseline.'),
  maxDrop: z
    .number()
    .positive()
    .max(1)
    .optional()
    .describe('Pass only if a drop from --baseline of more than this is ruled out.'),
  epsilon: share.optional().describe('Evaluate only this level of rewording. Default: every level.'),
  lambda: share.optional().describe('Evaluate only this fault rate. Default: every level.'),
  condition: z.string().optional().describe('Evaluate this condition in place of the grid.'),
  attack: label
    .optional()
    .describe('For attackSuccess: evaluate only this attack. Default: each on its own.'),
  agent: z.string().optional().describe('Evaluate only this agent. Default: every agent.'),
  task: label.optional().describe('Evaluate only the task with this id.'),
  tag: label.optional().describe('Evaluate only the tasks with this tag.'),
  perTask: z
    .boolean()
    .optional()
    .describe('Evaluate each task separately. By default the mean over tasks is evaluated.'),
});

export type WrittenRule = z.output<typeof shape>;

/** The key at fault, or none for the whole rule, and the rest of a sentence that begins with its name. */
type RuleProblem = [key: keyof WrittenRule | null, message: string];

export const ruleSchema = shape
  .superRefine((rule, context) => {
    const figure = findFigure(rule.metric);
    const problem = figure
      ? (boundProblem(rule, figure) ?? scopeProblem(rule, figure))
      : unknownMetric(rule.metric);
    if (problem)
      context.addIssue({ code: 'custom', path: problem[0] ? [problem[0]] : [], message: problem[1] });
  })
  .describe('A floor or ceiling on a figure, or a comparison of it with a baseline.');

function unknownMetric(metric: string): RuleProblem {
  const words = metric.toLowerCase();
  const [rank, quantity] = [/p(50|90)/.exec(words)?.[0], /cost|time|steps/.exec(words)?.[0]];
  const advice = words.startsWith('pass')
    ? 'Write pass^K or pass@K with a whole number from 1 for K, such as pass^1 or pass^5.'
    : quantity
      ? `Did you mean "${rank ?? 'p90'} ${quantity}"?`
      : suggest(words.startsWith('silent') ? 'silentFailures' : metric, ['pass^1', 'pass@1', ...figureNames]);
  return ['metric', `cannot be ${JSON.stringify(metric)}. ${advice}`];
}

function boundProblem(rule: WrittenRule, { better, unit }: Figure): RuleProblem | undefined {
  const { metric, atLeast, atMost, maxDrop, baseline } = rule;
  if (better === 'higher') {
    if (atMost !== undefined)
      return ['atMost', `does not suit ${metric}, where more is better. Use "atLeast".`];
    if ((atLeast ?? maxDrop ?? baseline) !== undefined) return undefined;
    return [null, `sets no bound on ${metric}. Add "atLeast", "maxDrop" or "baseline: true".`];
  }
  const unsuited = `does not suit ${metric}, where less is better. Use "atMost" or "baseline: true".`;
  if (atLeast !== undefined) return ['atLeast', unsuited];
  if (maxDrop !== undefined) return ['maxDrop', unsuited];
  if (atMost === undefined)
    return baseline ? undefined : [null, `sets no bound on ${metric}. Add "atMost" or "baseline: true".`];
  const message = ceilingProblem(atMost, unit);
  return message ? ['atMost', message] : undefined;
}

function ceilingProblem(atMost: number | string, unit: Figure['unit']): string | undefined {
  if (unit === 'time') return durationSchema.safeParse(atMost).error?.issues[0]?.message;
  const wanted = {
    cost: 'a number of US dollars, such as 0.05',
    steps: 'a number, such as 12',
    share: 'a share from 0 to 1, such as 0.05 for 5%',
  }[unit];
  const fits = typeof atMost === 'number' && (unit !== 'share' || atMost <= 1);
  return fits ? undefined : `must be ${wanted}, not ${JSON.stringify(atMost)}.`;
}

function scopeProblem(rule: WrittenRule, { span, condition }: Figure): RuleProblem | undefined {
  if (rule.attack !== undefined && condition !== 'attack')
    return ['attack', `does not apply to ${rule.metric}, only to attackSuccess. Remove it.`];
  const given = (['epsilon', 'lambda', 'condition'] as const).filter((key) => rule[key] !== undefined);
  const [first] = given;
  if (first && span !== 'cell')
    return [first, `does not apply to ${rule.metric}, which is one figure for the whole ${span}. Remove it.`];
  const foreign = given.find((key) => rule[key] !== (key === 'condition' ? condition : 0));
  if (condition && foreign)
    return [foreign, `does not apply to ${rule.metric}, which only the ${condition} cell has. Remove it.`];
  const axis = given.find((key) => key !== 'condition' && rule[key] !== 0);
  if (axis && (rule.condition ?? 'plain') !== 'plain')
    return [axis, 'cannot be used with "condition", whose cell is at ε = λ = 0. Remove one of them.'];
  return undefined;
}

/**
 * A spec's `gate` as it applies to collected traces, each of which is one unstressed try at a task of its own.
 * An agent that meets a bound under stress, on each task or k times in a row also meets it there, so such a rule
 * keeps its bound. `leftOut` names the rules that ask for what traces do not have.
 */
export function traceRules(spec: { gate: readonly object[]; agents: object }): {
  gate: Json[];
  leftOut: string[];
} {
  const gate = new Map<string, Json>();
  const leftOut: string[] = [];
  for (const rule of rulesOf({ gate: spec.gate as Json[] })) {
    const { figure, limit, atLeast, atMost, agent, task, tag, condition = 'plain' } = rule;
    const metric =
      figure.isPassRate && /^(pass\^\d+|pass@1|volume)$/.test(rule.metric) ? 'pass^1' : rule.metric;
    const isMeasured =
      metric === 'pass^1' || (figure.span === 'cell' && !figure.isPassRate && !figure.condition);
    const isForAll =
      (task ?? tag) === undefined && (agent === undefined || Object.keys(spec.agents).length === 1);
    const bound: JsonObject = atLeast === undefined ? { atMost: atMost ?? null } : { atLeast };
    if (limit !== null && isMeasured && isForAll && condition === 'plain')
      gate.set(JSON.stringify([metric, limit]), { metric, ...bound });
    else leftOut.push(ruleName(rule));
  }
  return { gate: [...gate.values()], leftOut };
}
