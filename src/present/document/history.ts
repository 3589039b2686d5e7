import type { Drop } from '../../analysis/history/drop.ts';
import type { FigureHistory } from '../../analysis/history/figures.ts';
import type { Point } from '../../analysis/history/subjects.ts';
import type { Onset, TaskHistory } from '../../analysis/history/tasks.ts';
import { signed } from '../../analysis/measure/compare/difference.ts';
import { rateText } from '../../analysis/measure/interval.ts';
import type { Tally } from '../../analysis/measure/pass-k.ts';
import { amountText } from '../../analysis/measure/spread.ts';
import type { Commit } from '../../core/run.ts';
import { clipped, count, figure } from '../../core/text.ts';
import type { History, HistoryRun } from '../data/history.ts';

// The words of a history, which the terminal, Markdown and the viewer share. Runs are numbered from 1.

type Unit = Pick<FigureHistory, 'unit'>;

const LONGEST_SUBJECT = 60;

export const historyKey =
  'Slides and drops compare only trials whose task, checks and stress stayed the same, so editing the spec makes none.';

export function valueText({ unit }: Unit, amount: number): string {
  return unit === 'share' ? rateText(amount) : amountText[unit](amount);
}

/** Empty for a figure with no interval. */
export function intervalText(of: Unit, { low, high }: Point): string {
  if (low === null) return '';
  return high === null ? `${valueText(of, low)} or more` : `${valueText(of, low)}–${valueText(of, high)}`;
}

/** A slide is small by nature, so a share gets a further decimal. */
function changeText(of: Unit, amount: number): string {
  return signed(amount, (size) =>
    of.unit === 'share' && size < 0.01 ? size.toFixed(4) : valueText(of, size),
  );
}

export function tallyText({ passed, graded }: Tally): string {
  return `${figure(passed)}/${figure(graded)}`;
}

/** `3fa2c1d`, with a `+` if there were edits on top of it. */
export function commitText(commit: Commit | null): string {
  return commit ? `${commit.sha.slice(0, 7)}${commit.dirty ? '+' : ''}` : '–';
}

export function startText({ createdAt }: HistoryRun): string {
  return createdAt.slice(0, 16).replace('T', ' ');
}

/** `run 7 (3fa2c1d Shorten the prompt)`. */
export function runText({ runs }: History, at: number): string {
  const run = runs[at];
  if (!run) return `run ${at + 1}`;
  const subject = clipped(run.commit?.subject ?? '', LONGEST_SUBJECT);
  return `run ${at + 1} (${run.commit ? `${commitText(run.commit)} ${subject}`.trim() : startText(run)})`;
}

export function historyFacts({ runs }: History): string[] {
  const [first, last] = [runs[0], runs.at(-1)].map((run) => run?.createdAt.slice(0, 10));
  return [count(runs.length, 'run'), first === last ? `${first}` : `${first} to ${last}`];
}

/** The name of a figure or a task, after that of its agent if there are several. */
export function labelOf({ figures }: History, each: FigureHistory | TaskHistory): string {
  const name = 'task' in each ? `task ${each.task}` : each.name;
  return figures.some(({ agent }) => agent !== each.agent) ? `${each.agent}: ${name}` : name;
}

/** What became of a figure, in a few words. */
export function trendText({ slide, drops, better, points }: FigureHistory): string {
  const [drop] = drops;
  if (drop) return `${better === 'higher' ? 'fell' : 'rose'} in run ${drop.run + 1}`;
  if (slide.verdict === 'slide') return 'real slide';
  if (!points.some(Boolean)) return 'not measured';
  return slide.verdict === 'none'
    ? 'no clear slide'
    : `needs ${slide.runsNeeded} like runs, has ${slide.runs}`;
}

/** What a figure that got worse did, worded to follow its name. */
export function declineText(history: History, each: FigureHistory): string {
  const { slide, drops, better, tested } = each;
  const step = ({ run, change }: Drop): string =>
    `${better === 'higher' ? 'fell' : 'rose'} in ${runText(history, run)}: ${tested} ${changeText(each, change)}`;
  if (drops.length > 0) return drops.map(step).join(', and ');
  return `slid, though no single step was clear: ${tested} ${changeText(each, slide.perRun ?? 0)} a run`;
}

export const onsetDoubts: Record<Onset['evidence'], string | undefined> = {
  clear: undefined,
  edited: 'The task or its stress was edited in that run, so the cause may not be the agent.',
  'few-trials': 'There are too few trials to rule out chance.',
};
