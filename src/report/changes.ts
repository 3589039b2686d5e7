import { structuredPatch } from 'diff';
import type { StepChange } from '../core/change.ts';
import { describeChange } from '../core/change-text.ts';
import type { Step } from '../core/step.ts';
import { capped, clipped, count, inert } from '../core/text.ts';
import { groupBy } from '../measure/grouping.ts';
import { oneLine } from './layout.ts';
import type { Pen } from './style.ts';

const MOST_TARGETS = 10;
const MOST_PER_TARGET = 6;
const MOST_DIFF_LINES = 20;
/** A diff takes time with the square of its edits. */
const MOST_EDITS = 1000;

/** What a step changed, a few lines for each table, key or file. */
export function changeLines({ changes, service }: Step, pen: Pen): string[] {
  const block = (some: readonly StepChange[]): string[] => {
    const groups = byTarget(some);
    const lines = groups.slice(0, MOST_TARGETS).flatMap((group) => targetLines(group, pen));
    const hidden = groups.length - MOST_TARGETS;
    return hidden > 0 ? [...lines, more(hidden, 'more target', pen)] : lines;
  };
  const byCall = block((changes ?? []).filter(({ direct }) => !direct));
  const direct = block((changes ?? []).filter(({ direct }) => direct));
  // A tool that ran inside the agent has no other way to change things.
  const lead = direct.length > 0 && service !== null ? [pen.dim('then, with no call:')] : [];
  return [...byCall, ...lead, ...direct];
}

function byTarget(changes: readonly StepChange[]): StepChange[][] {
  return [...groupBy(changes, ({ service, target }) => JSON.stringify([service, target])).values()];
}

function targetLines(changes: readonly StepChange[], pen: Pen): string[] {
  const lines = changes.slice(0, MOST_PER_TARGET).flatMap((change) => linesOf(change, pen));
  const hidden = changes.length - MOST_PER_TARGET;
  return hidden > 0 ? [...lines, more(hidden, 'more change', pen)] : lines;
}

function linesOf(change: StepChange, pen: Pen): string[] {
  const title = (text: string): string =>
    `${markOf(change, pen)} ${oneLine(clipped(`${change.service} ${text}`, 4 * pen.width), pen.width - 2)}`;
  if (change.type !== 'file' && change.type !== 'object') return [title(describeChange(change))];
  const [before, after] = [change.before ?? '', change.after ?? ''];
  if (typeof before !== 'string' || typeof after !== 'string') return [title(describeChange(change))];
  const verb = change.before === null ? 'created' : change.after === null ? 'deleted' : 'changed';
  return [title(`${change.target}: ${verb}`), ...diffLines(before, after, pen)];
}

function markOf(change: StepChange, pen: Pen): string {
  const [made, lost] =
    change.type === 'table'
      ? [change.action === 'create', change.action === 'drop' || change.action === 'truncate']
      : [change.before === null, change.after === null];
  return made ? pen.green('+') : lost ? pen.red('-') : pen.yellow('~');
}

function diffLines(before: string, after: string, pen: Pen): string[] {
  const patch = structuredPatch('', '', before, after, '', '', { context: 1, maxEditLength: MOST_EDITS });
  if (!patch) return [pen.dim('  … too many lines differ to show: see --format json')];
  const lines = patch.hunks.flatMap(({ newStart, lines }) => [
    ...(before && after ? [`@ line ${newStart}`] : []),
    ...lines.filter((line) => !line.startsWith('\\')),
  ]);
  const drawn = lines.map((line) => {
    const colour = line.startsWith('+') ? pen.green : line.startsWith('-') ? pen.red : pen.dim;
    return `  ${pen.dim('│')} ${colour(clipped(inert(line.replaceAll('\t', '  ')), pen.width - 4))}`;
  });
  return capped(drawn, MOST_DIFF_LINES, (hidden) => more(hidden, 'more line', pen));
}

function more(hidden: number, noun: string, pen: Pen): string {
  return pen.dim(`  … ${count(hidden, noun)}: see --format json`);
}
