import { figure } from '../core/text.ts';
import { cellName } from '../measure/cells.ts';
import type { AgentReport } from './agent-report.ts';
import { bounded, type Column, few, type Items, name } from './text-items.ts';

/** Rows of the summary, and so of every format that shows it. */
export const judgeRows: { label: string; items: Items }[] = [
  { label: 'Corrected', items: corrected },
  { label: 'Judges', items: accuracies },
];

/** Where several calibrated judges bear on a cell it has no corrected pass^1, and each check's own rate stands in. */
function corrected({ cells, judges }: AgentReport, pen: Column): string[] {
  const passRates = cells.flatMap(({ corrected: rate, ...cell }) =>
    rate ? `pass^1 ${bounded(rate.value, rate, pen)} at ${cellName(cell)}` : [],
  );
  const byCheck = judges.flatMap((judge) =>
    judge.cells.flatMap(({ corrected: rate, ...cell }) =>
      rate ? `${name(judge.name)} passes ${bounded(rate.value, rate, pen)} at ${cellName(cell)}` : [],
    ),
  );
  return [
    ...passRates,
    ...(judges.filter(({ calibrated }) => calibrated).length > 1 ? few(byCheck, pen) : []),
  ];
}

function accuracies({ judges }: AgentReport, pen: Column): string[] {
  const described = judges.map(({ name: check, accuracy }) => {
    if (!accuracy) return [`${name(check)} ${pen.yellow('uncalibrated')}`];
    const { sensitivity, specificity, rows, informative } = accuracy;
    return [
      `${name(check)} ${pen.dim(`(${figure(rows)} labels)`)}`,
      `sensitivity ${bounded(sensitivity.value, sensitivity, pen)}`,
      `specificity ${bounded(specificity.value, specificity, pen)}`,
      ...(informative ? [] : [pen.red('no better than chance')]),
    ];
  });
  const shown = few(
    described.map(([first = '']) => first),
    pen,
  );
  return shown.flatMap((item, index) => (described[index]?.[0] === item ? described[index] : item));
}
