import type { RunEntry } from '../../src/present/view/runs.ts';

export function dateText({ createdAt }: RunEntry): string {
  return createdAt === null
    ? 'imported'
    : new Date(createdAt).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' });
}
