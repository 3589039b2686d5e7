import { basename, dirname, join, resolve } from 'node:path';
import { HarnessError } from '../../core/errors.ts';
import { hooksDir } from '../../core/package.ts';
import { findProgram, isBroad, upFrom } from '../../core/paths.ts';
import { parseSpecifier } from '../../core/user-code.ts';
import { isEnvironment } from '../sandbox/folder-copy.ts';

/** What an interpreter is given, to run the user's modules. Unbuffered, so that a killed process has logged it all. */
export const hostArguments = ['-u', join(hooksDir, 'python/seatrial_host/__main__.py')];

/** The project's own interpreter, for a module that the spec names. */
export function interpreterFor(specifier: string, specDir: string): string {
  const { SEATRIAL_PYTHON: chosen, VIRTUAL_ENV: active, PATH } = process.env;
  if (chosen) {
    const found = chosen.includes('/')
      ? findProgram(basename(chosen), resolve(dirname(chosen)))
      : findProgram(chosen, PATH);
    if (!found) throw new HarnessError(`SEATRIAL_PYTHON is "${chosen}", and there is no such program.`);
    return found;
  }
  const { file } = parseSpecifier(specifier);
  const folders = [dirname(resolve(specDir, file)), resolve(specDir)].flatMap((start) =>
    upFrom(start).filter((folder) => folder === start || !isBroad(folder)),
  );
  const environments = folders.flatMap((folder) => ['.venv', 'venv'].map((name) => join(folder, name)));
  const own = [...environments.filter(isEnvironment), ...(active ? [active] : [])].map((each) =>
    join(each, 'bin'),
  );
  const found =
    findProgram('python', own.join(':')) ?? findProgram('python3', PATH) ?? findProgram('python', PATH);
  if (found) return found;
  throw new HarnessError(
    `${file} needs Python, and there is no .venv in its project and no python3 on the PATH. Make one, or set SEATRIAL_PYTHON to an interpreter.`,
  );
}

/** `env`, in which `python` and the environment's other programs are those of this interpreter, as if it were active. */
export function activated(
  env: Readonly<Record<string, string>>,
  interpreter: string,
): Record<string, string> {
  const bin = dirname(interpreter);
  if (!isEnvironment(dirname(bin))) return env;
  return { ...env, PATH: [...new Set([bin, ...(env.PATH?.split(':') ?? [])])].join(':') };
}

/** A specifier as the Python side takes it. It has its own choice for one that names no function. */
export function targetOf(specifier: string): { file: string; name?: string } {
  const { file, name } = parseSpecifier(specifier);
  return file === specifier ? { file } : { file, name };
}
