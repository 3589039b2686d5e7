import { createRequire } from 'node:module';

interface Builtins {
  'node:async_hooks': typeof import('node:async_hooks');
  'node:net': typeof import('node:net');
  'node:worker_threads': typeof import('node:worker_threads');
}

/** Loads a part of Node when it is first needed. Most programs call no tool, and importing these would slow their start. */
export const builtin: <Name extends keyof Builtins>(name: Name) => Builtins[Name] = createRequire(
  import.meta.url,
);
