import { resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { createContext, Script } from 'node:vm';
import type { Jiti } from 'jiti';
import { HarnessError, messageOf } from './errors.ts';
import { clipped } from './text.ts';

/** Splits `./agent.ts#name` into a file and an export. */
export function parseSpecifier(specifier: string): { file: string; name: string } {
  const [, file = specifier, name = 'default'] = /^(.*)#([\p{L}\p{N}_$]+)$/su.exec(specifier) ?? [];
  return { file, name };
}

export function isPython(specifier: string | undefined): boolean {
  return specifier !== undefined && parseSpecifier(specifier).file.endsWith('.py');
}

/** Loads one export of a user's JavaScript or TypeScript file. `fresh` reads the file again, even if it is loaded. */
export async function importExport(specifier: string, dir: string, fresh = false): Promise<unknown> {
  const { file } = parseSpecifier(specifier);
  if (isPython(file))
    throw new HarnessError(
      `${file} is Python, and a plugin must be JavaScript or TypeScript. For a check in Python, write: { module: ${file} }`,
    );
  const exports = await load(resolve(dir, file), fresh).catch((error: unknown) => {
    throw new HarnessError(`${file} did not load: ${messageOf(error)}`, { cause: error });
  });
  return exportOf(exports, specifier);
}

/** The export that the specifier names. */
export function exportOf(exports: Record<string, unknown>, specifier: string): unknown {
  const { file, name } = parseSpecifier(specifier);
  const names = Object.keys(exports);
  if (name === 'default' && (typeof exports === 'function' || !isEsModule(exports)))
    return exports.default ?? exports;
  if (names.includes(name)) return exports[name];
  const hint =
    names.length > 0 ? `Name one that it has, as in "${file}#${names[0]}".` : 'It exports nothing.';
  throw new HarnessError(
    `${file} has no ${name === 'default' ? 'default export' : `export "${name}"`}. ${hint}`,
  );
}

/** As `importExport`, for an export that must be a function. What the function returns is still to be checked. */
export async function importFunction<Argument>(
  specifier: string,
  dir: string,
): Promise<(argument: Argument) => unknown> {
  const value = await importExport(specifier, dir);
  if (typeof value !== 'function') throw new HarnessError(`${specifier} must export a function.`);
  return value as (argument: Argument) => unknown;
}

async function load(path: string, fresh: boolean): Promise<Record<string, unknown>> {
  const transpiled = async (): Promise<Record<string, unknown>> => (await loader(fresh)).import(path);
  // Every slot's process loads the agent, and jiti would be a third of its start. It does what Node alone cannot.
  return path.endsWith('.mjs') && !fresh ? import(pathToFileURL(path).href).catch(transpiled) : transpiled();
}

function isEsModule(exports: Record<string | symbol, unknown>): boolean {
  return exports.__esModule === true || exports[Symbol.toStringTag] === 'Module';
}

const loaders = new Map<boolean, Promise<Jiti>>();

export function loader(fresh: boolean): Promise<Jiti> {
  const made =
    loaders.get(fresh) ??
    import('jiti').then(({ createJiti }) =>
      createJiti(import.meta.url, {
        moduleCache: !fresh,
        // Lets a spec or plugin import this very copy, even when it runs through npx and is not installed beside them.
        alias: { seatrial: fileURLToPath(new URL('../index.js', import.meta.url)) },
      }),
    );
  loaders.set(fresh, made);
  return made;
}

/** The user's pattern or code was stopped, so what it would have given is not known. */
export class TimeLimitError extends Error {
  override name = 'TimeLimitError';
}

let caller: { script: Script; context: { work?: () => unknown } } | undefined;

/** Runs work that never yields, and which no timer or signal handler could therefore interrupt. */
function withTimeLimit<Result>(limitMs: number, complaint: string, work: () => Result): Result {
  caller ??= { script: new Script('work()'), context: createContext({}) };
  const { script, context } = caller;
  context.work = work;
  try {
    return script.runInContext(context, { timeout: limitMs }) as Result;
  } catch (error) {
    // This error is of the other context, so it is no instance of our Error.
    const code = (error as { code?: unknown } | null)?.code;
    throw code === 'ERR_SCRIPT_EXECUTION_TIMEOUT' ? new TimeLimitError(complaint) : error;
  } finally {
    context.work = undefined;
  }
}

const codeLimitMs = 10_000;

/** Calls a function of the user's in our own process. The limit holds until it first awaits. */
export function runUserCode<Result>(work: () => Result): Result {
  return withTimeLimit(codeLimitMs, `it ran for ${codeLimitMs / 1000}s without a pause`, work);
}

const patternLimitMs = 1000;
/** Nothing else runs meanwhile, so a pattern that has run out of time once is given less from then on. */
const slowPatternLimitMs = 100;
const slowPatterns = new Set<string>();

/** Every use of a regular expression that the user wrote goes through this, since one can backtrack for years. */
export function runPattern<Result>(pattern: string, work: () => Result): Result {
  try {
    return withTimeLimit(
      slowPatterns.has(pattern) ? slowPatternLimitMs : patternLimitMs,
      `the pattern ${clipped(pattern, 200)} ran out of time. Look for a repeat inside a repeat, as in (\\w+\\s?)+, and write it as one: [\\w\\s]+`,
      work,
    );
  } catch (error) {
    if (error instanceof TimeLimitError) slowPatterns.add(pattern);
    throw error;
  }
}
