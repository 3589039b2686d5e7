import { pipeline } from 'node:stream/promises';
import type { Run } from '../index.ts';
import { stdout } from './output.ts';

export const traceFormats = ['otlp', 'otlp-lines'];

export async function printTraces(
  runs: readonly Run[],
  { format, recheck: spec }: { format: string; recheck?: string },
): Promise<void> {
  const { exportOtlp, recheck } = await import('../index.ts');
  const graded = await Promise.all(runs.map(async (run) => (spec ? (await recheck(run, spec)).run : run)));
  const pieces = exportOtlp(graded, { lines: format === 'otlp-lines' });
  await pipeline(pieces, stdout, { end: false }).catch((error: unknown) => {
    // A failed write is reported as the command ends.
    if ((error as NodeJS.ErrnoException).syscall !== 'write') throw error;
  });
}
