import { cellName } from '../../../analysis/measure/cells.ts';
import { figure } from '../../../core/text.ts';
import type { AgentReport } from '../../data/agent-report.ts';
import type { Inline } from '../model.ts';
import { dim, rateOf, spans, styled } from '../model.ts';
import { few, name } from './items.ts';

/** A cell with several calibrated judges has no corrected pass^1, so each check's own corrected rate is given. */
export function corrected(agent: AgentReport, full: boolean): Inline[] {
  const passRates = agent.cells.flatMap((cell) =>
    cell.corrected ? spans`pass^1 ${rateOf(cell.corrected)} at ${cellName(cell)}` : [],
  );
  const byCheck = agent.judges.flatMap((judge) =>
    judge.cells.flatMap((cell) =>
      cell.corrected ? spans`${name(judge.name)} passes ${rateOf(cell.corrected)} at ${cellName(cell)}` : [],
    ),
  );
  const several = agent.judges.filter(({ calibrated }) => calibrated).length > 1;
  return [...passRates, ...(several ? few(byCheck, full) : [])];
}

export function judges(agent: AgentReport, full: boolean): Inline[] {
  const described = agent.judges.map(({ name: check, accuracy }) => {
    if (!accuracy) return [spans`${name(check)} ${styled('yellow', 'uncalibrated')}`];
    return [
      spans`${name(check)} ${dim(`(${figure(accuracy.rows)} labels)`)}`,
      spans`sensitivity ${rateOf(accuracy.sensitivity)}`,
      spans`specificity ${rateOf(accuracy.specificity)}`,
      ...(accuracy.informative ? [] : [styled('red', 'no better than chance')]),
    ];
  });
  return few(described, full).flat();
}
