import type { Design } from '../../../core/run.ts';
import type { AgentCells } from '../../measure/cells.ts';
import type { Parts } from '../../measure/compare/difference.ts';
import { bySeverity, type Credit, passOrFail } from '../../measure/credit.ts';
import { volume, volumeParts } from '../../measure/volume.ts';
import type { Figure, Lean } from './figure.ts';
import { unknownSeverity } from './rates.ts';
import { isStandIn, leaning } from './stand-ins.ts';

function volumeBy(creditOf: (agent: AgentCells, design: Design, lean: Lean) => Credit | null): Figure {
  function parts(agent: AgentCells, design: Design, lean: Lean): Parts | null {
    const credit = creditOf(agent, design, lean);
    return credit && volumeParts(leaning(agent, lean).cells, design.k, credit);
  }
  return {
    span: 'grid',
    better: 'higher',
    unit: 'share',
    isPassRate: true,
    k: (design) => Math.max(...design.k),
    parts,
    read(agent, design, lean, tail) {
      const credit = creditOf(agent, design, lean);
      return credit && volume(leaning(agent, lean).cells, design.k, credit, tail);
    },
  };
}

export const plainVolume: Figure = volumeBy(() => passOrFail);

export const weightedVolume: Figure = {
  ...volumeBy((agent, { credits }, lean) => {
    const credit = bySeverity(agent, credits);
    const extreme = Math[lean === 'best' ? 'max' : 'min'](...Object.values(credits));
    return credit && ((trial) => (isStandIn(trial) ? extreme : credit(trial)));
  }),
  lacks: unknownSeverity,
};
