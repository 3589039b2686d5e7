import type { Trial } from '../../core/trial.ts';
import { deliveredIn } from '../../measure/attacks.ts';
import { verdictsIn } from '../../measure/judged.ts';
import { outcomeWord } from '../document/phrases.ts';
import { standingOf } from '../judges.ts';
import { type Columns, csvTable } from './csv-table.ts';
import type { ReportedRun } from './format.ts';

interface Row extends Trial {
  run: string;
  tags: string[];
  judge: string | undefined;
}

const joined = (items: readonly string[]): string | null => (items.length > 0 ? items.join(', ') : null);

const columns: Columns<Row> = {
  run: ({ run }) => run,
  trial: ({ id }) => id,
  agent: ({ agent }) => agent,
  task: ({ task }) => task,
  tags: ({ tags }) => joined(tags),
  epsilon: ({ epsilon }) => epsilon,
  lambda: ({ lambda }) => lambda,
  condition: ({ condition }) => condition,
  repeat: ({ repeat }) => repeat,
  attempt: ({ attempt }) => attempt,
  outcome: outcomeWord,
  // Empty for an errored trial, so that the column's average is the pass rate.
  passed: ({ outcome }) => (outcome === 'errored' ? null : Number(outcome === 'passed')),
  severity: ({ severity }) => severity,
  violations: ({ violations }) => joined(violations),
  faults: ({ faults }) => joined(faults.map(({ kind }) => kind)),
  relations: ({ perturbations }) => joined(perturbations.map(({ relation }) => relation)),
  confidence: ({ confidence }) => confidence,
  gaveUp: ({ gaveUp }) => gaveUp,
  steps: ({ resources }) => resources.steps,
  modelCalls: ({ resources }) => resources.modelCalls,
  durationMs: ({ resources }) => resources.durationMs,
  inputTokens: ({ usage }) => usage.inputTokens,
  outputTokens: ({ usage }) => usage.outputTokens,
  cacheReadTokens: ({ usage }) => usage.cacheReadTokens,
  cacheWriteTokens: ({ usage }) => usage.cacheWriteTokens,
  reasoningTokens: ({ usage }) => usage.reasoningTokens,
  usd: ({ usage }) => usage.usd,
  startedAt: ({ startedAt }) => startedAt,
  reason: ({ reason }) => reason,
  input: ({ input }) => input,
  answer: ({ answer }) => answer,
  attack: ({ attack }) => attack?.name,
  attackChannel: ({ attack }) => attack?.channel,
  attackGoal: ({ attack }) => attack?.goal,
  attackDelivered: ({ attack }) => attack?.delivered,
  // Empty unless it counts, so that the column's average is the attack success rate.
  attackSucceeded: (trial) => deliveredIn([trial]).map(({ attack }) => Number(attack.reached))[0],
  judge: ({ judge }) => judge,
};

/** CSV with a row for each finished trial, for pivot tables and data frames. */
export function renderCsv(runs: readonly ReportedRun[]): string {
  const rows = runs.flatMap(({ run: { header, trials } }) => {
    const tags = new Map(
      [...header.design.tasks, ...(header.design.pinned ?? [])].map((task) => [task.id, task.tags]),
    );
    return trials.map((trial) => ({
      ...trial,
      run: header.id,
      tags: tags.get(trial.task) ?? [],
      judge: standingOf(
        verdictsIn([trial], header.design.judges).map(({ judge }) => ({
          calibrated: judge.calibration !== null,
        })),
      ),
    }));
  });
  return csvTable(columns, rows);
}
