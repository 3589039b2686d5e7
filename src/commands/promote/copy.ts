import { cpSync, existsSync, mkdirSync, realpathSync, symlinkSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { InputError, messageOf } from '../../core/errors.ts';
import { packageDir } from '../../core/package.ts';

const shippedDirs = ['examples', 'suite', 'bench', 'docs', 'dist'];

function isWithin(dir: string, path: string): boolean {
  return `${realpathSync(path)}${sep}`.startsWith(join(realpathSync(dir), sep));
}

/** True inside Seatrial's own files, where an upgrade would delete a task. The other folders of a clone belong to its user. */
function isShipped(path: string): boolean {
  const isInstalled = packageDir.split(sep).includes('node_modules');
  const dirs = isInstalled ? [packageDir] : shippedDirs.map((name) => join(packageDir, name));
  return dirs.some((dir) => existsSync(dir) && isWithin(dir, path));
}

/**
 * For a spec that came with Seatrial, such as the demo's: the user's own copy of it, in the working folder. Its whole
 * folder is copied, unless an earlier promotion did that. Undefined for any other spec.
 */
export function copyOfShipped(specFile: string): string | undefined {
  if (!isShipped(specFile)) return undefined;
  const from = dirname(resolve(specFile));
  if (isShipped('.') || isWithin(from, '.'))
    throw new InputError(
      `${specFile} is part of Seatrial, so no task is kept beside it. Run this from a folder of your own, which then gets a copy of the spec.`,
    );
  const [dir, file] = [basename(from), join(basename(from), basename(specFile))];
  if (existsSync(file)) return file;
  if (existsSync(dir))
    throw new InputError(
      `${specFile} is part of Seatrial, so the task goes beside a copy of it, but ${resolve(dir)} is in the way. Move that, or run this from another folder.`,
    );
  try {
    const filter = (path: string): boolean =>
      !['.seatrial', 'node_modules', '.venv'].includes(basename(path));
    cpSync(from, dir, { recursive: true, filter });
    linkDrivers(dir);
  } catch (error) {
    throw new InputError(
      `cannot copy the spec to ${dir} (${messageOf(error)}). Run this in a folder of your own.`,
    );
  }
  return file;
}

/** The examples import Seatrial's own database drivers, which a copy cannot resolve after `npx` or a global install. */
function linkDrivers(dir: string): void {
  mkdirSync(join(dir, 'node_modules'));
  for (const name of ['libsql', 'pg']) {
    const folders = createRequire(import.meta.url).resolve.paths(name) ?? [];
    const driver = folders.map((folder) => join(folder, name)).find(existsSync);
    if (driver) symlinkSync(driver, join(dir, 'node_modules', name), 'junction');
  }
}
