import { extname } from 'node:path';
import type { z } from 'zod';
import { InputError } from '../../core/errors.ts';
import { recordReaders } from '../files/document.ts';
import { type PlaceOf, placesIn, readSource } from '../files/source.ts';
import { Mistakes } from '../mistakes.ts';
import { parse } from '../parse.ts';

/** The rows of a data set that was saved as JSON or JSON Lines. There is at least one. */
export async function readRecords<Row>(
  file: string,
  schema: z.ZodType<Row>,
): Promise<{ row: Row; placeOf: PlaceOf }[]> {
  const read = recordReaders.get(extname(file).toLowerCase());
  if (!read)
    throw new InputError(
      'expected a .jsonl or .json file. To make one of a Hugging Face data set or a Parquet file: load_dataset(…).to_json("rows.jsonl")',
      { file },
    );
  const source = await readSource(file);
  const root = read(source);
  const records = Array.isArray(root.value) ? [...(root.children?.values() ?? [])] : [root];
  if (records.length === 0) throw new InputError('the file has no rows.', { file });
  const mistakes = new Mistakes();
  const rows = records.flatMap((record) => {
    const placeOf = placesIn(record, source);
    const row = parse(schema, record.value, { placeOf }, mistakes, 'this row');
    return row ? [{ row, placeOf: () => placeOf([]) }] : [];
  });
  mistakes.throwIfAny();
  return rows;
}
