import { existsSync } from 'node:fs';
import { z } from 'zod';
import type { Judge } from '../core/judge.ts';
import { readDocument } from './files/document.ts';
import { Mistakes } from './mistakes.ts';
import { parse } from './parse.ts';
import { besideSpec } from './spec-file.ts';

const rowCount = z
  .object({ rows: z.int().min(1), hits: z.number().min(0) })
  .refine(({ rows, hits }) => hits <= rows, 'has more hits than rows. Run "seatrial calibrate" again.');

const entrySchema = z.object({
  name: z.string(),
  rubric: z.string(),
  model: z.string(),
  labels: z.string(),
  fingerprint: z.object({ rubric: z.string(), model: z.string(), prompt: z.string() }),
  calibration: z.object({
    positives: rowCount,
    negatives: rowCount,
    steady: rowCount.nullable(),
    repeats: z.int().min(1),
  }),
});

const fileSchema = z.object({ format: z.literal(1), judges: z.array(entrySchema) });

export type CalibrationEntry = z.output<typeof entrySchema>;

export function calibrationFile(spec: { file: string | null; dir: string }): string {
  return besideSpec(spec, 'calibration.json');
}

export async function readCalibrations(file: string): Promise<CalibrationEntry[]> {
  if (!existsSync(file)) return [];
  const { value, placeOf } = await readDocument(file);
  const mistakes = new Mistakes();
  const parsed = parse(fileSchema, value, { placeOf }, mistakes, 'the calibration file');
  mistakes.throwIfAny();
  return parsed?.judges ?? [];
}

/** The judge with the calibration that was made for exactly it, if there is one. */
export function calibrated(
  { stale, ...judge }: Judge,
  entries: readonly CalibrationEntry[],
): Judge | undefined {
  const { rubric, model, prompt } = judge.fingerprint;
  const entry = entries.find(
    ({ fingerprint: old }) => old.rubric === rubric && old.model === model && old.prompt === prompt,
  );
  return entry && { ...judge, calibration: entry.calibration };
}
