import { type AgentCells, type Cell, everyTrial } from '../../analysis/measure/cells.ts';
import type { Interval } from '../../analysis/measure/interval.ts';
import { type Accuracy, accuracyOf, shareOf } from '../../analysis/measure/judge-accuracy.ts';
import {
  correctedCheck,
  correctedPass,
  type Refusal,
  verdictsIn,
} from '../../analysis/measure/judge-correction.ts';
import type { Judge } from '../../core/judge.ts';
import type { Design } from '../../core/run.ts';
import type { CellKey } from '../../core/trial.ts';

interface JudgedCell extends CellKey {
  verdicts: number;
  /** The share of trials that passed this judge's check: as judged, and with its error taken out. */
  observed: Interval;
  corrected: Interval | null;
  /** Why a calibrated judge has no corrected rate here. */
  refused: Refusal | null;
}

export interface JudgeReport extends Pick<Judge, 'name' | 'rubric' | 'model'> {
  role: 'expect' | 'never';
  calibrated: boolean;
  /** What has changed since it was calibrated, if it once was. */
  stale: NonNullable<Judge['stale']> | null;
  accuracy: Accuracy | null;
  cells: JudgedCell[];
}

export function judgeReports(agent: AgentCells, { judges }: Design): JudgeReport[] {
  const byCell = agent.cells.flatMap(({ key, trials }) =>
    verdictsIn(trials, judges).map((verdicts) => ({ key, ...verdicts })),
  );
  return verdictsIn(everyTrial(agent), judges).map(({ judge, wanted }) => ({
    name: judge.name,
    rubric: judge.rubric,
    model: judge.model,
    role: wanted ? 'expect' : 'never',
    calibrated: judge.calibration !== null,
    stale: judge.stale ?? null,
    accuracy: judge.calibration && accuracyOf(judge.calibration),
    cells: byCell
      .filter((own) => own.judge === judge && own.wanted === wanted)
      .map((own) => {
        const result = correctedCheck(own);
        return {
          ...own.key,
          verdicts: own.given,
          observed: shareOf({ rows: own.given, hits: own.passed }),
          ...(typeof result === 'string'
            ? { corrected: null, refused: result }
            : { corrected: result, refused: null }),
        };
      }),
  }));
}

export function correctedRate(cell: Cell, { judges }: Design): Interval | null {
  const result = correctedPass(cell, judges);
  return typeof result === 'string' ? null : result;
}

/** For a CSV column. Undefined if there is no judge. */
export function calibrationStatus(judges: readonly { calibrated: boolean }[]): string | undefined {
  if (judges.length === 0) return undefined;
  return judges.every(({ calibrated }) => calibrated) ? 'calibrated' : 'uncalibrated';
}
