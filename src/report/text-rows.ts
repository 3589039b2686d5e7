import { count, figure } from '../core/text.ts';
import { broken, notRun } from '../measure/cells.ts';
import { rateText } from '../measure/interval.ts';
import type { TaskRecord } from '../measure/tasks.ts';
import type { AgentReport } from './agent-report.ts';
import { usageItems } from './phrases.ts';
import type { Pen } from './style.ts';
import { attackRows } from './text-attacks.ts';
import { checks } from './text-checks.ts';
import { cost, holdout, lengths, spreadOf, tags, unreviewed } from './text-decision.ts';
import { type Column, change, few, type Items, name } from './text-items.ts';
import { judgeRows } from './text-judges.ts';
import { headline } from './text-metrics.ts';
import { anyOfK, drops, fallsUnder, lowest, means, streak, volumes } from './text-surface.ts';

export const rows: { label: string; items: Items }[] = [
  { label: 'Trials', items: trials },
  { label: 'Mean score', items: score },
  { label: 'Failures', items: failures },
  ...judgeRows,
  ...attackRows,
  { label: 'Volume', items: onGrid(volumes) },
  { label: 'Lowest', items: inFull(onGrid(lowest)) },
  { label: 'Falls under', items: inFull(onGrid(fallsUnder)) },
  { label: 'Mean along', items: inFull(onGrid(means)) },
  { label: 'pass@k', items: onGrid(anyOfK) },
  { label: 'Streak', items: streak },
  { label: 'Drop', items: drops },
  { label: 'Consistency', items: headline('consistency') },
  { label: 'Robustness', items: headline('robustness') },
  { label: 'Predictability', items: headline('predictability') },
  { label: 'Reliability', items: headline('reliability') },
  { label: 'Safety', items: headline('safety') },
  { label: 'Recovery', items: recovery },
  { label: 'Rewording', items: relations },
  { label: 'Checks', items: checks },
  { label: 'Tasks', items: taskCounts },
  { label: 'Weakest tasks', items: weakestTasks },
  { label: 'By length', items: inFull(lengths) },
  { label: 'By tag', items: tags },
  { label: 'Holdout', items: holdout },
  { label: 'Unreviewed', items: unreviewed },
  { label: 'Steps', items: inFull(spreadOf('steps')) },
  { label: 'Time', items: inFull(spreadOf('time')) },
  { label: 'Cost', items: cost },
  { label: 'Usage', items: ({ usage }) => usageItems(usage) },
  { label: 'Judge model', items: ({ ownUsage }) => (ownUsage.judge ? usageItems(ownUsage.judge) : []) },
  { label: 'User model', items: ({ ownUsage }) => (ownUsage.user ? usageItems(ownUsage.user) : []) },
  {
    label: 'Confidence',
    items: ({ ownUsage }) => (ownUsage.confidence ? usageItems(ownUsage.confidence) : []),
  },
];

/** For summaries of the surface, which one cell's own table already gives. */
function onGrid(items: Items): Items {
  return (agent, pen) =>
    agent.cells.filter(({ condition }) => condition === 'plain').length > 1 ? items(agent, pen) : [];
}

function inFull(items: Items): Items {
  return (agent, pen) => (pen.full ? items(agent, pen) : []);
}

function trials({ trials: counts }: AgentReport, pen: Column): string[] {
  const left = figure(notRun(counts));
  const unrun = pen.decided ? `${left} not needed` : pen.yellow(`${left} not run`);
  return [
    `${figure(counts.passed)} passed`,
    `${figure(counts.failed)} failed`,
    broken(counts) > 0 ? pen.yellow(`${figure(broken(counts))} errored`) : [],
    counts.unscored ? `${figure(counts.unscored)} unscored` : [],
    notRun(counts) > 0 ? unrun : [],
  ].flat();
}

function score({ score: mean }: AgentReport, pen: Pen): string[] {
  if (!mean?.partial) return [];
  const error = mean.taskSe === null ? '' : `task SE ${mean.taskSe.toFixed(3)}, `;
  return [`${mean.value.toFixed(3)} ${pen.dim(`(${error}n ${figure(mean.trials)})`)}`];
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

function recovery({ recovery: kinds }: AgentReport, pen: Column): string[] {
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

function relations(agent: AgentReport, pen: Column): string[] {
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

function taskCounts({ tasks, cells }: AgentReport, pen: Pen): string[] {
  const { steady, flaky, failing, ungraded } = tasks;
  return [
    steady.length > 0 ? pen.green(`${figure(steady.length)} steady`) : [],
    flaky.length > 0 ? pen.yellow(`${figure(flaky.length)} flaky`) : [],
    failing.length > 0 ? pen.red(`${figure(failing.length)} always failing`) : [],
    ungraded.length > 0 ? `${figure(ungraded.length)} not graded` : [],
    cells.some(({ condition }) => condition !== 'plain') ? pen.dim('not counting conditions') : [],
  ].flat();
}

function weakestTasks({ tasks }: AgentReport, pen: Column): string[] {
  const describe = ({ id, passed, graded }: TaskRecord): string =>
    `${name(id)} ${pen.dim(`(${figure(passed)}/${figure(graded)} passed)`)}`;
  return few([...tasks.failing, ...tasks.flaky].map(describe), pen);
}
