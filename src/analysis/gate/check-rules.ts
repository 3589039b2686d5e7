import { type Problem, suggest } from '../../core/errors.ts';
import type { Design } from '../../core/run.ts';
import { count, listed } from '../../core/text.ts';
import { levels } from '../measure/cells.ts';
import { findFigure } from './named-figures.ts';
import type { WrittenRule } from './rules.ts';
import { fewestTrials } from './targets.ts';

const nameKeys = ['condition', 'attack', 'agent', 'task', 'tag'] as const;

type Names = Record<(typeof nameKeys)[number], string[]>;

function namesIn(design: Design): Names {
  return {
    condition: [...new Set(design.cells.map(({ condition }): string => condition))],
    attack: design.attacks ?? [],
    agent: design.agents,
    task: design.tasks.map(({ id }) => id),
    tag: [...new Set(design.tasks.flatMap(({ tags }) => tags))],
  };
}

/** The names that the rules use and a finished run never had. `planned` adds those that its flags left out. */
export function unknownNames(
  rules: readonly WrittenRule[],
  design: Design,
  planned: Partial<Names> = {},
): Problem[] {
  const ran = namesIn(design);
  return rules.flatMap((rule, index) =>
    nameKeys.flatMap((key) => {
      const [name, known] = [rule[key], [...new Set([...ran[key], ...(planned[key] ?? [])])]];
      if (name === undefined || known.includes(name)) return [];
      return {
        path: ['gate', index, key],
        message: `the run has no ${key} "${name}". ${suggest(name, known)}`,
      };
    }),
  );
}

/** What the rules ask of a design that it does not have. */
export function checkRules(rules: readonly WrittenRule[], design: Design): Problem[] {
  const names = namesIn(design);
  const trials = fewestTrials(design.tasks);
  return rules.flatMap((rule, index) => {
    const problems: Problem[] = [];
    const report = (key: keyof WrittenRule, message: string): number =>
      problems.push({ path: ['gate', index, key], message });
    const k = findFigure(rule.metric)?.k(design) ?? 1;
    if (k > trials) {
      const remedy = rule.metric.startsWith('pass') ? 'Raise "trials" or lower the k.' : 'Raise "trials".';
      report(
        'metric',
        `${rule.metric} needs ${count(k, 'trial')} of each task, and "trials" is ${trials}. ${remedy}`,
      );
    }
    const needed = findFigure(rule.metric)?.condition;
    if (needed && !names.condition.includes(needed))
      report('metric', `${rule.metric} needs a condition of type "${needed}". Add one under "conditions".`);
    for (const axis of ['epsilon', 'lambda'] as const) {
      const level = rule[axis];
      const known = levels(design.cells, axis);
      if (level === undefined || known.includes(level) || (rule.condition ?? 'plain') !== 'plain') continue;
      report(
        axis,
        `the grid has no ${axis} of ${level}. Use ${listed(known.map(String), 'or')}, or add ${level} to "${axis}".`,
      );
    }
    for (const key of nameKeys) {
      const name = rule[key];
      if (name === undefined || names[key].includes(name)) continue;
      report(key, `unknown ${key} "${name}". ${suggest(name, names[key])}`);
    }
    return problems;
  });
}
