import type { RunEntry } from '../../src/present/view/runs.ts';

/** The name of its folder, if the user chose that. */
export function folderOf({ location, placed }: RunEntry): string | undefined {
  return placed ? location.split(/[\\/]/).findLast(Boolean) : undefined;
}

/** Its spec's name, with its folder's if the user chose that. */
export function runTitle(entry: RunEntry): string {
  const folder = folderOf(entry);
  return folder ? `${entry.name} (${folder})` : entry.name;
}
