import { join } from 'node:path';
import type { Trial } from '../core/trial.ts';

// The files of a run's folder.

export const headerFile = (dir: string): string => join(dir, 'run.json');

/** One summary a line, appended as each trial ends. */
export const trialsFile = (dir: string): string => join(dir, 'trials.jsonl');

export const stepsDir = (dir: string): string => join(dir, 'steps');

/** One step a line. */
export const stepsFile = (dir: string, { id, attempt }: Trial): string =>
  join(stepsDir(dir), `${id}.${attempt}.jsonl`);

/** Large texts, each once, by its SHA-256. */
export const bodiesDir = (dir: string): string => join(dir, 'bodies');

/** A run that looks into this one. */
export const childDir = (dir: string, id: string): string => join(dir, 'children', id);

/** In a run over a queue: a line for each attempt that a worker began. */
export const journalFile = (dir: string): string => join(dir, 'begun.log');

/** In a collected run: every span that was acknowledged. */
export const spoolFile = (dir: string): string => join(dir, 'spans.db');

/** When the run was at work, and what that used of its budget. */
export const sittingsFile = (dir: string): string => join(dir, 'sittings.json');

/** The files of the workspaces and those beside the agent, as the run found them. */
export const projectFile = (dir: string): string => join(dir, 'project.json');

export const lockFile = (dir: string): string => join(dir, 'lock');
