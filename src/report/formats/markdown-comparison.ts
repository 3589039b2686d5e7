import { count, dollars, figure } from '../../core/text.ts';
import { cellName } from '../../measure/cells.ts';
import { signed } from '../../measure/compare/difference.ts';
import type { Standing } from '../../measure/compare/standings.ts';
import { groupBy } from '../../measure/grouping.ts';
import { boundsText, rateText } from '../../measure/interval.ts';
import type { Comparison, Findings } from '../comparison.ts';
import { byVolume, pairedTasks, rankedOnText } from '../comparison-standings.ts';
import { type Block, block, fitted, folded, list, table, text } from './markdown-syntax.ts';

type Change = Findings['differences'][number];
type Movement = Pick<Change, 'before' | 'after' | 'value' | 'low' | 'high'>;

const HEADS = ['Before', 'After', 'Difference'];

/** A comparison in GitHub's Markdown. It fits in one comment. */
export function renderComparisonMarkdown(comparison: Comparison): string {
  const { holdout, paired, warnings, notes } = comparison;
  const caveats = [
    ...warnings.map((warning) => `**Warning:** ${text(warning)}`),
    ...notes.map((note) => `**Note:** ${text(note)}`),
  ];
  const key = `Each difference has its 95% interval, from trials matched by task${paired ? ' and repeat' : ''}. Up to one in twenty of those marked ▲ or ▼ may be chance.`;
  const apart = holdout ? ` Tasks tagged holdout are reported apart.` : '';
  return fitted([
    ...blocksOf(comparison, comparison, ''),
    ...(holdout ? blocksOf(holdout, comparison, 'Holdout: ') : []),
    block(1, list(caveats)),
    block(0, key + apart),
  ]);
}

function blocksOf(findings: Findings, { cell }: Comparison, lead: string): Block[] {
  const pairs = [...groupBy(findings.differences, ({ of }) => of)].map(([label, changes]) => {
    const tasks = findings.changedTasks.filter(({ of }) => of === label);
    const overall = changes.filter(({ condition }) => condition === null);
    const cells = changes.flatMap(({ epsilon, lambda, condition, ...change }) =>
      condition
        ? [
            [
              cellName({ epsilon: epsilon ?? 0, lambda: lambda ?? 0, condition }),
              change.metric,
              ...movement(change),
            ],
          ]
        : [],
    );
    const byTask = table(
      ['Task', ...HEADS],
      tasks.map((task) => [text(task.task), ...movement(task)]),
    );
    return [
      block(
        0,
        `## ${lead}${verdict(changes)} · ${text(label)} against ${text(changes[0]?.against ?? '')}`,
        table(
          [`Over ${pairedTasks(changes, findings.tasks)}`, ...HEADS],
          overall.map((change) => [
            change.metric === 'meanPass' ? 'mean pass^1' : change.metric,
            ...movement(change),
          ]),
        ),
      ),
      block(3, folded('By cell', [table(['Cell', 'Figure', ...HEADS], cells)])),
      block(3, tasks.length > 0 ? folded(`${count(tasks.length, 'task')} changed`, [byTask]) : ''),
    ];
  });
  return [
    ...pairs.flat(),
    block(2, ranking(`By pass^1 at ${cellName(cell)}`, findings.rankings.pass1)),
    block(2, ranking('By volume', byVolume(findings))),
    block(2, text(rankedOnText(findings) ?? '')),
    block(4, frontier(findings, cellName(cell))),
  ];
}

/** It rests on one figure chosen beforehand, so that it is not the luckiest of many. */
function verdict(changes: readonly Change[]): string {
  const mean = changes.find(({ metric }) => metric === 'meanPass');
  if (!mean || mean.low === null || mean.high === null) return '❔ NO FIGURES';
  if (mean.high < 0) return '❌ WORSE';
  return mean.low > 0 ? '✅ BETTER' : '➖ NO CLEAR CHANGE';
}

function movement({ before, after, value, low, high }: Movement): string[] {
  const sides = [before, after].map((rate) => (rate === null ? '–' : rateText(rate)));
  if (value === null || low === null || high === null) return [...sides, 'too few graded trials'];
  const mark = `${low > 0 ? ' ▲' : ''}${high < 0 ? ' ▼' : ''}`;
  return [...sides, `**${signed(value)}** (${signed(low)} to ${signed(high)})${mark}`];
}

function ranking(title: string, standings: readonly Standing[]): string {
  const rows = standings.map((each) => [
    String(each.rank),
    text(each.label),
    `**${rateText(each.value)}** (${boundsText(each)})`,
  ]);
  return rows.length > 0 ? table(['Rank', 'Agent', title], rows) : '';
}

function frontier({ frontier: found }: Findings, place: string): string {
  if (!found) return '';
  const rows = found.points.map((point) => [
    `${point.onFrontier ? '●' : '○'} ${text(point.label)}`,
    String(point.tries),
    text(found.unit === 'usd' ? dollars(point.cost) : `${figure(Math.round(point.cost))} tokens`),
    `**${rateText(point.reliability)}** (${boundsText(point)})`,
  ]);
  return folded('Cost frontier', [
    `At ${place}. ● No other beats it on both cost and success. Further tries are computed, not run: they assume that a failure can be detected, and that trying again is safe.`,
    table(['Agent', 'Most tries', 'Cost a task', 'Success'], rows),
  ]);
}
