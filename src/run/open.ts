import { existsSync, statSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { InputError } from '../core/errors.ts';
import type { Run } from '../core/run.ts';
import { importRun } from '../importers/index.ts';
import { findRun } from '../store/home.ts';
import { isRunFolder, readRun } from '../store/reader.ts';

/**
 * Opens a run by its folder, its id or `latest`, or another tool's results by their file.
 *
 * @example
 * const { agents } = report(await openRun('latest'));
 */
export async function openRun(location = 'latest'): Promise<Run> {
  const isFile = statSync(location, { throwIfNoEntry: false })?.isFile();
  return isFile && !isPartOfRun(location) ? importRun(location) : readRun(locateRun(location));
}

/** The folder of one of our own runs. */
export function locateRun(location: string): string {
  if (isPartOfRun(location)) return dirname(location);
  const dir = isRunFolder(location) ? location : findRun(location);
  if (dir) return dir;
  if (existsSync(location)) throw new InputError(`${location} is not a run's folder: it has no run.json.`);
  throw new InputError(
    location === 'latest'
      ? 'found no run in .seatrial/ here or above. Start one with "seatrial run", or name a run\'s folder.'
      : `there is no run or file called "${location}". Give a run's folder or id, "latest", or a results file.`,
  );
}

function isPartOfRun(file: string): boolean {
  const dir = dirname(file);
  return (
    ['run.json', 'trials.jsonl'].includes(basename(file)) &&
    isRunFolder(dir) &&
    existsSync(`${dir}/trials.jsonl`)
  );
}
