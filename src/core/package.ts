import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';

/** Where Seatrial is installed. */
export const packageDir = fileURLToPath(new URL('../..', import.meta.url));

export const { version } = createRequire(import.meta.url)('../../package.json') as { version: string };
