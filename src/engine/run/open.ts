import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { InputError, messageOf } from '../../core/errors.ts';
import type { Run } from '../../core/run.ts';
import { latestSweep, sweepAt } from '../../core/run.ts';
import { count } from '../../core/text.ts';
import type { ReadOptions } from '../../ingest/importers/importer.ts';
import { findRun } from '../../record/home.ts';
import { spanStoreFile, stepsDir } from '../../record/layout.ts';
import { writerOf } from '../../record/lock.ts';
import { isRunFolder, readRun } from '../../record/reader.ts';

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
  return asReported(await readRun(dir));
}

/** A run that is open already, or the sweep at a location. */
export async function openSweep(source: Run | string): Promise<Run> {
  return typeof source === 'string' ? openRun(sweepAt(source)) : source;
}

/** A stored run, with what reports take from beside its record: its baseline, later calibrations, and traces that await a score. */
export async function asReported(run: Run): Promise<Run> {
  if (run.header.design.collecting !== undefined) return withBacklog(run);
  const baseline = await baselineOf(run);
  return recalibrated(baseline ? { ...run, baseline } : run);
}

/** The baseline that a run was given. If it is gone, or another run has its place, the gate asks for one. */
export async function baselineOf({
  header,
  location,
}: Pick<Run, 'header' | 'location'>): Promise<Run | undefined> {
  const given = header.design.baseline;
  if (!given) return undefined;
  const path = join(location, given.location);
  const found = await (isForeign(path) ? openRun(path) : readRun(path).then(recalibrated)).catch(
    () => undefined,
  );
  return found?.header.id === given.id ? found : undefined;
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

/** A judge is often calibrated on the trials of a run, and so after it. That run's figures are then corrected too. */
async function recalibrated(run: Run): Promise<Run> {
  const { header, location } = run;
  const { design, source } = header;
  if (!design.judges || source.type !== 'spec' || !source.file) return run;
  const { calibrated, calibrationFile, readCalibrations } = await import('../../spec/calibrations.ts');
  const entries = await readCalibrations(
    calibrationFile({ file: join(location, source.file), dir: location }),
  );
  const judges = design.judges.map((judge) => calibrated(judge, entries) ?? judge);
  return { ...run, header: { ...header, design: { ...design, judges } } };
}

/**
 * A collector that is killed leaves traces that it acknowledged and did not score. Each then counts as a trial that has
 * yet to run, so that nothing passes without it. A running collector always has a few waiting, which only get a note.
 */
async function withBacklog(run: Run): Promise<Run> {
  const { header, location } = run;
  const noted = (note: string, unscored = 0): Run => {
    const owed = Array.from({ length: unscored }, (_, at) => ({
      id: `waiting ${at + 1}`,
      tags: [],
      trials: 1,
    }));
    const design = { ...header.design, tasks: [...header.design.tasks, ...owed] };
    return { ...run, header: { ...header, design, notes: [...header.notes, note] } };
  };
  try {
    const waiting = await waitingIn(spanStoreFile(location));
    if (waiting === 0) return run;
    const traces = count(waiting, 'trace');
    return writerOf(location) === null
      ? noted(`The collector ended with ${traces} acknowledged and not scored. Start it again.`, waiting)
      : noted(`The figures leave out ${traces} that the collector has yet to score.`);
  } catch (error) {
    return noted(`Whether any trace awaits a score could not be read: ${messageOf(error)}.`);
  }
}

async function waitingIn(spanStore: string): Promise<number> {
  if (!existsSync(spanStore)) return 0;
  const { loadDriver, using } = await import('../../env/services/sqlite/connection.ts');
  const query = 'select count(*) as waiting from traces where fresh > 0';
  const row = using((await loadDriver())(spanStore), (database) => database.prepare(query).get([]));
  return (row as { waiting: number }).waiting;
}
