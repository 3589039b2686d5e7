// Node's module hooks, which run in a thread of their own. CommonJS is patched by the preload, as it is compiled.
import type { InitializeHook, LoadHook } from 'node:module';
import { type Patch, patcher } from './patches.ts';

let codeFor = patcher([]);

export const initialize: InitializeHook<Patch[]> = (patches) => {
  codeFor = patcher(patches);
};

export const load: LoadHook = async (url, context, next) => {
  const loaded = await next(url, context);
  const { format, source } = loaded;
  const code = codeFor(url);
  if (!code || format !== 'module') return loaded;
  return {
    ...loaded,
    source: (typeof source === 'string' ? source : new TextDecoder().decode(source)) + code,
  };
};
