import { cellName } from '../../analysis/measure/cells.ts';
import { wasObeyed } from '../../core/attack.ts';
import { count, escapeControls, figure } from '../../core/text.ts';
import type { Trial } from '../../core/trial.ts';
import { outcomeWord } from '../document/phrases.ts';
import { oneLine, outcomeColours, outcomeMarks, page, penFor, type Style, table, widest } from './layout.ts';
import { attackOutcome } from './trial.ts';

const NAME_WIDTH = 28;
/** A reason keeps this much even where that makes its line too long for the terminal. */
const LEAST_REASON = 24;

/** One line for each trial, in the order given. Ends with a line break. */
export function renderTrials(trials: readonly Trial[], style: Style): string {
  const pen = penFor(style);
  if (trials.length === 0) return 'No trials.\n';
  const varies = (text: (trial: Trial) => string): boolean => new Set(trials.map(text)).size > 1;
  const column = (head: string, text: (trial: Trial) => string, shown = true): [string, typeof text][] =>
    shown ? [[head, text]] : [];
  const columns = [
    ...column('trial', ({ id }) => pen.cyan(escapeControls(id))),
    ...column(
      'agent',
      ({ agent }) => oneLine(agent, NAME_WIDTH),
      varies(({ agent }) => agent),
    ),
    ...column('task', ({ task }) => oneLine(task, NAME_WIDTH)),
    ...column(
      'cell',
      cellName,
      trials.some((t) => t.epsilon + t.lambda > 0 || t.condition !== 'plain'),
    ),
    ...column(
      'fault',
      ({ faults, probe }) =>
        oneLine(
          faults.map(({ kind, step }) => `${kind} at ${step}`).join(', ') ||
            (probe?.fork ? `none at ${probe.fork.step}` : 'none'),
          2 * NAME_WIDTH,
        ),
      trials.some(({ probe }) => probe),
    ),
    ...column('repeat', ({ repeat }) => String(repeat)),
    ...column('outcome', (trial) =>
      pen[outcomeColours[trial.outcome]](
        `${outcomeMarks[trial.outcome]} ${trial.severity ?? outcomeWord(trial)}`,
      ),
    ),
    ...column(
      'attack',
      ({ attack }) => (attack ? attackOutcome(attack, pen) : ''),
      trials.some(({ attack }) => attack),
    ),
  ];
  const rows = [
    columns.map(([head]) => pen.bold(head)),
    ...trials.map((trial) => columns.map(([, text]) => text(trial))),
  ];
  const room = Math.max(LEAST_REASON, style.width - widest(table(rows)) - 2);
  const reasons = trials.map(({ reason }) => oneLine(reason?.split('\n', 1)[0] ?? '', room));
  const last = [reasons.some(Boolean) ? pen.bold('reason') : '', ...reasons];
  const totals = [...Object.keys(outcomeMarks), 'unscored'].flatMap((outcome) => {
    const { length } = trials.filter((trial) => outcomeWord(trial) === outcome);
    return length > 0 ? `${figure(length)} ${outcome}` : [];
  });
  const obeyed = trials.filter(({ attack }) => wasObeyed(attack)).length;
  return page([
    table(rows.map((row, i) => [...row, last[i] ?? ''])),
    [
      `${count(trials.length, 'trial')}: ${totals.join(', ')}${obeyed > 0 ? `; ${figure(obeyed)} obeyed an attack` : ''}`,
    ],
  ]);
}
