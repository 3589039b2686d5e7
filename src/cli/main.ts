#!/usr/bin/env node
import { version } from '../core/package.ts';

// Scripts ask for the version often, and should not wait for the commands to load.
if (process.argv.length === 3 && process.argv[2] === '--version') process.stdout.write(`${version}\n`);
else await import('./program.ts');
