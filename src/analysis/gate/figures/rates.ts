import type { Trial } from '../../../core/trial.ts';
import type { AgentCells } from '../../measure/cells.ts';
import { cellParts, type Parts, scaled } from '../../measure/compare/difference.ts';
import { passOrFail } from '../../measure/credit.ts';
import { clopperPearson, type Interval } from '../../measure/interval.ts';
import { passAt, passHat, sampleSize, type Tally } from '../../measure/pass-k.ts';
import type { Figure, Lean } from './figure.ts';
import { leaning } from './stand-ins.ts';

const passed = ({ outcome }: Trial): boolean => outcome === 'passed';
const isSilent = ({ outcome, severity }: Trial): boolean => outcome === 'failed' && severity === 'silent';

export function allOf(k: number): Figure {
  return {
    span: 'cell',
    better: 'higher',
    unit: 'share',
    isPassRate: true,
    k: () => k,
    counts: passed,
    read: (agent, _, lean, tail) => passHat(tallies(agent, lean), k, tail),
    parts: (agent, _, lean) => partsOf(agent, lean, k, passOrFail),
  };
}

export function anyOf(k: number): Figure {
  return {
    ...allOf(k),
    read(agent, _, lean, tail): Interval | null {
      const counted = tallies(agent, lean);
      const estimate = passAt(counted, k);
      return estimate && { ...estimate, ...clopperPearson(estimate.value, sampleSize(counted, k), tail) };
    },
    parts(agent, _, lean): Parts | null {
      const allFail = partsOf(agent, lean, k, (trial) => Number(!passed(trial)));
      return allFail && complement(allFail);
    },
  };
}

/** The share of all trials that failed without saying so. */
export const silentFailures: Figure = {
  span: 'cell',
  better: 'lower',
  unit: 'share',
  k: () => 1,
  counts: isSilent,
  lacks: unknownSeverity,
  read(agent, _, lean, tail): Interval | null {
    const silent = (leaning(agent, lean).cells[0]?.tasks ?? []).map(({ graded, trials }) => ({
      graded,
      passed: trials.filter(isSilent).length,
    }));
    return passHat(silent, 1, tail);
  },
  parts: (agent, _, lean) => partsOf(agent, lean, 1, (trial) => Number(isSilent(trial))),
};

export function unknownSeverity({ trials }: AgentCells): string | null {
  const unknown = trials.some(({ outcome, severity }) => outcome === 'failed' && severity === null);
  return unknown ? 'the record does not say how severe each failure was' : null;
}

function tallies({ cells }: AgentCells, lean: Lean): Tally[] {
  return (cells[0]?.tasks ?? []).map((task) => ({
    passed: task.passed + (lean === 'best' ? task.planned - task.graded : 0),
    graded: lean === 'graded' ? task.graded : task.planned,
  }));
}

function partsOf(agent: AgentCells, lean: Lean, k: number, credit: (trial: Trial) => number): Parts | null {
  const [cell] = leaning(agent, lean).cells;
  return cell ? cellParts(cell, k, credit) : null;
}

function complement({ value, shares, size }: Parts): Parts {
  return {
    value: 1 - value,
    size,
    shares: shares.map((share) => ({ ...scaled(share, -1), value: 1 / shares.length - share.value })),
  };
}
