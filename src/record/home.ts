import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { latestSweep } from '../core/run.ts';
import { isRunFolder } from './reader.ts';

// The `.seatrial` folder beside a spec, where its runs go unless told otherwise.

const homeIn = (dir: string): string => join(dir, '.seatrial');

/** Sorts by time: `20260504-090000-3fa2`. */
export function newRunId(now: Date): string {
  return `${now
    .toISOString()
    .replace(/[-:]|\..*/g, '')
    .replace('T', '-')}-${randomBytes(2).toString('hex')}`;
}

export function defaultRunDir(specDir: string, id: string): string {
  return shortPath(join(homeIn(specDir), 'runs', id));
}

/** Files that name the latest run. A probe has its own until the next run, so that the last sweep can still be found. */
type Mark = 'latest' | 'latest-probe';

/** Where collected traces go. It is no run of the spec's, so it is never `latest`. */
export function productionDir(specDir: string): string {
  const home = homeIn(specDir);
  mkdirSync(home, { recursive: true });
  if (!existsSync(join(home, '.gitignore'))) writeFileSync(join(home, '.gitignore'), '*\n');
  return shortPath(join(home, 'production'));
}

/** Makes `latest` mean this run, even if it went elsewhere: an older run must not be taken for it. */
export function markLatest(specDir: string, runDir: string, mark: Mark = 'latest'): void {
  const home = homeIn(specDir);
  try {
    mkdirSync(home, { recursive: true });
    rmSync(join(home, 'latest-probe'), { force: true });
    if (mark === 'latest') rmSync(join(home, 'refused'), { force: true });
    writeFileSync(join(home, mark), relative(home, runDir));
    writeFileSync(join(home, '.gitignore'), '*\n', { flag: 'wx' });
  } catch {
    // The ignore file is there already, or the spec's folder is read-only and the run went elsewhere.
  }
}

/** Notes that a run of this spec was refused, so that `latest` is not the run that was last asked for. */
export function markRefused(spec = '.'): void {
  const dir = [spec, dirname(spec)].find((each) => existsSync(homeIn(each)));
  try {
    if (dir) writeFileSync(join(homeIn(dir), 'refused'), '');
  } catch {
    // A read-only folder gets no mark of the latest run either.
  }
}

/** A sentence on why `latest` is out of date, if a run was refused after it. */
export function refusedSinceLatest(): string | undefined {
  const run = existsSync(join(homeIn(nearestProject()), 'refused')) && findRun(latestSweep);
  return run
    ? `the last "seatrial run" was refused, so "latest" is an earlier run. Run the spec again, or name that run as ${run}.`
    : undefined;
}

/** The run with this id, or the latest, in the nearest `.seatrial` at or above the working folder. */
export function findRun(id: string): string | undefined {
  const dir = nearestProject();
  const marked = (id === 'latest' && markedRun(dir, 'latest-probe')) || markedRun(dir);
  const candidates =
    id !== 'latest' && id !== latestSweep
      ? [join(homeIn(dir), 'runs', id)]
      : marked
        ? [marked]
        : runsBeside(dir);

  if (id === 'production') candidates.push(join(homeIn(dir), id));
  const found = candidates.find(isRunFolder);
  return found && shortPath(found);
}

/** The nearest folder with a `.seatrial`, at or above the working folder. */
export function nearestProject(): string {
  let dir = process.cwd();
  while (!existsSync(homeIn(dir)) && dirname(dir) !== dir) dir = dirname(dir);
  return dir;
}

/** The sweeps of the specs in a folder, newest first. */
export function runsBeside(specDir: string): string[] {
  return foldersBeside(specDir, 'latest', (name) => !name.endsWith('-probe'));
}

export function probesBeside(specDir: string): string[] {
  return foldersBeside(specDir, 'latest-probe', (name) => name.endsWith('-probe'));
}

function foldersBeside(specDir: string, mark: Mark, fits: (name: string) => boolean): string[] {
  const runs = join(homeIn(specDir), 'runs');
  const stored = existsSync(runs)
    ? readdirSync(runs)
        .filter(fits)
        .sort()
        .reverse()
        .map((name) => join(runs, name))
    : [];
  const marked = markedRun(specDir, mark);
  return [...new Set([...(marked ? [marked] : []), ...stored])].filter(isRunFolder).map(shortPath);
}

function markedRun(specDir: string, mark: Mark = 'latest'): string | undefined {
  const file = join(homeIn(specDir), mark);
  return existsSync(file) ? resolve(homeIn(specDir), readFileSync(file, 'utf8')) : undefined;
}

/** From the working folder if it is inside that, since the path goes into commands that the user copies. */
function shortPath(path: string): string {
  const short = relative('.', path);
  return short.startsWith('..') ? resolve(path) : short || '.';
}
