import { readFileSync, realpathSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join, sep } from 'node:path';
import { probeFolder } from '../core/run.ts';
import type { Trial } from '../core/trial.ts';

// The files of a run's folder, and how to read and write one safely.

export const headerFile = (dir: string): string => join(dir, 'run.json');

/** One summary a line, appended as each trial ends. */
export const trialsFile = (dir: string): string => join(dir, 'trials.jsonl');

export const stepsDir = (dir: string): string => join(dir, 'steps');

/** One step a line. */
export const stepsFile = (dir: string, { id, attempt }: Trial): string =>
  join(stepsDir(dir), `${id}.${attempt}.jsonl`);

/** Large texts, each once, by its SHA-256. */
export const bodiesDir = (dir: string): string => join(dir, 'bodies');

/** A diagnostic run made from this one, such as a replay. */
export const childDir = (dir: string, id: string): string => join(dir, 'children', id);

/** The probe that follows a sweep. */
export const probeDir = (dir: string): string => join(dir, probeFolder);

/** In a probe that has ended by itself: whether a budget cut it short. */
export const endingFile = (dir: string): string => join(dir, 'ending.json');

/** In a run over a queue: a line for each attempt that a worker began. */
export const journalFile = (dir: string): string => join(dir, 'begun.log');

/** In a collected run: every span that was acknowledged. */
export const spanStoreFile = (dir: string): string => join(dir, 'spans.db');

/** When each command worked on the run, and how much of the budget it used. */
export const invocationsFile = (dir: string): string => join(dir, 'invocations.json');

/** The files of the workspaces and those beside the agent, as the run found them. */
export const projectFile = (dir: string): string => join(dir, 'project.json');

export const lockFile = (dir: string): string => join(dir, 'lock');

// A run may come from someone else, and its ids, hashes and links must not lead a reader out of its folder.

export function isInside(dir: string, file: string): boolean {
  return realpathSync.native(file).startsWith(join(realpathSync.native(dir), sep));
}

export function readInside(dir: string, file: string): string {
  requireInside(dir, file);
  return readFileSync(file).toString();
}

export function requireInside(dir: string, file: string): void {
  if (!isInside(dir, file)) throw new Error(`${file} leads outside the run's folder`);
}

/** Whenever the process dies, the file is either whole or absent. */
export function writeWhole(file: string, text: string): void {
  const part = `${file}.part`;
  try {
    writeFileSync(part, text);
  } catch (error) {
    rmSync(part, { force: true });
    throw error;
  }
  renameSync(part, file);
}
