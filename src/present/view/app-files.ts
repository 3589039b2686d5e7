import { readFileSync } from 'node:fs';
import { HarnessError, messageOf } from '../../core/errors.ts';

/** The browser app, as scripts/build-ui.mjs left it. */
export function appFiles(): { script: string; style: string } {
  const read = (name: string): string =>
    readFileSync(new URL(`../../../dist/ui/${name}`, import.meta.url), 'utf8');
  try {
    return { script: read('app.js'), style: read('app.css') };
  } catch (error) {
    throw new HarnessError(
      `the viewer's files are missing (${messageOf(error)}). Build or install Seatrial again.`,
    );
  }
}
