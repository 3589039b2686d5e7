import { mkdtempSync, writeFileSync } from 'node:fs';
import { join, sep } from 'node:path';
import { inject } from 'vitest';
import { InputError } from '../../core/errors.ts';

export const folder = mkdtempSync(join(inject('tempFolder'), 'files-'));

/** Writes a file and returns its path. */
export function saved(name: string, content: string | Uint8Array): string {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

/** The message that the reading is refused with, less the folder. */
export async function refusal(reading: Promise<unknown>): Promise<string> {
  try {
    return `read as ${JSON.stringify(await reading)}`;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return error.message.replace(folder + sep, '');
  }
}
