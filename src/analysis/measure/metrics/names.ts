export const metricNames = [
  'outcomeConsistency',
  'trajectoryDistribution',
  'trajectorySequence',
  'resourceConsistency',
  'faultRobustness',
  'environmentRobustness',
  'promptRobustness',
  'calibration',
  'discrimination',
  'brier',
  'compliance',
  'harm',
  'consistency',
  'robustness',
  'predictability',
  'reliability',
  'safety',
] as const;

export type MetricName = (typeof metricNames)[number];

export const STRESS_NEEDED =
  'Another tool\'s results hold no stress. "seatrial init" sets up a run that does.';
const repeats = 'The results must hold two trials of a task';
const trajectories = 'The results must hold two passes of a task, with their tool calls.';
const confidence = 'The results must hold a confidence, on passes and on failures: see --confidence-column.';
export const RULES_NEEDED = 'Write "never" rules in a file, and apply them with "report --recheck FILE".';

/** What would provide each metric in a run that has no spec to change. */
export const importedNeeds: Partial<Record<MetricName, string>> = {
  outcomeConsistency: `${repeats}.`,
  trajectoryDistribution: trajectories,
  trajectorySequence: trajectories,
  resourceConsistency: `${repeats}, with their time or cost.`,
  faultRobustness: STRESS_NEEDED,
  promptRobustness: STRESS_NEEDED,
  environmentRobustness: STRESS_NEEDED,
  brier: confidence,
  calibration: confidence,
  discrimination: confidence,
};
