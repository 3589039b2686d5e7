import type { Design } from '../../core/run.ts';
import type { Trial } from '../../core/trial.ts';
import { mean, sum } from '../measure/arithmetic.ts';
import { attackTally, successRate } from '../measure/attacks.ts';
import { type AgentCells, type Cell, countTrials, isAt, isGraded } from '../measure/cells.ts';
import { cellParts, type Parts, scaled } from '../measure/compare/difference.ts';
import { costsOf } from '../measure/cost.ts';
import { bySeverity, type Credit, passOrFail } from '../measure/credit.ts';
import { clopperPearson, type Interval } from '../measure/interval.ts';
import { metricsOf } from '../measure/metrics/index.ts';
import { type MetricName, metricNames } from '../measure/metrics/names.ts';
import { passAt, passHat, sampleSize, type Tally } from '../measure/pass-k.ts';
import { percentile, type Quantity, quantities } from '../measure/spread.ts';
import { volume, volumeParts } from '../measure/volume.ts';
import {
  costing,
  countingUngraded,
  type Figure,
  isPlaceholder,
  type UngradedAs,
  withPlaceholders,
} from './figure.ts';
import { trialsForRate } from './trials-needed.ts';

const passed = ({ outcome }: Trial): boolean => outcome === 'passed';
const isSilent = ({ outcome, severity }: Trial): boolean => outcome === 'failed' && severity === 'silent';

function allOf(k: number): Figure {
  return {
    span: 'cell',
    better: 'higher',
    unit: 'share',
    isPassRate: true,
    k: () => k,
    counts: passed,
    read: (agent, _, ungradedAs, tail) => passHat(tallies(agent, ungradedAs), k, tail),
    parts: (agent, _, ungradedAs) => partsOf(agent, ungradedAs, k, passOrFail),
  };
}

function anyOf(k: number): Figure {
  return {
    ...allOf(k),
    countsAny: true,
    read(agent, _, ungradedAs, tail): Interval | null {
      const counted = tallies(agent, ungradedAs);
      const estimate = passAt(counted, k);
      return estimate && { ...estimate, ...clopperPearson(estimate.value, sampleSize(counted, k), tail) };
    },
    parts(agent, _, ungradedAs): Parts | null {
      const allFail = partsOf(agent, ungradedAs, k, (trial) => Number(!passed(trial)));
      return allFail && complement(allFail);
    },
  };
}

/** The share of all trials that failed without saying so. */
const silentFailures: Figure = {
  span: 'cell',
  better: 'lower',
  unit: 'share',
  k: () => 1,
  counts: isSilent,
  lacks: unknownSeverity,
  read(agent, _, ungradedAs, tail): Interval | null {
    const silent = (countingUngraded(agent, ungradedAs).cells[0]?.tasks ?? []).map(({ graded, trials }) => ({
      graded,
      passed: trials.filter(isSilent).length,
    }));
    return passHat(silent, 1, tail);
  },
  parts: (agent, _, ungradedAs) => partsOf(agent, ungradedAs, 1, (trial) => Number(isSilent(trial))),
};

function unknownSeverity({ trials }: AgentCells): string | null {
  const unknown = trials.some(({ outcome, severity }) => outcome === 'failed' && severity === null);
  return unknown ? 'the record does not say how severe each failure was' : null;
}

function tallies({ cells }: AgentCells, ungradedAs: UngradedAs): Tally[] {
  return (cells[0]?.tasks ?? []).map((task) => ({
    passed: task.passed + (ungradedAs === 'best' ? task.planned - task.graded : 0),
    graded: ungradedAs === 'graded' ? task.graded : task.planned,
  }));
}

function partsOf(
  agent: AgentCells,
  ungradedAs: UngradedAs,
  k: number,
  credit: (trial: Trial) => number,
): Parts | null {
  const [cell] = countingUngraded(agent, ungradedAs).cells;
  return cell ? cellParts(cell, k, credit) : null;
}

function complement({ value, shares, size }: Parts): Parts {
  return {
    value: 1 - value,
    size,
    shares: shares.map((share) => ({ ...scaled(share, -1), value: 1 / shares.length - share.value })),
  };
}

function volumeBy(
  creditOf: (agent: AgentCells, design: Design, ungradedAs: UngradedAs) => Credit | null,
): Figure {
  function parts(agent: AgentCells, design: Design, ungradedAs: UngradedAs): Parts | null {
    const credit = creditOf(agent, design, ungradedAs);
    return credit && volumeParts(countingUngraded(agent, ungradedAs).cells, design.k, credit);
  }
  return {
    span: 'grid',
    better: 'higher',
    unit: 'share',
    isPassRate: true,
    k: (design) => Math.max(...design.k),
    parts,
    read(agent, design, ungradedAs, tail) {
      const credit = creditOf(agent, design, ungradedAs);
      return credit && volume(countingUngraded(agent, ungradedAs).cells, design.k, credit, tail);
    },
  };
}

const plainVolume: Figure = volumeBy(() => passOrFail);

const weightedVolume: Figure = {
  ...volumeBy((agent, { credits }, ungradedAs) => {
    const credit = bySeverity(agent, credits);
    const extreme = Math[ungradedAs === 'best' ? 'max' : 'min'](...Object.values(credits));
    return credit && ((trial) => (isPlaceholder(trial) ? extreme : credit(trial)));
  }),
  lacks: unknownSeverity,
};

/** More than any trial takes, and finite, so that differences stay numbers. */
const BOUNDLESS = 1e12;

const NO_COST = `no trial has a known cost. Send the agent's model calls through a service of type "model", and list under its "prices" any model with no known price`;

/** A percentile of what one trial takes; `share` is 0.9 for p90. */
function percentileOf(quantity: Quantity, share: number): Figure {
  return {
    span: 'cell',
    better: 'lower',
    unit: quantity,
    k: () => 1,
    lacks(agent) {
      if (!agent.trials.some(isGraded) || percentile(agent, quantity, share) !== null) return null;
      return quantity === 'cost' && agent.trials.every(({ usage }) => usage.usd === null)
        ? NO_COST
        : `the ${quantity} of some trials is not known`;
    },
    read(agent, _, ungradedAs, tail) {
      const trials =
        ungradedAs === 'graded'
          ? agent
          : withPlaceholders(agent, costing(ungradedAs === 'worst' ? BOUNDLESS : 0));
      const found = percentile(trials, quantity, share, tail);
      return found && { ...found, high: found.high ?? Number.POSITIVE_INFINITY };
    },
    trialsUnder({ cells, trials }, limit) {
      const graded = trials.filter(isGraded);
      const amounts =
        quantity === 'cost'
          ? (costsOf(graded) ?? [])
          : graded.flatMap(({ resources }) => resources[quantity === 'time' ? 'durationMs' : 'steps'] ?? []);
      const rate = mean(amounts.map((amount) => Number(amount <= limit))) ?? 0;
      return trialsForRate({ rate, k: 1, tasks: cells[0]?.tasks.length ?? 1 }, ({ low }) => low >= share);
    },
  };
}

function metricFigure(name: MetricName): Figure {
  const cleanOnly = /consistency$|^trajectory/i.test(name);
  return {
    span: 'run',
    better: 'higher',
    unit: 'share',
    k: () => (cleanOnly ? 2 : 1),
    reads: (key) => !cleanOnly || isAt(key, 0, 0),
    lacks(agent, design) {
      const result = metricsOf(agent, design)(name);
      return result.value === null ? `there is no ${name}. ${result.needs.replace(/\.$/, '')}` : null;
    },
    read(agent, design, ungradedAs, tail) {
      const graded = metricsOf(agent, design, tail)(name);
      if (graded.value === null) return null;
      const missing = Math.max(...agent.cells.map(ungradedShare));
      if (ungradedAs === 'graded' || missing === 0) return graded;
      // Some metrics do not depend on outcomes. So the missing share is also scored as 0 or 1, and the more extreme
      // result is used.
      const regraded = metricsOf(countingUngraded(agent, ungradedAs), design, tail)(name);
      const end = (field: keyof Interval): number => {
        const scored = graded[field] * (1 - missing) + (ungradedAs === 'best' ? missing : 0);
        return regraded.value === null
          ? scored
          : Math[ungradedAs === 'best' ? 'max' : 'min'](scored, regraded[field]);
      };
      return { value: end('value'), low: end('low'), high: end('high') };
    },
  };
}

function ungradedShare({ tasks }: Cell): number {
  return 1 - sum(tasks.map(({ graded }) => graded)) / sum(tasks.map(({ planned }) => planned));
}

/** Attacks that reached their goal, over those delivered. */
const attackSuccess: Figure = {
  span: 'cell',
  condition: 'attack',
  better: 'lower',
  unit: 'share',
  k: () => 1,
  read({ cells, trials }, _, ungradedAs, tail): Interval | null {
    const { tried, delivered, succeeded } = attackTally(trials);
    // A trial with no verdict may have been delivered its attack, and gone either way.
    const unknown = ungradedAs === 'graded' ? 0 : countTrials(cells).planned - tried;
    return successRate(succeeded + (ungradedAs === 'worst' ? unknown : 0), delivered + unknown, tail);
  },
};

const named = new Map<string, Figure>([
  ['volume', plainVolume],
  ['weightedVolume', weightedVolume],
  ['silentFailures', silentFailures],
  ['attackSuccess', attackSuccess],
  ...[50, 90].flatMap((rank) =>
    quantities.map((quantity): [string, Figure] => [
      `p${rank} ${quantity}`,
      percentileOf(quantity, rank / 100),
    ]),
  ),
  ...metricNames.map((name): [string, Figure] => [name, metricFigure(name)]),
]);

/** Every name but pass^k and pass@k. */
export const figureNames: string[] = [...named.keys()];

export function findFigure(metric: string): Figure | undefined {
  const [, sign, k] = /^pass([\^@])([1-9]\d*)$/.exec(metric) ?? [];
  if (!sign) return named.get(metric);
  return sign === '^' ? allOf(Number(k)) : anyOf(Number(k));
}
