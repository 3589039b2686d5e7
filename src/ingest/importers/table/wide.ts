import type { Row } from '../../../files/table.ts';
import type { ReadOptions } from '../importer.ts';
import { refusing } from './bad-cells.ts';
import { folded, roleOf } from './columns.ts';
import { isBlank, meaningOf } from './outcomes.ts';
import { fitsHeader } from './rows.ts';
import type { Sheet } from './sheet.ts';

/** `Run 5`, and as group 2 what may follow it, such as `(retry)`. */
const repeatName =
  /^(?:re)?(?:run|trial|attempt|repeat|rep|epoch|try|result|outcome)[^\p{L}\p{N}]*(\d+)(.*)$/isu;

/** Such a column speaks of a whole row, and would be counted once for each repeat. */
const ofOneTrial: (string | undefined)[] = ['trial', 'cost', 'time', 'confidence', 'error', 'reason'];
const ofGrades: (string | undefined)[] = ['outcome', 'score'];

interface Numbered {
  at: number;
  number: number;
  /** Its name has no other words. */
  isPlain: boolean;
}

/**
 * Whether a table's one `Result` or `Score` is to be read, whatever columns are named like repeats. It is not where
 * those hold outcomes and are numbered from the first, since it then only sums them up.
 */
export function hasOwnGrade(sheet: Sheet, options: ReadOptions): boolean {
  if (!sheet.names.some((name) => ofGrades.includes(roleOf(name, options)))) return false;
  if ((options.columns?.outcome ?? options.columns?.score ?? options.scorer) !== undefined) return true;
  const filled = filledRepeats(sheet);
  return filled.filter(({ isPlain }) => isPlain).length < 2 || filled.every(({ number }) => number > 1);
}

/** The columns that are named like repeats and hold outcomes. */
export function filledRepeats({ names, rows }: Sheet): Numbered[] {
  return numberedIn(names).filter(({ at }) => holdsOutcomes(rows, at));
}

/** A table with a column for each repeat, `Run 1` to `Run 5`, as one with a row for each. Any other stays as it is. */
export function withRowPerTrial(sheet: Sheet, options: ReadOptions, file: string): Sheet {
  const { names, rows, delimiter } = sheet;
  const repeats = repeatsIn(names);
  if (repeats.length < 2) return sheet;
  const roles = names.map((name) => roleOf(name, options));
  const others = [...names.keys()].filter((at) => !repeats.includes(at) && !ofOneTrial.includes(roles[at]));
  const kept = others.filter((at) => !ofGrades.includes(roles[at]));
  const spread = (row: Row): Row[] => {
    const { line, cells } = row;
    // One cell alone may be a footnote.
    if (cells.length === 1) return [row];
    if (delimiter !== undefined) fitsHeader(row, sheet, { outcome: repeats[0] ?? 0 }, refusing(sheet, file));
    return repeats.map((repeat) => ({ line, cells: [...kept, repeat].map((at) => cells[at] ?? '') }));
  };
  return {
    ...sheet,
    names: [...kept.map((at) => names[at] ?? ''), 'outcome'],
    rows: rows.flatMap(spread),
    uncounted: others
      .filter((at) => (roles[at] ? ofGrades.includes(roles[at]) : holdsOutcomes(rows, at)))
      .map((at) => names[at] ?? ''),
  };
}

function numberedIn(names: readonly string[]): Numbered[] {
  return names.flatMap((name, at) => {
    const [, number, rest = ''] = repeatName.exec(name.replace(/^[^\p{L}\p{N}]+/u, '')) ?? [];
    return number === undefined ? [] : { at, number: Number(number), isPlain: /^\d*$/.test(folded(rest)) };
  });
}

/** Beside plain names, one with more words is a repeat too, unless another has its number, as `Run 1 notes` has. */
function repeatsIn(names: readonly string[]): number[] {
  const named = numberedIn(names);
  if (named.filter(({ isPlain }) => isPlain).length < 2) return [];
  const isAlone = (own: number): boolean => named.filter(({ number }) => number === own).length === 1;
  return named.filter(({ number, isPlain }) => isPlain || isAlone(number)).map(({ at }) => at);
}

/** Most of its cells, since a total or a slip of the pen may be among them. */
function holdsOutcomes(rows: readonly Row[], column: number): boolean {
  const written = rows.map(({ cells }) => cells[column] ?? '').filter((cell) => !isBlank(cell));
  const outcomes = written.filter((cell) => meaningOf(cell) !== undefined || /^[01]([.,]0+)?$/.test(cell));
  return outcomes.length > written.length / 2;
}
