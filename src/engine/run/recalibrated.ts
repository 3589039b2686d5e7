import { join } from 'node:path';
import type { Run } from '../../core/run.ts';

/** A judge is often calibrated on the trials of a run, and so after it. That run's figures are then corrected too. */
export async function recalibrated(run: Run): Promise<Run> {
  const { header, location } = run;
  const { design, source } = header;
  if (!design.judges || source.type !== 'spec' || !source.file) return run;
  const { calibrated, calibrationFile, readCalibrations } = await import('../../spec/calibrations.ts');
  const entries = await readCalibrations(
    calibrationFile({ file: join(location, source.file), dir: location }),
  );
  const judges = design.judges.map((judge) => calibrated(judge, entries) ?? judge);
  return { ...run, header: { ...header, design: { ...design, judges } } };
}
