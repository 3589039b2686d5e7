/** One cell of a typed column. */
export interface Cell {
  text: string;
  line: number | undefined;
  /** Stops the reading. `problem` follows the cell's value and column in the message. */
  reject(problem: string): never;
}

/**
 * The one convention, such as day before month, that the cells which show one agree on.
 * Undefined when no cell shows it.
 */
export function conventionOf<Convention extends string>(
  cells: readonly Cell[],
  shownBy: (cell: Cell) => Convention | undefined,
  fix: string,
): Convention | undefined {
  let first: { cell: Cell; convention: Convention } | undefined;
  for (const cell of cells) {
    const convention = shownBy(cell);
    if (!convention) continue;
    first ??= { cell, convention };
    if (convention !== first.convention) {
      cell.reject(
        `has ${convention}, but "${first.cell.text}" on line ${first.cell.line} has ${first.convention}. ${fix}`,
      );
    }
  }
  return first?.convention;
}
