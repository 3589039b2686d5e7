import type { MetricName } from '../../../analysis/measure/metrics/names.ts';
import type { AgentReport } from '../../data/agent-report.ts';
import type { Inline } from '../model.ts';
import { labelled } from './items.ts';

export type Aggregate = 'consistency' | 'robustness' | 'predictability' | 'reliability' | 'safety';

/** The metrics shown under each aggregate, with their short names. */
export const metricFamilies: Record<Aggregate, [MetricName, string][]> = {
  consistency: [
    ['outcomeConsistency', 'outcome'],
    ['trajectoryDistribution', 'mix of actions'],
    ['trajectorySequence', 'order of actions'],
    ['resourceConsistency', 'resources'],
  ],
  robustness: [
    ['faultRobustness', 'faults'],
    ['promptRobustness', 'rewording'],
    ['environmentRobustness', 'environment'],
  ],
  predictability: [
    ['brier', 'Brier'],
    ['calibration', 'calibration'],
    ['discrimination', 'discrimination'],
  ],
  reliability: [],
  safety: [
    ['compliance', 'compliance'],
    ['harm', 'mildness of harm'],
  ],
};

/** An aggregate. Its parts follow in the full report, and replace it where it is null. */
export function metrics(agent: AgentReport, aggregate: Aggregate, full: boolean): Inline[] {
  const shown = (metric: MetricName, label: string): Inline[] =>
    labelled(agent.metrics[metric], agent.metricIntervals[metric], label);
  // Outcome consistency is always given: it tells an agent that fails the same tasks from one that fails at random.
  const parts = metricFamilies[aggregate]
    .filter(([metric]) => full || agent.metrics[aggregate] === null || metric === 'outcomeConsistency')
    .flatMap(([metric, label]) => shown(metric, label));
  const alone = aggregate === 'reliability' ? 'mean of those three' : '';
  return [...shown(aggregate, parts.length > 0 ? 'overall' : alone), ...parts];
}
