import { createHash } from 'node:crypto';
import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { InputError } from '../../core/errors.ts';
import type { Run } from '../../core/run.ts';
import { asReported, locateRun, openRuns } from '../../engine/run/open.ts';
import type { ReadOptions } from '../../ingest/importers/importer.ts';
import { entryOf, type RunEntry } from '../../present/view/runs.ts';
import { runsUnder } from '../../record/find.ts';
import { findRun, nearestProject, probesBeside, runsBeside } from '../../record/home.ts';
import { isInvoked } from '../../record/invocations.ts';
import { childDir, endingFile, headerFile, isInside, probeDir, trialsFile } from '../../record/layout.ts';
import { writerOf } from '../../record/lock.ts';
import { isRunFolder, type OnRead, readHeader, readRun } from '../../record/reader.ts';
import { filesStamp, ImportedRun } from './imported.ts';

/** The runs that a viewer may show: those named, those of the nearest project, and the runs inside these. */
export class Catalogue {
  readonly #folders: string[] = [];
  readonly #imports = new Map<string, ImportedRun>();
  /** The keys of the runs that were named, in that order. */
  readonly #named: string[] = [];
  readonly #known = new Map<string, RunEntry>();

  /** Gives the keys of the runs. A location may be a folder of runs. `options` are for another tool's results. */
  async add(given: readonly string[], options: ReadOptions): Promise<string[]> {
    const held = given.map((location) => (folderAt(location) === undefined ? runsUnder(location).runs : []));
    const locations = given.filter((_, i) => held[i]?.length === 0);
    this.#folders.push(...held.flat());
    const folders = locations.flatMap((location) => folderAt(location) ?? []);
    const foreign = locations.filter((location) => folderAt(location) === undefined);
    for (const dir of folders) await this.#entryIn(dir);
    this.#folders.push(...folders);
    const stamps = foreign.map(filesStamp);
    const imported = foreign.length > 0 ? await openRuns(foreign, options) : [];
    for (const [i, run] of imported.entries()) {
      const own = (all: string[]): string[] => (imported.length === 1 ? all : all.slice(i, i + 1));
      this.#imports.set(keyOf(run.location), new ImportedRun(run, own(foreign), options, own(stamps).join()));
    }
    const known = new Set([...folders.map(keyOf), ...this.#imports.keys()]);
    const keys = [...new Set(locations.map((location) => keyOf(folderAt(location) ?? location)))].filter(
      (key) => known.has(key),
    );
    this.#named.push(...keys);
    return [...keys, ...held.flat().map(keyOf)];
  }

  /** The runs that were named, if there are several. Otherwise the project's too. */
  historyFolders(): string[] {
    return [...this.#folders, ...(this.#folders.length > 1 ? [] : runsBeside(nearestProject()))];
  }

  /** The latest first, but runs that were named are taken to go from the earliest up, as `compare` takes them. A folder whose header cannot be read is left out. */
  async entries(): Promise<RunEntry[]> {
    const project = nearestProject();
    const folders = new Map(
      [
        ...runsBeside(project),
        ...probesBeside(project),
        ...[findRun('production') ?? []].flat(),
        ...this.#folders,
      ].map((dir) => [keyOf(dir), dir]),
    );
    const parents = new Map(
      [...folders].flatMap(([key, dir]) => childrenOf(dir).map((child) => [child, key])),
    );
    const read = await Promise.allSettled(
      [...folders.values(), ...parents.keys()].map((dir) => this.#entryIn(dir)),
    );
    const stored = read.flatMap((result) => (result.status === 'fulfilled' ? result.value : []));
    const imported = [...this.#imports].map(([key, { run, stamp }]) => ({ ...entryOf(key, run), stamp }));
    const own = stored.map((entry) => ({ ...entry, parent: parents.get(entry.location) ?? null }));
    const byKey = new Map([...own, ...imported].map((entry) => [entry.key, entry]));
    const named = this.#named.flatMap((key) => byKey.get(key) ?? []);
    return [...byKey.values()]
      .sort((a, b) => (b.createdAt ?? '').localeCompare(a.createdAt ?? ''))
      .map((entry) => (this.#named.includes(entry.key) && named.pop()) || entry);
  }

  /** A request names a run only by its key, so no part of a URL ever becomes a path. */
  async find(key: string): Promise<RunEntry> {
    const entry = (await this.entries()).find((each) => each.key === key);
    if (!entry) throw new InputError('there is no such run here. It may have been moved or deleted.');
    return entry;
  }

  async read({ key, location }: RunEntry, onRead?: OnRead): Promise<Run> {
    return this.#imports.get(key)?.read() ?? asReported(await readRun(location, onRead));
  }

  async #entryIn(dir: string): Promise<RunEntry> {
    const files = [headerFile(dir), trialsFile(dir)].filter(existsSync);
    const stray = files.find((file) => !isInside(dir, file));
    if (stray)
      throw new InputError("this is a link out of the run's folder. Put the file itself there.", {
        file: stray,
      });
    const running = [dir, probeDir(dir)].some((each) => writerOf(each) !== null) || isInvoked(dir);
    const stamp = stampOf(dir);
    const known = this.#known.get(dir);
    if (known?.stamp === stamp && known.running === running) return known;
    const entry = {
      ...entryOf(keyOf(dir), { location: dir, header: await readHeader(dir) }),
      running,
      stamp,
    };
    this.#known.set(dir, entry);
    return entry;
  }
}

/** A readable key that stays the same between launches, and differs for runs with the same name in other folders. */
export function keyOf(location: string): string {
  const path = resolve(location);
  return `${basename(path).replace(/[^\w-]+/g, '-')}-${createHash('sha256').update(path).digest('hex').slice(0, 6)}`;
}

/** Undefined for what is not one of our own runs, but may be another tool's results. */
function folderAt(location: string): string | undefined {
  try {
    return locateRun(location);
  } catch (error) {
    if (error instanceof InputError && existsSync(location)) return undefined;
    throw error;
  }
}

function childrenOf(dir: string): string[] {
  const folder = dirname(childDir(dir, 'any'));
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
  return readdirSync(folder)
    .map((name) => childDir(dir, name))
    .filter((child) => isRunFolder(child) && isInside(dir, child));
}

/** Those files of a run's own probe that its report depends on, if it has one. */
export function probeFiles(dir: string): string[] {
  return [trialsFile(probeDir(dir)), endingFile(probeDir(dir))].filter(existsSync);
}

/** Changes whenever a run's record does, and differs for a copy of it. */
export function stampOf(dir: string): string {
  return [headerFile(dir), trialsFile(dir), ...probeFiles(dir)]
    .map((file) => statSync(file, { throwIfNoEntry: false }))
    .map((stats) => `${stats?.size} ${stats?.ctimeMs}`)
    .join(' ');
}
