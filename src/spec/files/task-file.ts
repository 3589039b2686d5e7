import { extname } from 'node:path';
import { InputError } from '../../core/errors.ts';
import type { VariableType } from '../../core/variable.ts';
import { recordReaders } from './document.ts';
import type { TaskRow } from './record-tasks.ts';
import { recordTasks } from './record-tasks.ts';
import { readSource, type Source } from './source.ts';
import { tableTasks } from './table-tasks.ts';
import { applyTypes } from './typed-columns.ts';

export type { TaskRow };

interface TaskFileOptions {
  types: Record<string, VariableType>;
  /** The variables that the spec's templates use. */
  wanted: readonly string[];
}

/** Reads the tasks in a YAML, JSON, JSON Lines, CSV or TSV file. There is at least one. */
export async function readTaskFile(file: string, { types, wanted }: TaskFileOptions): Promise<TaskRow[]> {
  const source = await readSource(file);
  const variables = [...Object.keys(types), ...wanted, ...variablesUsedIn(source)];
  const { rows, usesPoint } = await readRows(source, variables);
  if (rows.length === 0) throw new InputError('the file has no tasks. Add a row for each.', { file });
  applyTypes(rows, types, { file, usesPoint });
  return rows;
}

async function readRows(
  source: Source,
  variables: readonly string[],
): Promise<{ rows: TaskRow[]; usesPoint: boolean }> {
  const extension = extname(source.file).toLowerCase();
  const read = recordReaders.get(extension);
  if (read) return { rows: recordTasks(read(source), source, variables), usesPoint: true };
  if (extension !== '.csv' && extension !== '.tsv') {
    throw new InputError(
      'cannot tell the format from the name. End it in .yaml, .yml, .json, .jsonl, .csv or .tsv.',
      { file: source.file },
    );
  }
  const { rows, delimiter } = await tableTasks(source, extension === '.tsv' ? '\t' : ',', variables);
  // Spreadsheets separate cells by commas only where the decimal mark is a point.
  return { rows, usesPoint: delimiter === ',' };
}

/** A row's own input or checks may use a variable that the spec never mentions. */
function variablesUsedIn({ text }: Source): Set<string> {
  return new Set(Array.from(text.matchAll(/\{\{ *([\p{L}\p{N}_-]+) *\}\}/gu), ([, name = '']) => name));
}
