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
