import type { Difference } from '../../analysis/causes/differences.ts';
import { boundsText, rateText } from '../../analysis/measure/interval.ts';
import { count, dollars, escapeControls } from '../../core/text.ts';
import type { Explanation } from '../../engine/explain/explanation.ts';
import { stressNames } from '../../engine/explain/summary.ts';
import { caveatLines } from './draw.ts';
import { hanging, oneLine, type Pen, page, penFor, quoted, type Style, table } from './layout.ts';

/** An explanation for a terminal: the evidence, and then the conclusion. */
export function renderExplanation(explanation: Explanation, style: Style): string {
  const pen = penFor(style);
  const { trial, notes, summary, cause, reruns, usd } = explanation;
  const facts = [`agent ${trial.agent}`, `task ${trial.task}`, trial.severity ?? []]
    .flat()
    .map(escapeControls);
  const spent = [count(reruns, 'rerun'), usd === null ? [] : dollars(usd)].flat().join(', ');
  return page([
    [
      ...hanging(`${pen.bold(`Trial ${escapeControls(trial.id)}`)}  `, facts.join(pen.dim(' · ')), pen),
      ...(trial.reason ? quoted(trial.reason.split('\n', 1).join(''), pen, 3) : []),
    ],
    comparison(explanation, pen),
    shrinking(explanation, pen),
    forking(explanation, pen),
    caveatLines({ warnings: [], notes }, pen),
    [
      `${pen.bold(`Cause: ${cause.type}`)}  ${pen.dim(spent)}`,
      ...hanging('  ', escapeControls(summary.join(' ')), pen),
    ],
  ]);
}

function comparison({ nearest }: Explanation, pen: Pen): string[] {
  if (!nearest) return [];
  const { trial, source, run, differences, endings } = nearest;
  const telling = differences.filter(({ aspect }, i) => aspect !== 'wording' || i === 0);
  const side = (label: string, text: string | null): string =>
    hanging(
      `    ${pen.dim(label)}  `,
      text === null ? pen.dim('nothing') : oneLine(text, 2 * (pen.width - 16)),
      pen,
    ).join('\n');
  const lines = ({ aspect, step, ours, theirs }: Difference): string[] => [
    `  ${aspect}${step === null ? '' : `, at step ${step}`}`,
    side('failed', ours),
    side('passed', theirs),
  ];
  const where = source === 'the baseline' || source === 'the last green run' ? `${source}, ${run}` : source;
  if (endings)
    return [
      ...hanging(
        `${pen.bold('How it ended')}  `,
        escapeControls(`beside passing trial ${trial} of ${where}`),
        pen,
      ),
      ...endings.flatMap(({ what, ours, theirs }) => [
        `  ${oneLine(what, pen.width - 2)}`,
        side('failed', ours),
        side('passed', theirs),
      ]),
      ...(endings.length > 0 ? [] : ['  No answer, score or check is recorded.']),
    ];
  return [
    ...hanging(
      `${pen.bold('First differences')}  `,
      escapeControls(`from passing trial ${trial} of ${where}`),
      pen,
    ),
    ...(telling.length > 0 ? telling.flatMap(lines) : ['  None in calls, arguments or state.']),
  ];
}

function shrinking({ minimal, stressed, control, cause }: Explanation, pen: Pen): string[] {
  const names = stressNames(minimal);
  if (stressed.reruns === 0 || names.length === 0) return [];
  const row = (label: string, { same, passed, reruns }: typeof control): string[] => [
    `  ${label}`,
    `${same} of ${reruns} failed in the same way`,
    `${passed} passed`,
  ];
  return [
    pen.bold(minimal.smallest && cause.type !== 'unknown' ? 'Smallest reproducer' : 'Stresses not ruled out'),
    ...names.flatMap((name) => hanging('  · ', escapeControls(name), pen)),
    ...table([row('with', stressed), ...(control.reruns > 0 ? [row('without', control)] : [])]),
  ];
}

function forking({ forks, cause }: Explanation, pen: Pen): string[] {
  if (forks.length < 2) return [];
  const rows = forks.map(({ liveFrom, passed, reruns, chance }, i) => [
    `  ${i === 0 ? 'from the start' : `after step ${liveFrom - 1}`}`,
    `${passed} of ${reruns}`,
    `${rateText(chance.value)} ${pen.dim(boundsText(chance))}`,
    cause.step !== null && forks[i - 1]?.liveFrom === cause.step
      ? pen.red(`falls at step ${cause.step}`)
      : '',
  ]);
  return [`${pen.bold('Chance of passing')}  ${pen.dim('with its 95% interval')}`, ...table(rows)];
}
