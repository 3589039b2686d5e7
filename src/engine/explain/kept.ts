import { mkdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isObject, parseJson } from '../../core/json.ts';
import { FORMAT, type Run } from '../../core/run.ts';
import type { Trial } from '../../core/trial.ts';
import { writeWhole } from '../../record/whole.ts';
import type { Explanation } from './explanation.ts';

const fileOf = ({ location }: Run, { id, attempt }: Trial): string =>
  join(location, 'explanations', `${id}.${attempt}.json`);

/** What `explain` last found for a trial by running it again, if it has. */
export function keptExplanation(run: Run, trial: Trial): Explanation | null {
  try {
    const kept: unknown = parseJson(readFileSync(fileOf(run, trial), 'utf8'));
    return isObject(kept) && kept.format === FORMAT && isObject(kept.minimal)
      ? (kept as unknown as Explanation)
      : null;
  } catch {
    return null;
  }
}

/** A cause that was found outlasts a later "unknown", which is what a fixed agent or a small budget gives. */
export function keep(run: Run, trial: Trial, explanation: Explanation): void {
  const earlier = keptExplanation(run, trial);
  if (explanation.cause.type === 'unknown' && earlier && earlier.cause.type !== 'unknown') return;
  const file = fileOf(run, trial);
  mkdirSync(dirname(file), { recursive: true });
  writeWhole(file, `${JSON.stringify(explanation, null, 2)}\n`);
}
