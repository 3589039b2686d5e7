import { join } from 'node:path';
import { test } from 'vitest';
import { root } from '../project.fixture.ts';
import { meetsContract } from './contract.fixture.ts';

// The frameworks that must be installed first are in test/slow/hooks-stacks.slow.ts.
test.for([
  ['the wrapper in Python', { file: 'wrapped_loop.py' }],
  ['the wrapper in JavaScript', { file: 'wrapped-loop.mjs' }],
  [
    "Vercel's AI SDK 6, in a module agent",
    { file: 'vercel-ai.mjs', packages: join(root, 'node_modules'), as: 'module' },
  ],
])('%s meets the contract', ([, agent]) => meetsContract(agent));
