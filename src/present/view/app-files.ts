import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { HarnessError, messageOf } from '../../core/errors.ts';
import { packageDir } from '../../core/package.ts';

/** The browser app, as scripts/build-ui.mjs left it. */
export function appFiles(): { script: string; style: string } {
  const read = (name: string): string => readFileSync(join(packageDir, 'dist/ui', name), 'utf8');
  try {
    return { script: read('app.js'), style: read('app.css') };
  } catch (error) {
    throw new HarnessError(
      `the viewer's files are missing (${messageOf(error)}). Build or install Seatrial again.`,
    );
  }
}
