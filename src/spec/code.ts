import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import type { FileUse } from '../core/schemas.ts';
import { placeholdersIn } from '../core/template.ts';
import { parseSpecifier } from '../core/user-code.ts';
import type { Mistakes, Origin } from './mistakes.ts';

/** A command's argument of this size is data or a runtime, and not worth reading at every start. */
const largestGuessBytes = 16 * 1024 * 1024;

/** The user's files that a spec names: each is checked to exist, and hashed. */
export class CodeIndex {
  readonly hashes: Record<string, string> = {};
  readonly hidden = new Set<string>();
  readonly #dir: string;
  readonly #mistakes: Mistakes;

  constructor(dir: string, mistakes: Mistakes) {
    this.#dir = dir;
    this.#mistakes = mistakes;
  }

  add(uses: readonly FileUse[], origin: Origin): void {
    for (const { path, file: specifier, guessed, hidden } of uses) {
      const { file } = parseSpecifier(specifier);
      if (placeholdersIn(file).length > 0) continue;
      const absolute = resolve(this.#dir, file);
      const entry = entryAt(absolute);
      if (entry && hidden && !guessed) this.hidden.add(absolute);
      if (!entry && !guessed) {
        this.#mistakes.add(
          origin.placeOf(path),
          `there is no file "${file}" (looked for ${absolute}). Paths start from the spec's folder.`,
        );
      }
      if (!entry || (guessed && !(isCode(file) && entry.isFile() && entry.size <= largestGuessBytes)))
        continue;
      const inside = entry.isDirectory()
        ? readdirSync(absolute, { recursive: true, encoding: 'utf8' })
        : [''];
      for (const name of inside.map((name) => join(absolute, name)))
        if (entryAt(name)?.isFile()) this.#hash(name);
    }
  }

  #hash(file: string): void {
    this.hashes[relative(this.#dir, file)] ??= createHash('sha256').update(readFileSync(file)).digest('hex');
  }
}

/** An argument may also be a file that the command writes, such as a log, which changes without changing the agent. */
function isCode(file: string): boolean {
  return (
    /\.([cm]?[jt]sx?|py|rb|sh|bash|pl|php|go|java|jar|kts?|lua|exs?|r)$/i.test(file) ||
    /^\.\/[^.]+$/.test(file)
  );
}

/** Any word of a command is tried, so a name too long to be a file is no error. */
export function entryAt(path: string): ReturnType<typeof statSync> {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}
