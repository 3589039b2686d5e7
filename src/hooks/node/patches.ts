/** Code to add at the end of each file whose path or URL fits. Plain data, since it is passed to another thread. */
export interface Patch {
  pattern: string;
  code: string;
}

/** Gives the code for a file, if there is any. */
export function patcher(patches: readonly Patch[]): (file: string) => string | undefined {
  const compiled = patches.map(({ pattern, code }) => ({ pattern: new RegExp(pattern), code }));
  return (file) => compiled.find(({ pattern }) => pattern.test(file))?.code;
}

/** A loader's result, with the code at the end of an ES module. CommonJS is patched as it is compiled. */
export function patched<Loaded extends { format?: string | null; source?: unknown }>(
  loaded: Loaded,
  code: string | undefined,
): Loaded {
  const { format, source } = loaded;
  if (!code || format !== 'module') return loaded;
  const text = typeof source === 'string' ? source : new TextDecoder().decode(source as Uint8Array);
  return { ...loaded, source: text + code };
}
