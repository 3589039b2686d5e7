import type { Expense } from '../../../core/own-model.ts';
import type { AgentReport } from '../../data/agent-report.ts';
import { isPlain } from '../grid.ts';
import type { Inline } from '../model.ts';
import { usageItems } from '../phrases.ts';
import { attackSuccess, attacksBy } from './attacks.ts';
import { few, type Options } from './items.ts';
import { corrected, judges } from './judges.ts';
import { type Aggregate, metrics } from './metrics.ts';
import { checks, failures, score, taskCounts, trials, weakestTasks } from './outcomes.ts';
import { cost, percentiles } from './resources.ts';
import { holdout, lengths, tags, unreviewed } from './slices.ts';
import { flawedReplies, recovery, relations } from './stresses.ts';
import { drops, fallsUnder, lowest, lowestPassAt, means, streak, volumes } from './surface.ts';

/** One row of the figures beside the grid, for one agent. It has no items if the agent has no such figure. */
export interface SummaryRow {
  label: string;
  items: Inline[];
  /** Each item wants a line of its own. */
  stacked?: boolean;
  /** It is a finding that the grid lacks, or it qualifies the grid. The short terminal report gives only these. */
  headline?: boolean;
}

/** Every agent gets the same rows in the same order, so that they can stand side by side. */
export function summaryOf(agent: AgentReport, options: Options): SummaryRow[] {
  const { full } = options;
  const row = (label: string, items: Inline[], shown = true): SummaryRow => ({
    label,
    items: shown ? items : [],
  });
  const headline = (label: string, items: Inline[]): SummaryRow => ({ label, items, headline: true });
  const aggregate = (label: string, name: Aggregate): SummaryRow => ({
    label,
    items: metrics(agent, name, full),
    stacked: true,
  });
  const usageOf = (role: Expense): string[] => (agent.ownUsage[role] ? usageItems(agent.ownUsage[role]) : []);
  // With one cell, its own table already gives these.
  const hasSurface = agent.cells.filter(isPlain).length > 1;
  const [byAttack, byTemplate] = [attacksBy(agent, 'byAttack'), attacksBy(agent, 'byTemplate')];
  return [
    row('Trials', trials(agent, options)),
    headline('Mean score', score(agent)),
    row('Failures', failures(agent)),
    headline('Corrected', corrected(agent, full)),
    headline('Judges', judges(agent, full)),
    headline('Attack success', attackSuccess(agent)),
    row('By channel', attacksBy(agent, 'byChannel')),
    row('By goal', attacksBy(agent, 'byGoal')),
    row('By attack', few(byAttack, full), byAttack.length > 1),
    row('By template', few(byTemplate, full), byTemplate.length > 1),
    row('Volume', volumes(agent), hasSurface),
    row('Lowest', lowest(agent), hasSurface && full),
    row('Falls under', fallsUnder(agent), hasSurface && full),
    row('Mean along', means(agent), hasSurface && full),
    row('pass@k', lowestPassAt(agent, options), hasSurface),
    row('Streak', streak(agent)),
    row('Drop', drops(agent, full)),
    aggregate('Consistency', 'consistency'),
    aggregate('Robustness', 'robustness'),
    aggregate('Predictability', 'predictability'),
    aggregate('Reliability', 'reliability'),
    aggregate('Safety', 'safety'),
    row('Recovery', recovery(agent, full)),
    row('Model replies', few(flawedReplies(agent), full)),
    row('Rewording', relations(agent, full)),
    row('Checks', checks(agent, options)),
    row('Tasks', taskCounts(agent)),
    row('Weakest tasks', few(weakestTasks(agent), full)),
    row('By length', lengths(agent), full),
    row('By tag', few(tags(agent), full)),
    headline('Holdout', holdout(agent)),
    { label: 'Unreviewed', items: unreviewed(agent, full), stacked: true },
    row('Steps', percentiles(agent, 'steps'), full),
    row('Time', percentiles(agent, 'time'), full),
    headline('Cost', cost(agent, full)),
    row('Usage', usageItems(agent.usage)),
    row('Judge model', usageOf('judge')),
    row('User model', usageOf('user')),
    row('Confidence', usageOf('confidence')),
  ];
}
