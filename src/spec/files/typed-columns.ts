import { InputError, suggest } from '../../core/errors.ts';
import { asText, isObject, type Json, type JsonObject } from '../../core/json.ts';
import { clipped } from '../../core/text.ts';
import { readCurrency } from '../../core/values/money.ts';
import type { VariableType } from '../../core/variable.ts';
import { amountIn, notA, readAmounts } from '../../files/amounts.ts';
import type { Cell } from '../../files/cell.ts';
import { readDates } from './dates.ts';
import type { TaskRow } from './task-row.ts';
import { readTimes } from './times.ts';

interface Origin {
  file: string;
  /** Whether the kind of file says that 1.234 is a little over one. */
  usesPoint: boolean;
}

/** Replaces each typed variable in the rows with its declared form, such as `{ date: '2026-05-02' }`. */
export function applyTypes(
  rows: readonly TaskRow[],
  types: Record<string, VariableType>,
  origin: Origin,
): void {
  for (const [name, type] of Object.entries(types)) {
    if (!rows.some((row) => Object.hasOwn(varsOf(row), name))) {
      const columns = [...new Set(rows.flatMap((row) => Object.keys(varsOf(row))))];
      throw new InputError(
        `"types" names the column "${name}", which is not among this file's variables. ${suggest(name, columns)}`,
        { file: origin.file },
      );
    }
    const untyped: TaskRow[] = [];
    const cells: Cell[] = [];
    for (const row of rows) {
      const value = varsOf(row)[name];
      if (isObject(value) && Object.hasOwn(value, type)) continue;
      if (typeof value === 'number' && (type === 'number' || type === 'money')) {
        setVariable(row, name, { [type]: value });
      } else {
        untyped.push(row);
        cells.push(cellOf(row, name, type));
      }
    }
    const values = readColumn(cells, type, origin.usesPoint);
    for (const [index, row] of untyped.entries()) setVariable(row, name, values[index] ?? null);
  }
}

function varsOf({ task }: TaskRow): JsonObject {
  return isObject(task.vars) ? task.vars : {};
}

function setVariable(row: TaskRow, name: string, value: Json): void {
  row.task.vars = { ...varsOf(row), [name]: value };
}

function cellOf(row: TaskRow, name: string, type: VariableType): Cell {
  const place = row.placeOf(['vars', name]);
  const text = asText(varsOf(row)[name] ?? '')
    .replace(/[！-～]/g, (fullWidth) => fullWidth.normalize('NFKC'))
    .replace(/\s+/g, ' ')
    .trim();
  if (!text) {
    throw new InputError(
      `"${name}" is empty, but its type is ${type}. Fill it in, or take it out of "types".`,
      place,
    );
  }
  return {
    text,
    line: place.line,
    reject(problem) {
      throw new InputError(`"${clipped(text, 40)}" in the column "${name}" ${problem}`, place);
    },
  };
}

function readColumn(cells: readonly Cell[], type: VariableType, usesPoint: boolean): JsonObject[] {
  if (type === 'date') return readDates(cells).map((date) => ({ date }));
  if (type === 'time') return readTimes(cells).map((time) => ({ time }));
  for (const cell of type === 'money' ? cells : []) {
    const { label } = amountIn(cell, type);
    if (label && readCurrency(label) === undefined) cell.reject(notA.money);
  }
  return readAmounts(cells, type, usesPoint);
}
