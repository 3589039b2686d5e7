import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { upFrom } from '../core/paths.ts';
import type { FileUse } from '../core/schemas.ts';
import { placeholdersIn } from '../core/template.ts';
import { parseSpecifier } from '../core/user-code.ts';
import { type Stamp, stampOf, untouched } from '../env/services/file-content.ts';
import type { Mistakes, Origin } from './mistakes.ts';
import type { LoadedSpec } from './spec.ts';

/** A file of this size in a command is data or a runtime, and too slow to hash at every start. */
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
      const entry = targetAt(absolute);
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
        if (targetAt(name)?.isFile()) this.#hash(name);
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

/** What a path leads to, through any link. Any word of a command is tried, so a name too long to be a file is no error. */
export function targetAt(path: string): ReturnType<typeof statSync> {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

const script = /\.[cm]?[jt]sx?$/;

/**
 * SHA-256 of the user's own modules that the spec's files import, however deeply, by path from the spec's folder.
 * It reads JavaScript, TypeScript and Python by pattern, so it misses a name that is worked out as the program runs.
 */
export function importedCode({ code, dir }: Pick<LoadedSpec, 'code' | 'dir'>): Record<string, string> {
  const hashes: Record<string, string> = {};
  const files = new Set(Object.keys(code).map((name) => resolve(dir, name)));
  const folders = [...files].filter((file) => file.endsWith('.py')).map(dirname);
  const roots = [...new Set([dir, ...folders, ...folders.map(importRootOf), join(dir, 'src')])];
  for (const file of files) {
    const isSource = script.test(file) || file.endsWith('.py');
    const name = relative(dir, file);
    if ((!isSource && name in code) || !targetAt(file)?.isFile()) continue;
    const text = readFileSync(file, 'utf8');
    if (!(name in code)) hashes[name] = createHash('sha256').update(text).digest('hex');
    if (!isSource) continue;
    const choices = script.test(file) ? scriptImports(text, file) : pythonImports(text, file, roots);
    for (const candidates of choices) {
      const found = candidates.find((candidate) => targetAt(candidate)?.isFile());
      if (found && !/(^|[\\/])(node_modules|site-packages)[\\/]/.test(relative(dir, found))) files.add(found);
    }
  }
  return hashes;
}

/** For each import, the files that it may mean. */
function scriptImports(text: string, file: string): string[][] {
  return [...text.matchAll(/\b(?:from|import|require)\s*\(?\s*['"](\.\.?(?:\/[^'"\n]*)?)['"]/g)].map(
    ([, specifier = '']) => {
      const path = resolve(dirname(file), specifier);
      const endings = ['.ts', '.js', '.tsx', '.jsx', '.mjs', '.cjs', '/index.ts', '/index.js'];
      return [
        path,
        path.replace(/js(x?)$/, 'ts$1'),
        path.replace(/js$/, 'tsx'),
        ...endings.map((ending) => path + ending),
      ];
    },
  );
}

/** The folder above a file's outermost package, from which its absolute imports start. */
function importRootOf(folder: string): string {
  return upFrom(folder).find((above) => !targetAt(join(above, '__init__.py'))) ?? folder;
}

function pythonImports(text: string, file: string, roots: readonly string[]): string[][] {
  const statements = text
    .replace(/^\uFEFF|#.*|\\\r?\n/g, '')
    .matchAll(/(?:^|[;:])[ \t]*(?:from[ \t]+(\.*)([\w.]*)[ \t]+)?import[ \t]+(\([^)]*\)|[^;\n]*)/gm);
  // A file in a package runs after that package's own, and those above it.
  const packages = upFrom(dirname(file))
    .filter((folder) => folder.length > importRootOf(dirname(file)).length)
    .map((folder) => [join(folder, '__init__.py')]);
  const imported = [...statements].flatMap(([, dots = '', from = '', list = '']) => {
    const bases = dots ? [resolve(dirname(file), '../'.repeat(dots.length - 1))] : roots;
    // An imported name may be a module of the package, or something in it.
    const modules = [from, ...list.split(',').map((item) => `${from}.${/[\w.]+/.exec(item)?.[0] ?? ''}`)];
    // Importing `a.b` also runs `a/__init__.py`.
    const withPackages = modules.flatMap((module) =>
      module.split('.').map((_, at, names) => names.slice(0, at + 1).join('.')),
    );
    // Each base counts, since two folders may each have a module of one name for their own files.
    return [...new Set(withPackages)].flatMap((module) =>
      bases.map((base) => {
        const path = join(base, ...module.split('.'));
        return [`${path}.py`, join(path, '__init__.py')];
      }),
    );
  });
  return [...packages, ...imported];
}

/** Gives a function that names those of these files, by path from `dir`, that no longer have these hashes. */
export function fileWatch(hashes: Readonly<Record<string, string>>, dir: string): () => string[] {
  const stamps = new Map<string, Stamp>();
  const isSame = (name: string): boolean => {
    const file = resolve(dir, name);
    const stats = statSync(file, { bigint: true, throwIfNoEntry: false });
    if (!stats) return false;
    const stamp = stampOf(stats);
    if (untouched(stamps.get(name), stamp)) return true;
    if (createHash('sha256').update(readFileSync(file)).digest('hex') !== hashes[name]) return false;
    stamps.set(name, stamp);
    return true;
  };
  return () => Object.keys(hashes).filter((name) => !isSame(name));
}
