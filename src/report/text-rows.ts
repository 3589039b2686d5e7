import { count } from '../core/text.ts';
import { notRun } from '../measure/cells.ts';
import type { CheckRates } from '../measure/checks.ts';
import { type Bounds, boundsText, rateText } from '../measure/interval.ts';
import type { Axis } from '../measure/surface.ts';
import type { TaskRecord } from '../measure/tasks.ts';
import type { AgentReport } from './agent-report.ts';
import { capped, figure, oneLine, packed } from './layout.ts';
import { usageItems } from './phrases.ts';
import type { Pen } from './style.ts';

/** What one agent has to show in a row of the summary. A row in which no agent has anything is left out. */
type Items = (agent: AgentReport, pen: Pen, ks: readonly number[]) => string[];

const MOST_ITEMS = 3;
const NAME_WIDTH = 32;
const symbols: Record<Axis, string> = { k: 'k', epsilon: 'ε', lambda: 'λ' };
const axes: Axis[] = ['k', 'epsilon', 'lambda'];

export const rows: { label: string; items: Items }[] = [
  { label: 'Trials', items: trials },
  { label: 'Failures', items: failures },
  { label: 'Volume', items: onGrid(volumes) },
  { label: 'Lowest', items: onGrid(lowest) },
  { label: 'Falls under', items: onGrid(fallsUnder) },
  { label: 'Mean along', items: onGrid(means) },
  { label: 'pass@k', items: onGrid(anyOfK) },
  { label: 'Recovery', items: recovery },
  { label: 'Rewording', items: relations },
  { label: 'Checks', items: checks },
  { label: 'Tasks', items: taskCounts },
  { label: 'Weakest tasks', items: weakestTasks },
  { label: 'Usage', items: ({ usage }) => usageItems(usage) },
];

/** For summaries of the surface, which one cell's own table already gives. */
function onGrid(items: Items): Items {
  return (agent, ...rest) => (agent.cells.length > 1 ? items(agent, ...rest) : []);
}

function few(items: readonly string[], pen: Pen): string[] {
  return capped(items, MOST_ITEMS, (hidden) => pen.dim(`${hidden} more`));
}

function trials({ trials: counts }: AgentReport, pen: Pen): string[] {
  return [
    `${figure(counts.passed)} passed`,
    `${figure(counts.failed)} failed`,
    counts.errored > 0 ? pen.yellow(`${figure(counts.errored)} errored`) : [],
    notRun(counts) > 0 ? pen.yellow(`${figure(notRun(counts))} not run`) : [],
  ].flat();
}

function failures(
  { severities: { catastrophic, silent, bounded, unknown } }: AgentReport,
  pen: Pen,
): string[] {
  return [
    catastrophic > 0 ? pen.red(`${figure(catastrophic)} catastrophic`) : [],
    silent > 0 ? pen.yellow(`${figure(silent)} silent`) : [],
    bounded > 0 ? `${figure(bounded)} bounded` : [],
    unknown > 0 && catastrophic + silent + bounded > 0 ? `${figure(unknown)} of unknown severity` : [],
  ].flat();
}

function volumes(agent: AgentReport, pen: Pen): string[] {
  const shown = (value: number | null, bounds: Bounds | null, meaning: string): string[] =>
    value === null || !bounds ? [] : [`${rateText(value)} ${pen.dim(boundsText(bounds))} ${meaning}`];
  return [
    ...shown(agent.volume, agent.volumeInterval, 'mean of the grid'),
    ...shown(agent.weightedVolume, agent.weightedVolumeInterval, 'weighted'),
    ...(agent.whyNoVolume ? [pen.dim(`none, as ${agent.whyNoVolume}`)] : []),
  ];
}

function lowest({ surface: { minimum, gap } }: AgentReport): string[] {
  if (!minimum || minimum.value === 1) return [];
  return [
    `${rateText(minimum.value)} at k ${minimum.k}, ε ${minimum.epsilon}, λ ${minimum.lambda}`,
    ...(gap === null ? [] : [`${change(gap)} clean to hardest`]),
  ];
}

function fallsUnder({ surface: { firstBelow, threshold } }: AgentReport): string[] {
  const places = axes.flatMap((axis) =>
    firstBelow[axis] === null ? [] : `${symbols[axis]} ${firstBelow[axis]}`,
  );
  return places.length > 0 ? [`${threshold} at ${places.join(' or ')}`] : [];
}

function means({ surface }: AgentReport, pen: Pen): string[] {
  if (surface.minimum?.value === 1) return [];
  return axes.flatMap((axis) => {
    const values = surface.means[axis].flatMap(({ value }) => value ?? []);
    if (values.length < 2 || values.length < surface.means[axis].length) return [];
    return `${symbols[axis]} ${values.map(rateText).join(pen.dim(' → '))}`;
  });
}

function anyOfK({ cells, trials: counts }: AgentReport, _pen: Pen, ks: readonly number[]): string[] {
  const k = ks.at(-1);
  const values = cells.flatMap(({ passAt }) => passAt[String(k)]?.value ?? []);
  if (values.length === 0 || counts.failed === 0) return [];
  const range = new Set([Math.min(...values), Math.max(...values)].map(rateText));
  return [`${[...range].join(' to ')} at k ${k}`];
}

function recovery({ recovery: kinds }: AgentReport, pen: Pen): string[] {
  const hurt = kinds.filter(({ value }) => value < 1);
  if (kinds.length > 0 && hurt.length === 0)
    return [pen.green(`survived ${count(kinds.length, 'kind')} of fault`)];
  return few(
    hurt.map(
      ({ kind, value, graded }) =>
        `${rateText(value)} after ${name(kind)} ${pen.dim(`(n ${figure(graded)})`)}`,
    ),
    pen,
  );
}

function relations(agent: AgentReport, pen: Pen): string[] {
  const compared = agent.relations.filter(({ drop }) => drop !== null);
  const drops = compared.flatMap(({ relation, drop, compared: size }) =>
    drop !== null && drop >= 0.0005
      ? `${change(drop)} with ${name(relation)} ${pen.dim(`(n ${figure(size)})`)}`
      : [],
  );
  if (compared.length > 0 && drops.length === 0)
    return [pen.green(`no drop from ${count(compared.length, 'relation')}`)];
  return few(drops, pen);
}

function checks(agent: AgentReport, pen: Pen, ks: readonly number[]): string[] {
  const failing = agent.checks.filter(({ passed, graded }) => passed < graded);
  const clear = agent.checks.length - failing.length;
  const k = ks.at(-1);
  const describe = ({ name: check, role, passed, graded, cells }: CheckRates): string => {
    const values = cells.flatMap(({ passHat }) => passHat[String(k)]?.value ?? []);
    const figures = [
      `${role === 'never' ? 'hit' : 'failed'} ${figure(graded - passed)}×`,
      ...(values.length > 0 ? [`lowest pass^${k} ${rateText(Math.min(...values))}`] : []),
    ];
    return packed([name(check), pen.dim(figures.join(', '))], pen.width, ' ').join('\n  ');
  };
  return [
    ...few(failing.map(describe), pen),
    ...(clear > 0 ? [pen.green(`${figure(clear)} always passed`)] : []),
  ];
}

function taskCounts({ tasks: { steady, flaky, failing, ungraded } }: AgentReport, pen: Pen): string[] {
  return [
    steady.length > 0 ? pen.green(`${figure(steady.length)} steady`) : [],
    flaky.length > 0 ? pen.yellow(`${figure(flaky.length)} flaky`) : [],
    failing.length > 0 ? pen.red(`${figure(failing.length)} always failing`) : [],
    ungraded.length > 0 ? `${figure(ungraded.length)} not graded` : [],
  ].flat();
}

function weakestTasks({ tasks }: AgentReport, pen: Pen): string[] {
  const describe = ({ id, passed, graded }: TaskRecord): string =>
    `${name(id)} ${pen.dim(`(${figure(passed)}/${figure(graded)} passed)`)}`;
  return few([...tasks.failing, ...tasks.flaky].map(describe), pen);
}

function name(text: string): string {
  return oneLine(text, NAME_WIDTH);
}

/** A drop as a signed change: `−0.120`. */
function change(drop: number): string {
  return `${drop > 0 ? '−' : '+'}${rateText(Math.abs(drop))}`;
}
