// Module hooks, for a Node that can change an ES module only from another thread.
import type { InitializeHook, LoadHook } from 'node:module';
import { type Patch, patched, patcher } from './patches.ts';

let codeFor = patcher([]);

export const initialize: InitializeHook<Patch[]> = (patches) => {
  codeFor = patcher(patches);
};

export const load: LoadHook = async (url, context, next) => patched(await next(url, context), codeFor(url));
