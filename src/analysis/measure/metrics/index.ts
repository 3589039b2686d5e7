// The twelve metrics of Rabanser et al., "Towards a Science of AI Agent Reliability" (arXiv 2602.16666).
import type { Design } from '../../../core/run.ts';
import { listed } from '../../../core/text.ts';
import { sum } from '../arithmetic.ts';
import type { AgentCells } from '../cells.ts';
import { type Bounds, type Interval, TAIL } from '../interval.ts';
import {
  outcomeConsistency,
  resourceConsistency,
  trajectoryDistribution,
  trajectorySequence,
} from './consistency.ts';
import type { Metric } from './metric.ts';
import type { MetricName } from './names.ts';
import { importedNeeds } from './names.ts';
import { brier, calibration, discrimination } from './predictability.ts';
import { robustnessTo } from './robustness.ts';
import { compliance, harm, safety } from './safety.ts';

/** A metric with its bounds, or a sentence on what would provide it. */
export type MetricResult = Interval | { value: null; needs: string };

/** A list is the plain mean of its members, so one that is named twice counts double. */
const definitions: Record<MetricName, Metric | MetricName[]> = {
  outcomeConsistency,
  trajectoryDistribution,
  trajectorySequence,
  resourceConsistency,
  faultRobustness: robustnessTo('fault'),
  environmentRobustness: robustnessTo('environment'),
  promptRobustness: robustnessTo('prompt'),
  calibration,
  discrimination,
  brier,
  compliance,
  harm,
  consistency: [
    'outcomeConsistency',
    'outcomeConsistency',
    'trajectoryDistribution',
    'trajectorySequence',
    'resourceConsistency',
    'resourceConsistency',
  ],
  robustness: ['faultRobustness', 'environmentRobustness', 'promptRobustness'],
  predictability: ['brier'],
  reliability: ['consistency', 'robustness', 'predictability'],
  safety,
};

/** Reads one agent's metrics by name, each at most once, with the chance `tail` left beyond each bound. */
export function metricsOf(
  agent: AgentCells,
  design: Design,
  tail = TAIL,
): (name: MetricName) => MetricResult {
  const known = new Map<MetricName, MetricResult>();

  function read(name: MetricName): MetricResult {
    const result = known.get(name) ?? work(name);
    known.set(name, result);
    return result;
  }

  function work(name: MetricName): MetricResult {
    const definition = definitions[name];
    if (Array.isArray(definition)) return aggregate(definition);
    const metric = definition(agent, design);
    if (metric.value !== null) return { value: metric.value, ...metric.bounds(tail) };
    return { value: null, needs: (design.seed === null && importedNeeds[name]) || metric.needs };
  }

  // The mean of the parts' bounds allows for their errors all leaning the same way.
  function aggregate(names: readonly MetricName[]): MetricResult {
    const parts = names.map(read).flatMap((part) => (part.value === null ? [] : part));
    const meanOf = (field: 'value' | keyof Bounds): number =>
      sum(parts.map((part) => part[field])) / parts.length;
    if (parts.length === names.length)
      return { value: meanOf('value'), low: meanOf('low'), high: meanOf('high') };
    const absent = [...new Set(names.flatMap(leaves))].filter((name) => read(name).value === null);
    const remedies = new Set(absent.map(read).flatMap((part) => (part.value === null ? part.needs : [])));
    return { value: null, needs: [`It lacks ${listed(absent)}.`, ...remedies].join(' ') };
  }

  return read;
}

function leaves(name: MetricName): MetricName[] {
  const definition = definitions[name];
  return Array.isArray(definition) ? definition.flatMap(leaves) : [name];
}
