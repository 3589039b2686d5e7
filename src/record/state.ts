import type { State } from '../core/change.ts';
import { type Json, mapValues } from '../core/json.ts';
import { keepBody, readBody } from './bodies.ts';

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
