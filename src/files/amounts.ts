import type { JsonObject } from '../core/json.ts';
import { type Cell, conventionOf } from './cell.ts';

type AmountType = 'number' | 'money' | 'quantity';
type Mark = 'a decimal point' | 'a decimal comma';

/** A cell taken apart: `-$1,200.50` has a sign, a label and digits. */
interface Amount {
  sign: 1 | -1;
  digits: string;
  label: string;
}

export const notA: Record<AmountType, string> = {
  number: 'is not a number. Write it like 1200.5, with no unit or sign of currency.',
  money: 'is not an amount of money. Write it like 12.50, $12.50 or 12.50 EUR.',
  quantity: 'is not a quantity. Write a number and its unit, like 5 kg.',
};

const parts = /^([-+]?) ?([^\d.,+-]*?) ?([-+]?)([.,]?\d(?:[\d.,'’]| (?=\d))*(?:[eE][-+]?\d+)?) ?(.*)$/;

/** Thousands come in threes with one separator, or in India's twos before the last three. */
const spelling: Record<Mark, RegExp> = {
  'a decimal point':
    /^(?:\d*|[1-9]\d{0,2}([, '’])\d{3}(?:\1\d{3})*|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d+)?(?:e[-+]?\d+)?$/i,
  'a decimal comma': /^(?:\d*|[1-9]\d{0,2}([. '’])\d{3}(?:\1\d{3})*)(?:,\d+)?(?:e[-+]?\d+)?$/i,
};

/** Reads a column of amounts, taking the decimal mark from the cells that leave no doubt about it. */
export function readAmounts(cells: readonly Cell[], type: AmountType, usesPoint: boolean): JsonObject[] {
  return cells.map(amountReader(cells, type, usesPoint));
}

/** Reads any one of these cells as `readAmounts` would. */
export function amountReader(
  cells: readonly Cell[],
  type: AmountType,
  usesPoint: boolean,
): (cell: Cell) => JsonObject {
  const shownBy = (cell: Cell): Mark | undefined => {
    const marks = marksFitting(amountIn(cell, type).digits);
    return marks.length === 1 ? marks[0] : undefined;
  };
  const columnMark = conventionOf(cells, shownBy, 'Write the whole column one way.');
  return (cell): JsonObject => {
    const { sign, digits, label } = amountIn(cell, type);
    const isInDoubt = digits.includes(',') || (digits.includes('.') && !usesPoint);
    if (!columnMark && isInDoubt) cell.reject(eitherWay(digits, usesPoint));
    // Adding 0 turns -0 into 0.
    const value = sign * numberFrom(digits, columnMark ?? 'a decimal point') + 0;
    if (Math.abs(value) > Number.MAX_SAFE_INTEGER || /^0\d/.test(digits)) {
      cell.reject('would lose digits as a number. Take the column out of "types" to keep it as text.');
    }
    if (type === 'quantity') return { quantity: value, unit: label };
    return label ? { money: value, currency: label } : { [type]: value };
  };
}

/** For digits such as 2,400. Each spelling that it advises can be read in one way only. */
function eitherWay(digits: string, usesPoint: boolean): string {
  const [whole, decimal] = [digits.replace(/[.,]/, ''), String(Number(digits.replace(',', '.')))];
  const spelt = usesPoint ? decimal : decimal.replace('.', ',');
  const fix = /,\d{3}$/.test(spelt) ? `${whole}, or add a fourth decimal: ${spelt}0` : `${whole} or ${spelt}`;
  return `could be ${whole} or ${decimal}, and no other row settles it. Write ${fix}.`;
}

/** Rejects a cell that is no such amount, whatever the rest of its column holds. */
export function amountIn(cell: Cell, type: AmountType): Amount {
  // Accountants put a negative amount in brackets.
  const bracketed = /^([^\d(]*)\((.*\d.*)\)$/.exec(cell.text);
  const text = bracketed ? `-${bracketed[1]}${bracketed[2]}` : cell.text.replace('−', '-');
  const [, outerSign = '', before = '', innerSign = '', digits = '', after = ''] = parts.exec(text) ?? [];
  const label = before + after;
  const labelFits = {
    number: label === '',
    money: !(before && after),
    quantity: !before && /^[\p{L}°%"']/u.test(after) && !/ \d/.test(after),
  }[type];
  if (!digits || !labelFits || (outerSign && innerSign) || marksFitting(digits).length === 0) {
    cell.reject(notA[type]);
  }
  return { sign: outerSign + innerSign === '-' ? -1 : 1, digits, label };
}

function marksFitting(digits: string): Mark[] {
  return (['a decimal point', 'a decimal comma'] as const).filter((mark) => spelling[mark].test(digits));
}

function numberFrom(digits: string, mark: Mark): number {
  const grouping = mark === 'a decimal point' ? /[, '’]/g : /[. '’]/g;
  return Number(digits.replace(grouping, '').replace(',', '.'));
}
