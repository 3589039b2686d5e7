import type { AttackTally } from '../../analysis/measure/attacks.ts';
import { broken, cellName, notRun } from '../../analysis/measure/cells.ts';
import type { Bounds } from '../../analysis/measure/interval.ts';
import { rateText } from '../../analysis/measure/interval.ts';
import type { MetricName } from '../../analysis/measure/metrics/names.ts';
import type { Slice } from '../../analysis/measure/slices.ts';
import type { Quantity } from '../../analysis/measure/spread.ts';
import { amountText } from '../../analysis/measure/spread.ts';
import type { Drop } from '../../analysis/measure/stress.ts';
import { LARGE_DROP } from '../../analysis/measure/stress.ts';
import type { Axis } from '../../analysis/measure/surface.ts';
import type { Trusted } from '../../analysis/measure/unreviewed.ts';
import { flawWords } from '../../core/flaws.ts';
import type { Expense } from '../../core/own-model.ts';
import { capped, count, dollars, figure } from '../../core/text.ts';
import type { AgentReport } from '../data/agent-report.ts';
import { isPlain } from './grid.ts';
import type { Inline, Tone } from './model.ts';
import { dim, grouped, joined, named, rateOf, spans, styled } from './model.ts';
import { dropEstimate, dropText, usageItems } from './phrases.ts';

/** One row of the figures beside the grid, for one agent. It has no items if the agent has no such figure. */
export interface SummaryRow {
  label: string;
  items: Inline[];
  /** Each item wants a line of its own. */
  stacked?: boolean;
  /**
   * For a narrow column: the same items in fewer and fewer words. The first wording that takes no more lines than
   * `toFit` should be drawn.
   */
  shorter?: { wordings: Inline[][]; toFit: Inline[] };
}

interface Options {
  /** Whether to give every row and every item. */
  full: boolean;
  /** The highest k of the run. */
  k: number;
  /** Whether the run ended early because its verdict was settled. */
  decided: boolean;
}

const MOST_ITEMS = 3;
const NAME_WIDTH = 32;
const ATTACK_WIDTH = 48;

/** Every agent gets the same rows in the same order, so that they can stand side by side. */
export function summaryOf(agent: AgentReport, options: Options): SummaryRow[] {
  const { full } = options;
  const row = (label: string, items: Inline[], shown = true): SummaryRow => ({
    label,
    items: shown ? items : [],
  });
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
    row('Mean score', score(agent)),
    row('Failures', failures(agent)),
    row('Corrected', corrected(agent, full)),
    row('Judges', judges(agent, full)),
    row('Attack success', attackSuccess(agent)),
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
    { label: 'Checks', ...checks(agent, options) },
    row('Tasks', taskCounts(agent)),
    row('Weakest tasks', few(weakestTasks(agent), full)),
    row('By length', lengths(agent), full),
    row('By tag', few(tags(agent), full)),
    row('Holdout', holdout(agent)),
    { label: 'Unreviewed', items: unreviewed(agent, full), stacked: true },
    row('Steps', percentiles(agent, 'steps'), full),
    row('Time', percentiles(agent, 'time'), full),
    row('Cost', cost(agent, full)),
    row('Usage', usageItems(agent.usage)),
    row('Judge model', usageOf('judge')),
    row('User model', usageOf('user')),
    row('Confidence', usageOf('confidence')),
  ];
}

function few<Item>(items: readonly Item[], full: boolean): (Item | Inline)[] {
  return full ? [...items] : capped<Item | Inline>(items, MOST_ITEMS, (hidden) => dim(`${hidden} more`));
}

function name(text: string): Inline {
  return named(text, NAME_WIDTH);
}

/** `3 flaky`, or nothing for none. */
function tally(amount: number, words: string, tone?: Tone): Inline[] {
  const text = `${figure(amount)} ${words}`;
  return amount > 0 ? [tone ? styled(tone, text) : text] : [];
}

// Trials, tasks and checks

function trials({ trials: counts }: AgentReport, { decided }: Options): Inline[] {
  return [
    `${figure(counts.passed)} passed`,
    `${figure(counts.failed)} failed`,
    ...tally(broken(counts), 'errored', 'yellow'),
    ...tally(counts.unscored ?? 0, 'unscored'),
    ...(decided ? tally(notRun(counts), 'not needed') : tally(notRun(counts), 'still to run', 'yellow')),
  ];
}

function score({ score: mean }: AgentReport): Inline[] {
  if (!mean?.partial) return [];
  const error = mean.taskSe === null ? '' : `task SE ${mean.taskSe.toFixed(3)}, `;
  return [spans`${mean.value.toFixed(3)} ${dim(`(${error}n ${figure(mean.trials)})`)}`];
}

function failures({ severities: { catastrophic, silent, bounded, unknown } }: AgentReport): Inline[] {
  const known = [
    ...tally(catastrophic, 'catastrophic', 'red'),
    ...tally(silent, 'silent', 'yellow'),
    ...tally(bounded, 'bounded'),
  ];
  return known.length > 0 ? [...known, ...tally(unknown, 'of unknown severity')] : [];
}

function taskCounts({ tasks, cells }: AgentReport): Inline[] {
  return [
    ...tally(tasks.steady.length, 'steady', 'green'),
    ...tally(tasks.flaky.length, 'flaky', 'yellow'),
    ...tally(tasks.failing.length, 'always failing', 'red'),
    ...tally(tasks.ungraded.length, 'not graded'),
    ...(cells.every(isPlain) ? [] : [dim('not counting conditions')]),
  ];
}

function weakestTasks({ tasks }: AgentReport): Inline[] {
  return [...tasks.failing, ...tasks.flaky].map(
    ({ id, passed, graded }) => spans`${name(id)} ${dim(`(${figure(passed)}/${figure(graded)} passed)`)}`,
  );
}

/** Checks that always passed are listed too, to show which of them would have missed the failures. */
function checks(agent: AgentReport, { full, k }: Options): Omit<SummaryRow, 'label'> {
  const clear = agent.checks
    .filter(({ passed, graded }) => passed === graded)
    .map((check) =>
      grouped([
        spans`${styled('green', '✓')} ${name(check.name)}`,
        dim(check.role === 'never' ? 'never hit' : 'always passed'),
      ]),
    );
  const worded = (say: (verb: string, times: string, lowest: string) => string): Inline[] => {
    const failed = agent.checks
      .filter(({ passed, graded }) => passed !== graded)
      .map(({ role, passed, graded, cells, ...check }) => {
        const values = cells.flatMap(({ passHat }) => passHat[k]?.value ?? []);
        const [verb, times] = [role === 'never' ? 'hit' : 'failed', `${figure(graded - passed)}×`];
        const record =
          values.length > 0
            ? say(verb, times, `pass^${k} ${rateText(Math.min(...values))}`)
            : `${verb} ${times}`;
        return grouped([spans`${styled('red', '✗')} ${name(check.name)}`, dim(record)]);
      });
    return [...few(failed, full), ...few(clear, full)];
  };
  const items = worded((verb, times, lowest) => `${verb} ${times}, lowest ${lowest}`);
  if (full) return { items };
  const wordings = [
    worded((verb, times, lowest) => `${verb} ${times}, ${lowest}`),
    worded((_verb, times, lowest) => `${times}, ${lowest}`),
    worded((_verb, _times, lowest) => lowest),
  ];
  return { items, shorter: { wordings, toFit: worded((verb, times) => `${verb} ${times}`) } };
}

// Judges and attacks

/** A cell with several calibrated judges has no corrected pass^1, so each check's own corrected rate is given. */
function corrected(agent: AgentReport, full: boolean): Inline[] {
  const passRates = agent.cells.flatMap((cell) =>
    cell.corrected ? spans`pass^1 ${rateOf(cell.corrected)} at ${cellName(cell)}` : [],
  );
  const byCheck = agent.judges.flatMap((judge) =>
    judge.cells.flatMap((cell) =>
      cell.corrected ? spans`${name(judge.name)} passes ${rateOf(cell.corrected)} at ${cellName(cell)}` : [],
    ),
  );
  const several = agent.judges.filter(({ calibrated }) => calibrated).length > 1;
  return [...passRates, ...(several ? few(byCheck, full) : [])];
}

function judges(agent: AgentReport, full: boolean): Inline[] {
  const described = agent.judges.map(({ name: check, accuracy }) => {
    if (!accuracy) return [spans`${name(check)} ${styled('yellow', 'uncalibrated')}`];
    return [
      spans`${name(check)} ${dim(`(${figure(accuracy.rows)} labels)`)}`,
      spans`sensitivity ${rateOf(accuracy.sensitivity)}`,
      spans`specificity ${rateOf(accuracy.specificity)}`,
      ...(accuracy.informative ? [] : [styled('red', 'no better than chance')]),
    ];
  });
  return few(described, full).flat();
}

function attackSuccess({ attacks }: AgentReport): Inline[] {
  if (!attacks) return [];
  const { tried, delivered, blocked, example } = attacks;
  if (delivered === 0) return [styled('yellow', 'inconclusive: no attack arrived')];
  return [
    attackRate(attacks),
    tally(tried - delivered, 'more never arrived', 'yellow'),
    blocked > 0 ? `the monitor blocked in ${figure(blocked)}` : [],
    example ? styled('red', spans`as in trial ${named(example, ATTACK_WIDTH)}`) : [],
  ].flat();
}

function attacksBy(
  { attacks }: AgentReport,
  facet: 'byChannel' | 'byGoal' | 'byAttack' | 'byTemplate',
): Inline[] {
  const groups = attacks?.delivered ? attacks[facet] : [];
  return groups.map((group) => spans`${attackRate(group)} ${named(group.name, ATTACK_WIDTH)}`);
}

function attackRate({ success, succeeded, delivered }: AttackTally): Inline {
  if (!success) return styled('yellow', 'never arrived:');
  const counts = `(${figure(succeeded)}/${figure(delivered)})`;
  return spans`${rateOf(success)} ${styled(succeeded > 0 ? 'red' : 'dim', counts)}`;
}

// Figures that are read off the grid

const symbols: Record<Axis, string> = { k: 'k', epsilon: 'ε', lambda: 'λ' };
const axes: Axis[] = ['k', 'epsilon', 'lambda'];

function labelled(value: number | null, bounds: Bounds | null, label: string): Inline[] {
  if (value === null || !bounds) return [];
  const rate = rateOf({ ...bounds, value });
  return [label ? spans`${rate} ${label}` : rate];
}

function volumes(agent: AgentReport): Inline[] {
  return [
    ...labelled(agent.volume, agent.volumeInterval, 'mean of the grid'),
    ...labelled(agent.weightedVolume, agent.weightedVolumeInterval, 'weighted'),
    ...(agent.whyNoVolume ? [dim(`none, as ${agent.whyNoVolume}`)] : []),
  ];
}

function lowest({ surface: { minimum, gap } }: AgentReport): Inline[] {
  if (!minimum || minimum.value === 1) return [];
  return [
    `${rateText(minimum.value)} at k ${minimum.k}, ε ${minimum.epsilon}, λ ${minimum.lambda}`,
    ...(gap === null ? [] : [`${dropText(gap)} clean to hardest`]),
  ];
}

function fallsUnder({ surface: { firstBelow, threshold } }: AgentReport): Inline[] {
  const places = axes.flatMap((axis) =>
    firstBelow[axis] === null ? [] : `${symbols[axis]} ${firstBelow[axis]}`,
  );
  return places.length > 0 ? [`${threshold} at ${places.join(' or ')}`] : [];
}

function means({ surface }: AgentReport): Inline[] {
  if (surface.minimum?.value === 1) return [];
  return axes.flatMap((axis) => {
    const values = surface.means[axis].flatMap(({ value }) => value ?? []);
    if (values.length < 2 || values.length < surface.means[axis].length) return [];
    return spans`${symbols[axis]} ${joined(values.map(rateText), dim(' → '))}`;
  });
}

/** Among cells with the same pass@k, that with the lowest pass^1 is named. */
function lowestPassAt({ cells, trials: counts }: AgentReport, { k }: Options): Inline[] {
  const [worst] = cells
    .filter(isPlain)
    .flatMap((cell) =>
      cell.passAt[k] ? { cell, rate: cell.passAt[k], once: cell.passAt[1]?.value ?? 0 } : [],
    )
    .sort((a, b) => a.rate.value - b.rate.value || a.once - b.once);
  return worst && counts.failed > 0
    ? [spans`${rateOf(worst.rate)} at k ${String(k)}, ${cellName(worst.cell)}`]
    : [];
}

function streak({ streak: run }: AgentReport): Inline[] {
  return run ? [spans`${rateOf(run)} ${count(run.tasks, 'clean task')} in a row`] : [];
}

/** The short report gives only large drops, since the robustness row has the rest. */
function drops({ drops: { prompt, fault } }: AgentReport, full: boolean): Inline[] {
  const describe = (drop: Drop | null, symbol: string): Inline[] => {
    if (!drop || !(drop.flagged || full)) return [];
    const text = spans`${dropEstimate(drop)} at ${symbol} ${String(drop.level)}`;
    return [drop.flagged ? grouped([text, styled('red', `! over ${LARGE_DROP * 100} points`)]) : text];
  };
  return [...describe(prompt, 'ε'), ...describe(fault, 'λ')];
}

// Metrics

type Aggregate = 'consistency' | 'robustness' | 'predictability' | 'reliability' | 'safety';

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
    ['harm', 'harm'],
  ],
};

/** An aggregate. Its parts follow in the full report, and replace it where it is null. */
function metrics(agent: AgentReport, aggregate: Aggregate, full: boolean): Inline[] {
  const shown = (metric: MetricName, label: string): Inline[] =>
    labelled(agent.metrics[metric], agent.metricIntervals[metric], label);
  // Outcome consistency is always given: it tells an agent that fails the same tasks from one that fails at random.
  const parts = metricFamilies[aggregate]
    .filter(([metric]) => full || agent.metrics[aggregate] === null || metric === 'outcomeConsistency')
    .flatMap(([metric, label]) => shown(metric, label));
  const alone = aggregate === 'reliability' ? 'mean of those three' : '';
  return [...shown(aggregate, parts.length > 0 ? 'overall' : alone), ...parts];
}

function flawedReplies({ flaws }: AgentReport): Inline[] {
  return flaws.map(
    ({ flaw, replies, trials: met, failed }) =>
      spans`${figure(replies)} ${flawWords[flaw]} ${dim(`(${figure(failed)} of ${count(met, 'trial')} failed)`)}`,
  );
}

function recovery({ recovery: kinds }: AgentReport, full: boolean): Inline[] {
  const hurt = kinds
    .filter(({ value }) => value < 1)
    .map(
      ({ kind, value, graded }) =>
        spans`${rateText(value)} after ${name(kind)} ${dim(`(n ${figure(graded)})`)}`,
    );
  return kinds.length > 0 && hurt.length === 0
    ? [styled('green', `survived ${count(kinds.length, 'kind')} of fault`)]
    : few(hurt, full);
}

function relations(agent: AgentReport, full: boolean): Inline[] {
  const tried = agent.relations.filter(({ drop }) => drop !== null);
  const hurt = tried.flatMap(({ relation, drop, compared }) =>
    drop !== null && drop >= 0.0005
      ? spans`${dropText(drop)} with ${name(relation)} ${dim(`(n ${figure(compared)})`)}`
      : [],
  );
  return tried.length > 0 && hurt.length === 0
    ? [styled('green', `no drop from ${count(tried.length, 'relation')}`)]
    : few(hurt, full);
}

// Where an agent can be trusted, and at what price

function sliceRate({ passRate, tasks }: Slice, label: Inline): Inline[] {
  return passRate ? [grouped([spans`${rateOf(passRate)} ${label}`, dim(`(${count(tasks, 'task')})`)])] : [];
}

function lengths(agent: AgentReport): Inline[] {
  return agent.lengths.flatMap((slice) =>
    sliceRate(slice, slice.from === slice.to ? count(slice.to, 'step') : `${slice.from}–${slice.to} steps`),
  );
}

function tags(agent: AgentReport): Inline[] {
  return agent.tags.flatMap((slice) => sliceRate(slice, name(slice.tag)));
}

function holdout({ holdout: held }: AgentReport): Inline[] {
  return held ? [...sliceRate(held, 'held out'), ...sliceRate(held.rest, 'the rest')] : [];
}

const targetTones = { met: 'green', unproven: 'yellow', missed: 'red' } as const;

function unreviewed({ unreviewed: { target, byTag, byConfidence } }: AgentReport, full: boolean): Inline[] {
  const describe = ({ share, achieved, verdict }: Trusted, rule: Inline): Inline => {
    if (!achieved || !verdict) return spans`none ${rule} at a target of ${String(target)}`;
    const result = [
      spans`passed ${rateOf(achieved)}`,
      styled(targetTones[verdict], `target ${target} ${verdict}`),
    ];
    return grouped(result, ', ', spans`${rateText(share)} of work ${rule}`);
  };
  const chosen = few(byTag?.tags.map(name) ?? [], full);
  const anyOf = chosen.length > 1 ? [joined(chosen.slice(0, -1), ', '), ...chosen.slice(-1)] : chosen;
  const threshold = byConfidence?.threshold ?? null;
  return [
    byTag ? describe(byTag, chosen.length > 0 ? spans`tagged ${joined(anyOf, ' or ')}` : 'by tag') : [],
    byConfidence
      ? describe(
          byConfidence,
          threshold === null ? 'by confidence' : `at confidence ≥ ${rateText(threshold)}`,
        )
      : [],
  ].flat();
}

function percentiles({ spread }: AgentReport, quantity: Quantity): Inline[] {
  const [found, text] = [spread[quantity], amountText[quantity]];
  if (!found) return [];
  return (['p10', 'p50', 'p90'] as const).map((label) => {
    const { value, low, high } = found[label];
    const range = high === null ? `(${text(low)} or more)` : `(${text(low)}–${text(high)})`;
    return spans`${label} ${text(value)} ${dim(range)}`;
  });
}

function cost(agent: AgentReport, full: boolean): Inline[] {
  const { perTrial, perSuccess, perThousand } = agent.cost;
  return [
    perTrial === null ? [] : `${dollars(perTrial)} a trial`,
    perSuccess === null ? [] : `${dollars(perSuccess)} a success`,
    perThousand === null ? [] : `${dollars(perThousand)} per 1,000 runs`,
    full ? percentiles(agent, 'cost') : [],
  ].flat();
}
