import { count, escapeControls, shellWord } from '../../core/text.ts';
import { hanging, page, penFor, type Style } from '../../present/terminal/layout.ts';
import type { Promotion } from './promote.ts';

export function renderPromotion(
  { file, text, written, trials, catches, copy }: Promotion,
  style: Style,
): string {
  const pen = penFor(style);
  const chance =
    catches === null || trials === null
      ? ''
      : ` With the agent as it is, its ${count(trials, 'trial')} will fail a run about ${Math.min(99, Math.floor(catches * 100))} times in 100.`;
  const advice = copy
    ? `The spec is part of Seatrial, so the task is beside your own copy of it. "seatrial run ${escapeControls(shellWord(copy))}" includes this task`
    : 'Commit it. Every run of the spec now includes this task';
  return page([
    [
      `${pen.bold(written ? 'Wrote' : 'Already there:')} ${escapeControls(file)}`,
      ...text
        .trimEnd()
        .split('\n')
        .map((line) => `  ${pen.dim('│')} ${escapeControls(line)}`),
    ],
    hanging('', `${advice}, and fails if any trial of it does.${chance}`, pen),
  ]);
}
