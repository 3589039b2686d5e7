import { answered } from '../../core/ending.ts';
import { type Design, defaultCredits, RUN_FORMAT, type Run } from '../../core/run.ts';
import type { CellKey, Trial, TrialKey } from '../../core/trial.ts';
import { unknownUsage } from '../../core/usage.ts';

export function grid(epsilons: number[], lambdas: number[]): CellKey[] {
  return epsilons.flatMap((epsilon) =>
    lambdas.map((lambda): CellKey => ({ epsilon, lambda, condition: 'plain' })),
  );
}

export const environment: CellKey = { epsilon: 0, lambda: 0, condition: 'environment' };

export function tasks(count: number, trials: number): Design['tasks'] {
  return Array.from({ length: count }, (_, i) => ({ id: `t${i + 1}`, tags: [], trials }));
}

export function design(fields: Partial<Design> = {}): Design {
  return {
    agents: ['default'],
    tasks: tasks(1, 10),
    cells: grid([0], [0]),
    k: [1],
    seed: 1,
    never: [],
    gate: [],
    credits: defaultCredits,
    ...fields,
  };
}

export const failed: Partial<Trial> = { outcome: 'failed', severity: 'silent', reason: 'A check failed.' };
export const errored: Partial<Trial> = { outcome: 'errored', reason: 'The shop did not start.' };
export const unfaulted: Partial<Trial> = { faults: [], faultCounts: { calls: 3, delivered: 0, followOn: 0 } };

/** A made-up run. Each trial passes and meets its cell's stress, but for what `script` says; null is a trial not run. */
export function madeUpRun(
  fields: Partial<Design>,
  script: (key: TrialKey) => Partial<Trial> | null = () => ({}),
): Run {
  const plan = design(fields);
  const keys = plan.agents.flatMap((agent) =>
    plan.cells.flatMap((cell) =>
      plan.tasks.flatMap(({ id: task, trials }) =>
        Array.from({ length: trials }, (_, i) => {
          const id = [agent, task, cell.epsilon, cell.lambda, i + 1].join('-');
          return { id, agent, task, repeat: i + 1, ...cell };
        }),
      ),
    ),
  );
  return {
    location: 'runs/one',
    header: {
      format: RUN_FORMAT,
      id: 'one',
      name: 'refunds',
      createdAt: '2026-05-04T09:00:00.000Z',
      seatrial: '0.0.0',
      design: plan,
      notes: [],
      source: { type: 'spec', file: null, spec: {}, overrides: {}, code: {} },
    },
    trials: keys.flatMap((key) => {
      const changes = script(key);
      return changes ? passing(key, plan, changes) : [];
    }),
    steps: async () => [],
  };
}

function passing(key: TrialKey, { never }: Design, changes: Partial<Trial>): Trial {
  const faults = [{ step: 2, kind: 'reset', service: 'shop', name: 'POST /refunds', occurrence: 1 }];
  const typo = { relation: 'typo', weight: key.epsilon, before: 'Please', after: 'Plaese' };
  return {
    attempt: 1,
    startedAt: null,
    input: 'Please refund order A17.',
    perturbations: key.epsilon > 0 ? [typo] : [],
    answer: 'Refunded.',
    confidence: null,
    gaveUp: false,
    ending: answered,
    outcome: 'passed',
    severity: null,
    reason: null,
    violations: [],
    checks: never.map(({ name }) => ({
      name,
      role: 'never',
      kind: 'sql',
      outcome: 'passed',
      expected: 'no row',
      found: '[]',
    })),
    faults: key.lambda > 0 ? faults : [],
    faultCounts: { calls: 3, delivered: Number(key.lambda > 0), followOn: 0 },
    ...(key.condition === 'environment' && { respelt: 2 }),
    actions: [],
    resources: { durationMs: 120, steps: 3, modelCalls: 0, errors: 0, callLatencyMs: 2 },
    usage: unknownUsage,
    stderr: null,
    ...key,
    ...changes,
  };
}
