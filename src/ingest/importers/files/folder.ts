import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf, InputError } from '../../../core/errors.ts';
import { whyUnreadable } from './bytes.ts';

export const inNaturalOrder = new Intl.Collator('en', { numeric: true }).compare;

/** In order of name, without hidden files. A link to a folder is not followed, since it could lead back. */
export function contentsOf(folder: string): { files: string[]; folders: string[] } {
  try {
    const entries = readdirSync(folder, { withFileTypes: true })
      .filter(({ name }) => !name.startsWith('.') && name !== 'node_modules')
      .sort((a, b) => inNaturalOrder(a.name, b.name));
    const paths = (directories: boolean): string[] =>
      entries.filter((entry) => entry.isDirectory() === directories).map(({ name }) => join(folder, name));
    return {
      files: paths(false).filter((file) => statSync(file, { throwIfNoEntry: false })?.isFile()),
      folders: paths(true),
    };
  } catch (error) {
    throw codeOf(error) ? new InputError(whyUnreadable(error), { file: folder }) : error;
  }
}
