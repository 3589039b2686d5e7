import { InputError } from '../../../core/errors.ts';
import type { Row } from '../../../files/table.ts';

/** A table's header with the next stretch of its rows, whether it was saved as CSV or as JSON. */
export interface Sheet {
  names: string[];
  rows: Row[];
  /** Undefined for JSON, where a row's `line` is its place in the list. */
  delimiter?: string;
  /** The file ends in this stretch's last row, with no line break after it. */
  endsOpen?: boolean;
  /** Beside columns of repeats: the names of others that hold outcomes too. */
  uncounted?: string[];
}

/** What is wrong with one cell, or with a whole row if there is no column. */
export interface BadCell {
  /** In a JSON table, the record's place in the list. */
  line: number;
  column?: number | undefined;
  message: string;
}

export type OnBadCell = (bad: BadCell) => void;

const MOST_SHOWN = 20;

/** An error in one row. A JSON table has no lines to point at. */
function rowError({ line, message }: BadCell, { delimiter }: Sheet, file: string): InputError {
  return delimiter === undefined
    ? new InputError(`in record ${line}, ${message}`, { file })
    : new InputError(message, { file, line });
}

/** For a reader that stops at the first. */
export function refusing(sheet: Sheet, file: string): OnBadCell {
  return (bad) => {
    throw rowError(bad, sheet, file);
  };
}

/** Gathers a table's bad cells, so that one attempt to read it reports them together. It holds only the first few. */
export class BadCells {
  #first: BadCell[] = [];

  readonly add: OnBadCell = (bad) => {
    // The repeats of one row share its line and its task.
    if (this.#first.some(({ line, message }) => line === bad.line && message === bad.message)) return;
    this.#first = [...this.#first, bad]
      .sort((a, b) => a.line - b.line || (a.column ?? 0) - (b.column ?? 0))
      .slice(0, MOST_SHOWN + 1);
  };

  get isEmpty(): boolean {
    return this.#first.length === 0;
  }

  /** Whether later rows could add nothing to the message. */
  get isFull(): boolean {
    return this.#first.length > MOST_SHOWN;
  }

  throwIfAny(sheet: Sheet, file: string): void {
    if (this.isEmpty) return;
    const lines = this.#first.slice(0, MOST_SHOWN).map((bad) => rowError(bad, sheet, file).message);
    throw new InputError([...lines, ...(this.isFull ? ['… and more after these.'] : [])].join('\n'));
  }
}
