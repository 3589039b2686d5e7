import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { State } from '../core/change.ts';
import { InputError, messageOf } from '../core/errors.ts';
import { type Json, mapValues } from '../core/json.ts';
import type { Trial } from '../core/trial.ts';
import { bodiesDir, readInside, writeWhole } from './layout.ts';

/** Every summary of a run is held in memory, so of a longer answer it has only this many characters. */
const longestAnswer = 100_000;

const hashOf = (text: string): string => createHash('sha256').update(text).digest('hex');

/** Keeps a text in a run's folder, once however often it is given. Returns its hash, and adds a new file to `written`. */
export function keepBody(dir: string, text: string, written: string[] = []): string {
  const hash = hashOf(text);
  const file = join(bodiesDir(dir), hash);
  // One that a power cut left short is mended, or it would spoil every later trial that shares it.
  if (statSync(file, { throwIfNoEntry: false })?.size !== Buffer.byteLength(text)) {
    writeWhole(file, text);
    written.push(file);
  }
  return hash;
}

export function readBody(dir: string, hash: string): string {
  const file = join(bodiesDir(dir), hash);
  const text = readInside(dir, file);
  if (hashOf(text) !== hash) throw new Error(`${file} is not as it was written`);
  return text;
}

export function answerSetApart(dir: string, trial: Trial, written: string[]): Trial {
  const { answer } = trial;
  if (!answer || answer.length <= longestAnswer) return trial;
  return { ...trial, answer: answer.slice(0, longestAnswer), answerHash: keepBody(dir, answer, written) };
}

/** The trial with the whole of its answer. */
export function answerPutBack(dir: string, trial: Trial): Trial {
  const { answerHash, ...rest } = trial;
  try {
    return answerHash ? { ...rest, answer: readBody(dir, answerHash) } : trial;
  } catch (error) {
    throw new InputError(
      `the answer of trial ${trial.id} is missing or damaged (${messageOf(error)}). Copy a run's whole folder.`,
    );
  }
}

/** A table or file over this size is kept apart, so that tasks which differ elsewhere share it. */
const largestInline = 4096;

type Stored = Record<string, { value: Json } | { hash: string }>;

/** Keeps a service's state in a run's folder, once however often it is given. Returns its hash. */
export function writeState(dir: string, state: State): string {
  const stored: Stored = mapValues(state, (value) => {
    const text = JSON.stringify(value);
    return text.length > largestInline ? { hash: keepBody(dir, text) } : { value };
  });
  return keepBody(dir, JSON.stringify(stored));
}

export function readState(dir: string, hash: string): State {
  const read = (name: string): Json => JSON.parse(readBody(dir, name));
  return mapValues(read(hash) as Stored, (entry) => ('hash' in entry ? read(entry.hash) : entry.value));
}
