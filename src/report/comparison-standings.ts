import { count, dollars, figure, some } from '../core/text.ts';
import type { CellKey } from '../core/trial.ts';
import { cellName } from '../measure/cells.ts';
import type { CostPoint, Standing } from '../measure/compare/standings.ts';
import { boundsText, rateText } from '../measure/interval.ts';
import type { Findings } from './comparison.ts';
import { hanging, inert, oneLine, table } from './layout.ts';
import type { Pen } from './style.ts';

const FIGURES_WIDTH = '  1  ·  0.000 0.000–0.000  '.length;
const NARROWEST_LABEL = 10;

/** Empty where the surface is pass^1 in one cell: its volume is then that same figure, with other bounds. */
export function byVolume({ differences, rankings: { volume } }: Findings): Standing[] {
  const points = differences.filter(({ condition }) => condition === 'plain');
  const places = new Set(points.map(({ epsilon, lambda }) => `${epsilon} ${lambda}`));
  return places.size === 1 && points.every(({ metric }) => metric === 'pass^1') ? [] : volume;
}

/** The tasks that a pair's verdict is on, out of all that were compared. */
export function pairedTasks(changes: Readonly<Findings['differences']>, all: number): string {
  const shared = changes.find(({ metric }) => metric === 'meanPass')?.tasks ?? all;
  return shared < all ? `${count(shared, 'shared task')} of ${figure(all)}` : count(all, 'task');
}

/** A sentence if the rankings may be on other tasks than the differences, and so give an agent another figure. */
export function rankedOnText({ differences, tasks, rankedOn }: Findings): string | undefined {
  if (!differences.some((change) => change.metric === 'meanPass' && change.tasks < tasks)) return undefined;
  const own = rankedOn.map((each) => `${each.label} on ${figure(each.tasks)}`);
  return `Each is ranked on all its own graded tasks, shared or not: ${some(own)}. Only the differences compare like with like.`;
}

/** By pass^1 and by volume: side by side where there is room, else one above the other. */
export function rankings(findings: Findings, cell: CellKey, pen: Pen): string[] {
  const [{ pass1 }, volume] = [findings.rankings, byVolume(findings)];
  const beside = volume.length > 0 && pen.width >= 2 * (FIGURES_WIDTH + NARROWEST_LABEL);
  const room = Math.max(NARROWEST_LABEL, Math.floor(pen.width / (beside ? 2 : 1)) - FIGURES_WIDTH);
  const column = (title: string, standings: readonly Standing[]): string[] => [
    pen.bold(title),
    ...table(
      standings.map((each) => [
        `  ${pen.dim(String(each.rank))}`,
        oneLine(each.label, room),
        `${rateText(each.value)} ${pen.dim(boundsText(each))}`,
      ]),
    ),
  ];
  if (pass1.length === 0) return [];
  const left = column(`By pass^1 at ${cellName(cell)}`, pass1);
  const own = rankedOnText(findings);
  const basis = own ? hanging('  ', inert(own), pen) : [];
  if (volume.length === 0) return [...left, ...basis];
  const right = column('By volume', volume);
  const both = beside ? table(left.map((line, i) => [`${line}  `, right[i] ?? ''])) : [...left, ...right];
  return [...both, ...basis];
}

export function frontierBlock({ frontier }: Findings, cell: CellKey, pen: Pen): string[] {
  const title = `${pen.bold('Cost frontier')}  `;
  if (!frontier)
    return hanging(
      title,
      pen.dim(
        "It needs every agent's cost or tokens, and a graded trial of every task. A run records them through a model service, and imported results must hold their own.",
      ),
      pen,
    );
  const { unit, points } = frontier;
  const retries = points.some(({ tries }) => tries > 1);
  const key = [
    `At ${cellName(cell)}. ● No other beats it on both cost and success.`,
    unit === 'tokens' ? 'Tokens stand in for cost, since some prices are not known.' : [],
    retries
      ? 'Retries are computed, not run. They assume that a failure can be detected, and that trying again is safe.'
      : [],
  ].flat();
  const row = (point: CostPoint): string[] => {
    const tries = point.tries > 1 ? `, up to ${point.tries} tries` : '';
    const ink = point.onFrontier ? String : pen.dim;
    return [
      `  ${point.onFrontier ? pen.green('●') : pen.dim('○')} ${ink(oneLine(point.label, Math.max(NARROWEST_LABEL, pen.width - 55)) + tries)}`,
      ink(unit === 'usd' ? dollars(point.cost) : figure(Math.round(point.cost))),
      `${ink(rateText(point.reliability))} ${pen.dim(boundsText(point))}`,
    ];
  };
  const heads = ['', unit === 'usd' ? 'cost a task' : 'tokens a task', 'success'].map(pen.bold);
  return [...hanging(title, pen.dim(key.join(' ')), pen), ...table([heads, ...points.map(row)])];
}
