/**
 * YAML 1.2's core schema even under a %YAML 1.1 line, so that `no` and dates stay text.
 * Merges and repeated keys are left to the reader, which knows the place of both sides.
 */
export const yamlOptions = {
  schema: 'core',
  merge: false,
  uniqueKeys: false,
  resolveKnownTags: false,
  prettyErrors: false,
} as const;
