import { cellName } from '../../../analysis/measure/cells.ts';
import type { Condition } from '../../../core/trial.ts';
import { folded } from './columns.ts';

/** The columns by which `--format csv` is known, in whatever order a spreadsheet has left them. */
const heading = 'run,trial,agent,task,tags,epsilon,lambda,condition,repeat,attempt,outcome,passed'.split(',');

export function isOwnCsv(names: readonly string[]): boolean {
  const present = new Set(names.map(folded));
  return heading.every((name) => present.has(name));
}

/** The cell of a row of such a table, unless it is the clean one. */
export function stressedCell(names: readonly string[], cells: readonly string[]): string | undefined {
  const under = (name: string): string => cells[names.findIndex((each) => folded(each) === name)] ?? '';
  const level = (name: string): number => Number(under(name).replace(',', '.'));
  const [epsilon, lambda] = [level('epsilon'), level('lambda')];
  const condition = (under('condition').normalize('NFKC').toLowerCase().replace(/\.$/, '') ||
    'plain') as Condition;
  return epsilon || lambda || condition !== 'plain' ? cellName({ epsilon, lambda, condition }) : undefined;
}
