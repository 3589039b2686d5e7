import { existsSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { InputError } from '../../core/errors.ts';
import { latestSweep } from '../../core/latest.ts';
import type { Run } from '../../core/run.ts';
import type { ReadOptions } from '../../ingest/importers/importer.ts';
import { findRun } from '../../record/home.ts';
import { stepsDir } from '../../record/layout.ts';
import { isRunFolder, readRun } from '../../record/reader.ts';
import { recalibrated } from './recalibrated.ts';

/**
 * Opens a run by its folder, its id or `latest`, or another tool's results by their file or folder. Several files
 * make one run.
 *
 * @example
 * const { agents } = report(await openRun('latest'));
 */
export async function openRun(
  location: string | readonly string[] = 'latest',
  options: ReadOptions = {},
): Promise<Run> {
  const paths = [location].flat();
  if (paths.length > 0 && paths.every(isForeign))
    return (await import('../../ingest/importers/index.ts')).readResults(paths, options);
  const dir = locateRun(paths.find((path) => !isForeign(path)) ?? 'latest');
  if (paths.length > 1 || Object.keys(options).length > 0) {
    throw new InputError(
      `${dir} is a run, and is graded already. Other files, a threshold, a scorer and columns go with another tool's results.`,
    );
  }
  const run = await readRun(dir);
  return run.header.design.collecting === undefined
    ? recalibrated(run)
    : (await import('./backlog.ts')).withBacklog(run);
}

/** Opens each location as a run of its own. `options` go to those that are another tool's results. */
export function openEach(locations: readonly string[], options: ReadOptions = {}): Promise<Run[]> {
  const mixed = locations.some(isForeign);
  const all = locations.length > 0 ? locations : ['latest'];
  return Promise.all(all.map((location) => openRun(location, mixed && !isForeign(location) ? {} : options)));
}

/** Like `openEach`, but files that are repeats of one evaluation, as Terminal-Bench's are, make one run. */
export async function openRuns(locations: readonly string[], options: ReadOptions = {}): Promise<Run[]> {
  const joined =
    locations.length > 1 &&
    locations.every(isForeign) &&
    (await (await import('../../ingest/importers/index.ts')).areRepeats(locations, options));
  return joined ? [await openRun(locations, options)] : openEach(locations, options);
}

function isForeign(path: string): boolean {
  if (path === 'production' && findRun(path)) return false;
  // A folder of the user's that happens to be called "latest" must not hide the latest run.
  return existsSync(path) && path !== 'latest' && !isRunFolder(path) && !isPartOfRun(path);
}

/** The folder of one of our own runs. */
export function locateRun(location: string): string {
  if (isPartOfRun(location)) return dirname(location);
  const dir = isRunFolder(location) ? location : findRun(location);
  if (dir) return dir;
  if (existsSync(stepsDir(location)))
    throw new InputError(
      `${location} has no run.json, as when a run is stopped before it begins. Start it again.`,
    );
  if (existsSync(location)) throw new InputError(`${location} is not a run's folder: it has no run.json.`);
  if (location === 'production')
    throw new InputError(
      'found no collected traces. Start "seatrial collect", or name a run or a file of traces.',
    );
  throw new InputError(
    location === 'latest' || location === latestSweep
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
