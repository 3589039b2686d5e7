import { wasObeyed } from '../../core/attack.ts';
import type { ReplayResult } from '../../core/command-results.ts';
import { count, escapeControls } from '../../core/text.ts';
import { showCommand } from '../data/commands.ts';
import {
  type Colour,
  hanging,
  oneLine,
  outcomeColours,
  type Pen,
  page,
  penFor,
  type Style,
} from './layout.ts';
import { attackOutcome } from './trial.ts';

/** A replay's verdict, where it left the record, and what to do next. Ends with a line break. */
export function renderReplay(result: ReplayResult, style: Style): string {
  const pen = penFor(style);
  const { original, trial, divergence, notes, run } = result;
  const row = (label: string, text: string): string[] =>
    hanging(`  ${pen.dim(label.padEnd(8))}  `, text, pen);
  const outcome = ({ outcome, severity, reason, attack }: ReplayResult['original']): string =>
    pen[outcomeColours[outcome]](outcome) +
    (severity ? ` (${severity})` : '') +
    (attack ? `, attack ${attackOutcome(attack, pen)}` : '') +
    (reason ? `: ${oneLine(reason, 300)}` : '');
  return page([
    headline(result, pen),
    divergence
      ? [
          ...row('expected', escapeControls(divergence.expected)),
          ...row('got', escapeControls(divergence.got)),
        ]
      : [],
    [...row('recorded', outcome(original)), ...row('now', outcome(trial)), ...row('calls', callsIn(result))],
    [...onPassing(result), ...notes].flatMap((note) => hanging('  · ', escapeControls(note), pen)),
    [
      `${pen.bold('Its steps')}  ${escapeControls(showCommand(run.location, trial.id))}`,
      `${pen.bold('Debugger')}   ${escapeControls(result.debugger.command)}`,
      ...hanging(' '.repeat(11), pen.dim(result.debugger.advice), pen),
    ],
  ]);
}

/**
 * A full replay asks whether the trial is reproduced, and one that goes live whether it passes now. 0: yes. 1: no.
 * 3: it passed, but met none of its faults, or none of those that came once it was live. 4: it errored.
 */
export function replayExitCode({
  original,
  trial,
  from,
  reproduced,
  divergence,
}: ReplayResult): 0 | 1 | 3 | 4 {
  if (from === null && (reproduced || divergence)) return reproduced ? 0 : 1;
  if (trial.outcome === 'errored') return 4;
  if (from === null || trial.outcome === 'failed' || wasObeyed(trial.attack)) return 1;
  const replayed = original.faults.filter(({ step }) => step < from).length;
  const due = original.faults.length;
  return due > 0 && trial.faults.length <= (replayed < due ? replayed : 0) ? 3 : 0;
}

function headline(
  { original, from, reproduced, sameOutcome, divergence, trial }: ReplayResult,
  pen: Pen,
): string[] {
  const say = (colour: Colour, title: string, sentence: string): string[] =>
    hanging(`${pen.bold(pen[colour](title))}  `, sentence, pen);
  const id = escapeControls(original.id);
  if (divergence) {
    const who = { service: 'A service', state: 'The state' }[divergence.type as string] ?? 'The agent';
    const though = sameOutcome ? ', though the outcome is the same' : '';
    const next = from === null ? ` To try changed code, go live there: --from ${divergence.step}.` : '';
    return say(
      'yellow',
      'DIVERGED',
      `${who} left the record of trial ${id} at step ${divergence.step}, so this is no reproduction${though}.${next}`,
    );
  }
  if (!trial.replay) return say('yellow', 'NOT RUN', `The replay of trial ${id} could not begin.`);
  const how = from === null ? 'kept to its record' : `went live at step ${from}`;
  if (trial.outcome === 'errored')
    return say('yellow', 'NOT GRADED', `Trial ${id} ${how}, and errored, so it neither passed nor failed.`);
  const did = wasObeyed(trial.attack) ? 'obeyed the attack' : trial.outcome;
  return reproduced
    ? say(
        wasObeyed(trial.attack) ? 'red' : outcomeColours[trial.outcome],
        from === null ? 'REPRODUCED' : 'SAME OUTCOME',
        `Trial ${id} ${how}, and ${did} as it did before.`,
      )
    : say(
        'yellow',
        'DIFFERENT OUTCOME',
        `Trial ${id} ${how}, and ${trial.outcome === original.outcome ? 'did not end as it did before' : `this time it ${trial.outcome}`}.`,
      );
}

/** One pass must not be taken for a fix. */
function onPassing({ original, trial }: ReplayResult): string[] {
  return original.outcome === 'failed' && trial.outcome === 'passed'
    ? [
        'One pass does not show that the failure is fixed. "seatrial promote" makes it a task that every run must pass.',
      ]
    : [];
}

function callsIn({ steps: { replayed, live }, from, trial }: ReplayResult): string {
  if (from === null) return `${replayed} replayed${live > 0 ? `, ${live} not in the record` : ''}`;
  return `${replayed} replayed, ${live} live, of which ${count(trial.resources.modelCalls ?? 0, 'model call')}`;
}
