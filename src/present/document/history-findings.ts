import { showCommand } from '../data/commands.ts';
import { type History, isWorse } from '../data/history.ts';
import { declineText, labelOf, onsetDoubts, runText, tallyText } from './history.ts';
import type { ListItem } from './model.ts';

/** The tasks that began to fail, then the figures that got worse. */
export function historyFindings(history: History): ListItem[] {
  const tasks = history.tasks.flatMap((task): ListItem[] => {
    if (!task.onset) return [];
    const { cell, before, after, trial, evidence } = task.onset;
    const passes = `${tallyText(before)} passed, then ${tallyText(after)} (${cell})`;
    return [
      {
        mark: evidence === 'clear' ? 'fail' : 'inconclusive',
        text: `${labelOf(history, task)} began to fail in ${runText(history, after.run)}: ${passes}`,
        detail: onsetDoubts[evidence],
        command: showCommand(history.runs[after.run]?.location ?? '', trial),
      },
    ];
  });
  const figures = history.figures
    .filter(isWorse)
    .map(
      (each): ListItem => ({ mark: 'fail', text: `${labelOf(history, each)} ${declineText(history, each)}` }),
    );
  return [...tasks, ...figures].sort((a, b) => Number(b.mark === 'fail') - Number(a.mark === 'fail'));
}
