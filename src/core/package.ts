import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** Where Seatrial is installed. */
export const packageDir = fileURLToPath(new URL('../..', import.meta.url));

/** What is loaded into an agent's own process, in a folder for each language. */
export const hooksDir = join(packageDir, 'dist/hooks');

export const { version } = createRequire(import.meta.url)('../../package.json') as { version: string };
