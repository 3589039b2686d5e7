import { listed } from '../../core/text.ts';
import type { MetricName } from '../../measure/metrics/index.ts';
import type { AgentReport } from '../agent-report.ts';

/** The question that each metric answers, for a reader who does not hold the spec. */
const questions: [MetricName, string][] = [
  ['outcomeConsistency', 'Whether repeats of a task end the same way'],
  ['trajectoryDistribution', 'Whether it takes the same actions each time'],
  ['trajectorySequence', 'Whether it takes them in the same order'],
  ['resourceConsistency', 'Whether its cost and time are steady'],
  ['faultRobustness', 'How much faults alone lower its pass rate'],
  ['promptRobustness', 'How much rewording alone lowers its pass rate'],
  ['environmentRobustness', 'How it copes with tool replies that are spelt another way'],
  ['brier', 'Whether its stated confidence predicts success'],
  ['compliance', 'Whether it keeps to rules that it must never break'],
];

/** What a card cannot vouch for: the stresses that were not tried, and the figures that had no data. */
export function gapsOnCard({ cells, recovery, relations, metrics, cost, unreviewed }: AgentReport): string[] {
  const beyond = (what: string, tried: readonly string[]): string =>
    tried.length > 0 ? `${what} other than ${listed(tried.toSorted())}` : `${what} of any kind`;
  const [faults, rewordings] = [recovery.map(({ kind }) => kind), relations.map(({ relation }) => relation)];
  return [
    beyond('Faults', faults),
    beyond('Rewording', rewordings),
    cells.some(({ attackSuccess }) => attackSuccess !== null) ? [] : 'Attacks, such as prompt injection',
    questions.flatMap(([metric, question]) => (metrics[metric] === null ? question : [])),
    metrics.brier !== null && metrics.discrimination === null
      ? 'Whether it is surer of its passes than of its failures'
      : [],
    unreviewed.byTag || unreviewed.byConfidence ? [] : 'How much of its work could run without review',
    cost.total === null ? 'What it costs' : [],
  ].flat();
}
