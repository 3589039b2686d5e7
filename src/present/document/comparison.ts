import { cellName } from '../../analysis/measure/cells.ts';
import { signed } from '../../analysis/measure/compare/difference.ts';
import type { CostFrontier, CostPoint, Standing } from '../../analysis/measure/compare/standings.ts';
import { groupBy } from '../../analysis/measure/grouping.ts';
import { rateText } from '../../analysis/measure/interval.ts';
import { count, dollars, figure, some } from '../../core/text.ts';
import type { CellKey } from '../../core/trial.ts';
import type { Comparison, Findings } from '../data/comparison.ts';
import type { Inline, ListItem } from './model.ts';
import { rateOf } from './model.ts';
import { caveatItems } from './phrases.ts';

/** All that a comparison says, for the terminal and Markdown to draw. */
export interface ComparisonDocument {
  main: FindingsPart;
  /** The same for the tasks tagged holdout, which `main` leaves out. */
  holdout: (FindingsPart & { note: string }) | null;
  caveats: ListItem[];
  /** How to read the differences. */
  key: string;
}

export interface FindingsPart {
  pairs: Pair[];
  /** By pass^1, and then by volume if that is another figure. */
  rankings: Ranking[];
  /** Set if the rankings are on other tasks than the differences. */
  rankingNote: string | null;
  /** Null when neither cost nor tokens are known. */
  frontier: Frontier | null;
}

/** One contender against another. */
export interface Pair {
  verdict: PairVerdict;
  of: string;
  against: string;
  /** Which tasks the verdict is on: `12 tasks`. */
  tasks: string;
  /** The mean pass^1 over all cells, on which the verdict rests. */
  mean: Difference;
  volume: Difference | null;
  cells: { name: string; differences: Difference[] }[];
  /** Each is labelled with its task. */
  changedTasks: (Difference & { fell: boolean; clear: boolean; tooFewTrials: boolean })[];
}

export interface Difference {
  label: string;
  before: string | null;
  after: string | null;
  /** Null where too few trials were graded. */
  change: { value: string; interval: string } | null;
  /** Null unless the interval leaves out 0. */
  direction: 'better' | 'worse' | null;
}

export interface Ranking {
  title: string;
  rows: { rank: number; label: string; rate: Inline }[];
}

interface Frontier {
  key: string;
  unit: CostFrontier['unit'];
  points: (Pick<CostPoint, 'label' | 'tries' | 'onFrontier'> & { cost: string; success: Inline })[];
}

export type PairVerdict = 'better' | 'worse' | 'no clear change' | 'no figures';

type Change = Findings['differences'][number];

export const directionMarks = { better: '▲', worse: '▼' };
export const noChangeText = 'too few graded trials';

export function comparisonDocument(comparison: Comparison): ComparisonDocument {
  const { holdout, paired, cell } = comparison;
  return {
    main: findingsPart(comparison, cell),
    holdout: holdout && {
      ...findingsPart(holdout, cell),
      note: `${count(holdout.tasks, 'task')} tagged holdout, which the figures above leave out.`,
    },
    caveats: caveatItems(comparison),
    key: `Each difference has its 95% interval, from trials matched by task${paired ? ' and repeat' : ''}. ▲ and ▼ mark those that leave out 0, as up to one in twenty may by chance.`,
  };
}

/** It rests on one figure that is chosen beforehand, since the best of many figures may be luck. */
export function pairVerdict(changes: readonly Change[]): PairVerdict {
  const mean = changes.find(({ metric }) => metric === 'meanPass');
  const found = mean && differenceOf('', mean);
  return found?.change ? (found.direction ?? 'no clear change') : 'no figures';
}

function findingsPart(findings: Findings, cell: CellKey): FindingsPart {
  return {
    pairs: [...groupBy(findings.differences, ({ of }) => of).values()].flatMap((own) =>
      pairOf(own, findings),
    ),
    rankings: rankings(findings, cell),
    rankingNote: rankingNote(findings),
    frontier: findings.frontier && frontierOf(findings.frontier, cell),
  };
}

function pairOf(changes: readonly Change[], { tasks, changedTasks }: Findings): Pair[] {
  const [mean, volume] = ['meanPass', 'volume'].map((name) => changes.find(({ metric }) => metric === name));
  if (!mean) return [];
  const inCells = changes.flatMap(({ epsilon, lambda, condition, ...change }) =>
    condition ? { ...change, cell: cellName({ epsilon: epsilon ?? 0, lambda: lambda ?? 0, condition }) } : [],
  );
  return [
    {
      verdict: pairVerdict(changes),
      of: mean.of,
      against: mean.against,
      tasks:
        mean.tasks < tasks ? `${count(mean.tasks, 'shared task')} of ${figure(tasks)}` : count(tasks, 'task'),
      mean: differenceOf('mean pass^1', mean),
      volume: volume ? differenceOf('volume', volume) : null,
      cells: [...groupBy(inCells, ({ cell }) => cell)].map(([name, own]) => ({
        name,
        differences: own.map((change) => differenceOf(change.metric, change)),
      })),
      changedTasks: changedTasks
        .filter(({ of }) => of === mean.of)
        .map((task) => ({
          ...differenceOf(task.task, task),
          fell: task.value < 0,
          clear: task.clear,
          tooFewTrials: task.low <= -1 && task.high >= 1,
        })),
    },
  ];
}

function differenceOf(
  label: string,
  { before, after, value, low, high }: Pick<Change, 'before' | 'after' | 'value' | 'low' | 'high'>,
): Difference {
  const known = value !== null && low !== null && high !== null;
  return {
    label,
    before: before === null ? null : rateText(before),
    after: after === null ? null : rateText(after),
    change: known ? { value: signed(value), interval: `${signed(low)} to ${signed(high)}` } : null,
    direction: known && low > 0 ? 'better' : known && high < 0 ? 'worse' : null,
  };
}

function rankings({ differences, rankings: { pass1, volume } }: Findings, cell: CellKey): Ranking[] {
  const ranking = (title: string, standings: readonly Standing[]): Ranking => ({
    title,
    rows: standings.map((each) => ({ rank: each.rank, label: each.label, rate: rateOf(each) })),
  });
  // With one cell and k = 1, the volume is pass^1 again.
  const points = differences.filter(({ condition }) => condition === 'plain');
  const places = new Set(points.map(({ epsilon, lambda }) => `${epsilon} ${lambda}`));
  const isRepeat = places.size === 1 && points.every(({ metric }) => metric === 'pass^1');
  return [
    ranking(`By pass^1 at ${cellName(cell)}`, pass1),
    ranking('By volume', isRepeat ? [] : volume),
  ].filter(({ rows }) => rows.length > 0);
}

function rankingNote({ differences, tasks, rankedOn }: Findings): string | null {
  if (!differences.some((change) => change.metric === 'meanPass' && change.tasks < tasks)) return null;
  const own = rankedOn.map((each) => `${each.label} on ${figure(each.tasks)}`);
  return `Each is ranked on all its own graded tasks, shared or not: ${some(own)}. Only the differences compare like with like.`;
}

function frontierOf({ unit, points }: CostFrontier, cell: CellKey): Frontier {
  const key = [
    `At ${cellName(cell)}. ● No other beats it on both cost and success.`,
    unit === 'tokens' ? 'Tokens stand in for cost, since some prices are not known.' : [],
    points.some(({ tries }) => tries > 1)
      ? 'Retries are computed, not run. They assume that a failure can be detected, and that trying again is safe.'
      : [],
  ];
  return {
    key: key.flat().join(' '),
    unit,
    points: points.map(({ label, tries, onFrontier, cost, reliability, low, high }) => ({
      label,
      tries,
      onFrontier,
      cost: unit === 'usd' ? dollars(cost) : figure(Math.round(cost)),
      success: rateOf({ value: reliability, low, high }),
    })),
  };
}
