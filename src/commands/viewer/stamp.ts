import { statSync } from 'node:fs';
import { headerFile, trialsFile } from '../../record/layout.ts';

/** Changes whenever a run's record does, and is another for a copy of it. */
export function stampOf(dir: string): string {
  return [headerFile(dir), trialsFile(dir)]
    .map((file) => statSync(file, { throwIfNoEntry: false }))
    .map((stats) => `${stats?.size} ${stats?.ctimeMs}`)
    .join(' ');
}
