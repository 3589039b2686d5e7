import { extname } from 'node:path';
import { InputError } from '../../core/errors.ts';
import type { Json } from '../../core/json.ts';
import { readJson, readJsonLines } from './json.ts';
import { type PlaceOf, placesIn, readSource } from './source.ts';
import { readYaml } from './yaml.ts';

interface SourceDocument {
  value: Json;
  placeOf: PlaceOf;
}

/** The readers of files that hold a list of records, by extension. */
export const recordReaders = new Map([
  ['.yaml', readYaml],
  ['.yml', readYaml],
  ['.json', readJson],
  ['.jsonl', readJsonLines],
  ['.ndjson', readJsonLines],
]);

/** Reads a .yaml, .yml or .json file, remembering where each value was written. */
export async function readDocument(file: string): Promise<SourceDocument> {
  const source = await readSource(file);
  const extension = extname(file).toLowerCase();
  if (!['.yaml', '.yml', '.json'].includes(extension)) {
    throw new InputError('cannot tell the format from the name. End it in .yaml, .yml or .json.', { file });
  }
  const root = extension === '.json' ? readJson(source) : readYaml(source);
  return { value: root.value, placeOf: placesIn(root, source) };
}
