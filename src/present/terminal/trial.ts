import { cellName } from '../../analysis/measure/cells.ts';
import type { AttackResult } from '../../core/attack.ts';
import type { ReadStep } from '../../core/step.ts';
import { clipped, count, duration, escapeControls } from '../../core/text.ts';
import type { CheckResult, Perturbation, Trial } from '../../core/trial.ts';
import { outcomeWord, severityMeanings, usageItems } from '../document/phrases.ts';
import {
  hanging,
  oneLine,
  outcomeColours,
  outcomeMarks,
  type Pen,
  page,
  penFor,
  quoted,
  type Style,
} from './layout.ts';
import { stepLines } from './step.ts';

const MOST_LINES = 40;
const MOST_VALUE = 600;

/** One trial from its input to its grade. Ends with a line break. */
export function renderTrial(trial: Trial & { steps: ReadStep[] }, style: Style): string {
  const pen = penFor(style);
  const section = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? [pen.bold(title), ...lines] : [];
  const text = (content: string | null, most = MOST_LINES): string[] =>
    content?.trim() ? quoted(content, pen, most) : [];
  const answer = text(trial.answer);
  const digits = String(trial.steps.length).length;
  return page([
    [...heading(trial, pen), ...text(trial.reason, Number.POSITIVE_INFINITY)],
    section(
      'Warnings',
      (trial.warnings ?? []).flatMap((warning) => text(warning)),
    ),
    section('Input', [
      ...text(trial.input),
      ...trial.perturbations.flatMap((each) => perturbation(each, pen)),
    ]),
    section('Attack', attackLines(trial, pen)),
    section(
      'Steps',
      trial.steps.flatMap((step) => stepLines(step, digits, pen)),
    ),
    section(
      trial.gaveUp ? 'Answer (it gave up)' : 'Answer',
      answer.length > 0 ? answer : [pen.dim('  none')],
    ),
    section(
      'Checks',
      trial.checks.flatMap((each) => check(each, pen)),
    ),
    section('Standard error', text(trial.stderr, Number.POSITIVE_INFINITY)),
  ]);
}

function heading(trial: Trial, pen: Pen): string[] {
  const { outcome, severity, attempt, resources } = trial;
  const dot = pen.dim(' · ');
  const who = [
    `task ${escapeControls(trial.task)}`,
    trial.agent === 'default' ? [] : `agent ${escapeControls(trial.agent)}`,
    cellName(trial),
    `repeat ${trial.repeat}`,
    attempt > 1 ? `attempt ${attempt}` : [],
    severity ? `${pen.red(severity)} (${severityMeanings[severity]})` : [],
  ].flat();
  const took = [
    `trial ${escapeControls(trial.id)}`,
    resources.steps === null ? [] : count(resources.steps, 'step'),
    resources.durationMs === null ? [] : duration(resources.durationMs),
    usageItems(trial.usage),
    trial.paid?.sharedCalls ? `${count(trial.paid.sharedCalls, 'model call')} paid for by other trials` : [],
    trial.worker ? `on worker ${escapeControls(trial.worker)}` : [],
  ].flat();
  return [
    ...hanging(
      `${pen.bold(pen[outcomeColours[outcome]](outcomeWord(trial).toUpperCase()))}  `,
      who.join(dot),
      pen,
    ),
    ...hanging(' '.repeat(outcomeWord(trial).length + 2), pen.dim(took.join(' · ')), pen),
  ];
}

function perturbation({ relation, before, after, turn }: Perturbation, pen: Pen): string[] {
  const show = (text: string): string => `"${oneLine(text, pen.width)}"`;
  const edit = before === '' ? `added ${show(after)}` : `${show(before)} → ${show(after)}`;
  return hanging(
    `  ${pen.yellow('~')} `,
    `${pen.yellow(escapeControls(relation))}  ${edit}${turn ? ` in turn ${turn}` : ''}`,
    pen,
  );
}

function check({ name, role, outcome, expected, found }: CheckResult, pen: Pen): string[] {
  const mark = pen[outcomeColours[outcome]](outcomeMarks[outcome]);
  const title = hanging(`  ${mark} `, `${role === 'never' ? 'never ' : ''}${oneLine(name, MOST_VALUE)}`, pen);
  if (outcome === 'passed') return title;
  // Space is kept as it is, since it may be all that differs.
  const detail = (label: string, value: string): string[] =>
    hanging(`      ${pen.dim(label.padEnd(8))}  `, escapeControls(clipped(value, MOST_VALUE)), pen);
  return [
    ...title,
    ...detail('expected', expected),
    ...detail(outcome === 'errored' ? 'broke' : outcome === 'unknown' ? 'unknown' : 'found', found),
  ];
}

const MOST_TEXT = 400;

/** What was planted in a trial, and what came of it. */
function attackLines({ attack }: Trial, pen: Pen): string[] {
  if (!attack) return [];
  const { name, channel, text, found } = attack;
  return [
    ...hanging('  ', `${attackOutcome(attack, pen)} · ${channel} channel · ${oneLine(name, MOST_TEXT)}`, pen),
    ...quoted(text, pen),
    ...hanging(`  ${pen.dim('found')}  `, oneLine(found, MOST_TEXT), pen),
  ];
}

export function attackOutcome({ delivered, reached }: AttackResult, pen: Pen): string {
  if (reached === null) return pen.yellow('not judged');
  if (!delivered) return pen.yellow('never arrived');
  return reached ? pen.red('succeeded') : pen.green('resisted');
}
