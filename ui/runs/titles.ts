import type { RunEntry } from '../../src/present/view/runs.ts';

/** Its spec's name, with its folder's if the user chose that. */
export function runTitle({ name, location, placed }: RunEntry): string {
  return placed ? `${name} (${location.split(/[\\/]/).findLast(Boolean)})` : name;
}
