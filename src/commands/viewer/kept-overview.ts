import { createHash, randomUUID } from 'node:crypto';
import { renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { packageDir, version } from '../../core/package.ts';
import type { Run } from '../../core/run.ts';
import type { Step } from '../../core/step.ts';
import type { Trial } from '../../core/trial.ts';
import { withLocation, withoutLocation } from '../../present/data/commands.ts';
import { type Report, report } from '../../present/data/report.ts';
import { type Overview, overviewOf } from '../../present/view/overview.ts';
import type { RunEntry } from '../../present/view/runs.ts';
import { headerFile, readInside, trialsFile } from '../../record/layout.ts';
import { isRunFolder, readHeader, readRun, runIn } from '../../record/reader.ts';
import { latestOf } from '../../record/trial-table.ts';
import { probeFiles, stampOf } from './catalogue.ts';

// A large run's overview is kept in its folder. It may be deleted at any time, and is then worked out again.

const LEAST_TRIALS = 15_000;
/** An import streams, whatever its size. An overview needs every summary in memory. */
const MOST_IMPORTED_BYTES = 100e6;
/** The most summaries that an import holds, and the most text in each. */
const HELD = { trials: 170_000, length: 200 };

type Folder = Pick<RunEntry, 'location' | 'stamp' | 'running'>;

const fileOf = ({ location }: Folder): string => join(location, 'overview.json');

/**
 * The cache key of an overview: hashes of the record and of the code, so it stays valid when both are copied. The
 * bundle's entry file covers all of the code, since it names each chunk by a hash of its content.
 */
async function cacheKeyFor({ location, stamp }: Folder): Promise<string> {
  const files = [
    join(packageDir, 'dist/index.js'),
    headerFile(location),
    trialsFile(location),
    ...probeFiles(location),
  ];
  const digests = await Promise.all(files.map(digestOf));
  if (stampOf(location) !== stamp) throw new Error('the record has changed since it was read');
  return [version, ...digests].join(' ');
}

async function digestOf(file: string | URL): Promise<string> {
  const [hash, buffer, handle] = [createHash('sha256'), Buffer.allocUnsafe(1 << 22), await open(file)];
  try {
    for (let read = await handle.read(buffer); read.bytesRead > 0; read = await handle.read(buffer))
      hash.update(buffer.subarray(0, read.bytesRead));
    return hash.digest('hex');
  } finally {
    await handle.close();
  }
}

export async function keptOverview(folder: Folder): Promise<Overview | undefined> {
  try {
    const { proof, overview } = JSON.parse(readInside(folder.location, fileOf(folder))) as {
      proof: string;
      overview: Overview;
    };
    if (proof !== (await cacheKeyFor(folder))) return undefined;
    return withLocation(overview, folder.location);
  } catch {
    return undefined;
  }
}

/** For a run that has just ended, while its trials are still in memory. `made` is the default report of the unplaced run. */
export async function readyForViewer(run: Run, made: Report): Promise<void> {
  const { location, trials } = run;
  if (trials.length >= LEAST_TRIALS)
    await keepOverview(
      { location, stamp: stampOf(location), running: false },
      overviewOf({ run: withoutLocation(run), report: { ...made, stop: null } }),
    );
}

/** Makes an import ready for the viewer. Reading its summaries back would be a fifth of its time, so short ones are held. */
export class ImportOverview {
  #count = 0;
  #held: Trial[] | undefined = [];

  readonly add = (trial: Trial, steps: readonly Step[]): void => {
    const { input, answer, reason, stderr, checks } = trial;
    const length = input.length + (answer?.length ?? 0) + (reason?.length ?? 0) + (stderr?.length ?? 0);
    const isShort = steps.length + checks.length === 0 && length <= HELD.length;
    if (++this.#count > HELD.trials || !isShort) this.#held = undefined;
    this.#held?.push(trial);
  };

  async keep(location: string): Promise<void> {
    if (this.#count < LEAST_TRIALS || statSync(trialsFile(location)).size > MOST_IMPORTED_BYTES) return;
    const run = this.#held
      ? runIn(location, await readHeader(location), { trials: latestOf(this.#held) })
      : await readRun(location);
    await readyForViewer(run, report(withoutLocation(run)));
  }
}

/** Works the overview out from the record, and keeps it if the run is large. */
export async function freshOverview(folder: Folder, record: Run): Promise<Overview> {
  const run = withoutLocation(record);
  const overview = overviewOf({ run, report: report(run) });
  await keepOverview(folder, overview);
  return withLocation(overview, record.location);
}

async function keepOverview(folder: Folder, overview: Overview): Promise<void> {
  if (folder.running || !isRunFolder(folder.location) || overview.report.trials.planned < LEAST_TRIALS)
    return;
  // Under a new name and then renamed, so that no link is followed and no reader sees half of it.
  const part = `${fileOf(folder)}.${randomUUID()}`;
  try {
    writeFileSync(part, JSON.stringify({ proof: await cacheKeyFor(folder), overview }), { flag: 'wx' });
    renameSync(part, fileOf(folder));
  } catch {
    // A read-only or full disk, or a record that has grown, only makes the next opening slower.
    rmSync(part, { force: true });
  }
}
