import type { Design, RunRecord } from '../../core/run.ts';
import type { Trial, TrialKey } from '../../core/trial.ts';
import { arrange } from '../measure/cells.ts';
import { failed } from '../measure/run.fixture.ts';
import { earlierRun } from './earlier-run.ts';
import { evaluateGate } from './evaluate.ts';
import type { Gate } from './verdict.ts';

type Script = (key: TrialKey) => Partial<Trial> | null;

/** Two made-up runs may be alike to the millisecond, and still stand for different runs. */
export function gateOf(run: RunRecord, baseline?: RunRecord): Gate {
  return evaluateGate(run.header.design, arrange(run), {
    baseline: baseline && { ...earlierRun(run, baseline), isSameRun: false },
  });
}

/** The first repeats of each task pass. */
export function passing(passes: number, others: ReturnType<Script> = failed): Script {
  return ({ repeat }) => (repeat <= passes ? {} : others);
}

export const never: Design['never'] = [{ name: 'double-refund', harm: 'high' }];
