import { capped, count, inert } from '../core/text.ts';
import type { Calibrated } from '../measure/calibrated.ts';
import type { Interval } from '../measure/interval.ts';
import { rateOf } from './document/model.ts';
import { usageItems } from './document/phrases.ts';
import { oneLine, page, table } from './layout.ts';
import { led } from './led.ts';
import { penFor, type Style } from './style.ts';
import { drawInline } from './terminal/draw.ts';

const MOST_DISAGREEMENTS = 5;

/** What `calibrate` found, for a terminal. */
export function renderCalibration(result: Calibrated, style: Style): string {
  const pen = penFor(style);
  const { name, model, rows, positives, negatives, repeats, kappa, stability, informative } = result;
  const row = (label: string, rate: Interval, meaning: string): string[] => [
    pen.bold(label),
    drawInline(rateOf(rate), pen),
    pen.dim(meaning),
  ];
  const [value, low, high] = [kappa.value, kappa.low, kappa.high].map((each) =>
    each.toFixed(3).replace('-', '−'),
  );
  const disagreements = result.disagreements.map(({ line, label, verdicts, reason }) => {
    const wrong = verdicts.filter((verdict) => verdict !== label).length;
    return oneLine(
      `Line ${line}, labelled ${label}: ${wrong} of ${verdicts.length} said ${!label}. ${reason}`,
      pen.width,
    );
  });
  const used = usageItems(result.usage);
  return page([
    led(
      informative ? pen.green('Calibrated') : pen.red('No better than chance'),
      `${name}, by ${model}, on ${count(rows, 'row')} asked ${repeats === 1 ? 'once' : `${repeats} times`}`,
      pen,
    ),
    table([
      row('Sensitivity', result.sensitivity, `yes, on the ${count(positives, 'row')} where it holds`),
      row('Specificity', result.specificity, `no, on the ${count(negatives, 'row')} where it does not`),
      row('Agreement', result.agreement, 'with the labels'),
      [pen.bold('Kappa'), `${value} ${pen.dim(`${low} to ${high}`)}`, pen.dim('agreement beyond chance')],
      stability
        ? row('Stability', stability, 'the same verdict every time')
        : [pen.bold('Stability'), '–', pen.dim('needs --repeats 2 or more')],
    ]),
    capped(disagreements, MOST_DISAGREEMENTS, (hidden) => pen.dim(`${hidden} more, in --format json`)),
    result.warnings.flatMap((warning) => led(pen.yellow('Warning'), warning, pen)),
    [
      ...(used.length > 0 ? [pen.dim(used.join(' · '))] : []),
      `Wrote ${inert(result.file)}. Commit it with the spec.`,
      ...(informative
        ? []
        : ['No rate can be corrected and no rule can pass on this judge. Change the rubric or the model.']),
    ],
  ]);
}
