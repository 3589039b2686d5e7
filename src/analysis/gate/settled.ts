import type { RunRecord } from '../../core/run.ts';
import { arrange } from '../measure/cells.ts';
import { earlierRun } from './earlier-run.ts';
import { judge } from './judge.ts';

/** Whether an `--until-decided` run may stop here. It is the gate's own judgement, so a stored run agrees with it. */
export function settled(record: RunRecord, baseline?: RunRecord): boolean {
  return (
    judge(record.header.design, arrange(record), { baseline: baseline && earlierRun(record, baseline) })
      .stoppedEarly !== null
  );
}
