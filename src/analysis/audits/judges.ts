import type { Judge } from '../../core/judge.ts';
import { clipped, some } from '../../core/text.ts';
import { cellName } from '../measure/cells.ts';
import { groupBy } from '../measure/grouping.ts';
import { correctedCheck, refusals, verdictsIn } from '../measure/judge-correction.ts';
import { type Audit, warning } from './audit.ts';

/** The ways in which judges may mislead. The gate allows for their error by itself. */
export const fallibleJudges: Audit = ({ design, agents, trials }) => {
  const { judges = [] } = design;
  if (judges.length === 0) return [];
  const names = (which: readonly Judge[]): string =>
    some([...new Set(which.map(({ name }) => clipped(name, 60)))]);
  const uncalibrated = verdictsIn(trials, judges).flatMap(({ judge }) => (judge.calibration ? [] : judge));
  const refused = agents
    .flatMap(({ cells }) => cells)
    .flatMap((cell) =>
      verdictsIn(cell.trials, judges).flatMap((verdicts) => {
        const why = correctedCheck(verdicts);
        return typeof why === 'string'
          ? { judge: verdicts.judge, why, where: `(${cellName(cell.key)})` }
          : [];
      }),
    );
  const elsewhere = judges.filter((judge) => judge.elsewhere);
  return [
    ...[...groupBy(uncalibrated, ({ stale }) => stale)].map(([stale, own]) =>
      stale
        ? warning(
            'judge-uncalibrated',
            names(own),
            `Uncalibrated judge: ${names(own)}. Its ${stale} has changed since it was calibrated, so no rule can pass on it.`,
            'Run "seatrial calibrate" again, or delete the old entry from the calibration file.',
          )
        : warning(
            'judge-uncalibrated',
            names(own),
            `Uncalibrated judge: ${names(own)}. The figures take its word, and a lenient judge flatters them.`,
            'Measure it with "seatrial calibrate LABELS".',
          ),
    ),
    ...[...groupBy(refused, ({ why }) => why)].map(([why, hit]) => {
      const subject = names(hit.map(({ judge }) => judge));
      const place = why === 'misfit' ? ` at ${some([...new Set(hit.map(({ where }) => where))])}` : '';
      const next = `${why === 'misfit' ? 'Label trials like these' : 'Change the rubric or the model'}, and calibrate again.`;
      return warning(
        'judge-uncorrected',
        subject,
        `No corrected rate for ${subject}${place}: ${refusals[why]}.`,
        next,
      );
    }),
    ...(elsewhere.length > 0
      ? [
          warning(
            'judge-uncorrected',
            names(elsewhere),
            `An attack's goal or "gaveUp" is decided by ${names(elsewhere)}, whose error is not corrected there.`,
            'Use another kind of check if you can.',
          ),
        ]
      : []),
  ];
};
