import type { ReadOptions } from './importer.ts';

/** The words that make a command read the same run again, after the first path. */
export function flagsFor(
  paths: readonly string[],
  { threshold, scorer, columns = {} }: ReadOptions,
): string[] {
  return [
    ...paths.slice(1).flatMap((path) => ['--with', path]),
    ...(threshold === undefined ? [] : ['--threshold', String(threshold)]),
    ...(scorer === undefined ? [] : ['--scorer', scorer]),
    ...Object.entries(columns).flatMap(([role, name]) => [`--${role}-column`, name]),
  ];
}
