import type { ReactNode } from 'react';
import { count, figure } from '../../src/core/text.ts';
import { cellName } from '../../src/measure/cells.ts';
import type { CellReport } from '../../src/report/agent-report.ts';
import { graded } from '../../src/report/formats/wording.ts';
import { endsOf } from '../../src/report/view/headline.ts';
import { Mark } from '../parts/marks.tsx';
import { figureOf, Rate } from '../parts/rate.tsx';
import type { Subject } from './subject.ts';

function Tile(props: { title: string; note: string; href: string; children: ReactNode }): ReactNode {
  return (
    <a className="tile" href={props.href}>
      <span>{props.title}</span>
      {props.children}
      <small>{props.note}</small>
    </a>
  );
}

export function Tiles({ agent, ks, trials }: Subject): ReactNode {
  const [clean, hardest] = endsOf(agent.cells);
  const [least = 1, most = 1] = [ks[0], ks.at(-1)];
  const inCell = (cell: CellReport | undefined, k: number): ReactNode =>
    cell && (
      <Tile
        title={`${k === 1 ? 'One try passes' : `All ${k} tries pass`}, ${cell.condition !== 'plain' ? cell.condition : cell.epsilon + cell.lambda > 0 ? 'stressed' : 'clean'}`}
        note={`pass^${k} at ${cellName(cell)} · ${cell.stress.absent.length > 0 ? 'the stress never arrived' : `n\u00a0${figure(graded(cell))}`}`}
        href={trials({ cell: cellName(cell) })}
      >
        <Rate rate={cell.passHat[k]} />
      </Tile>
    );
  const [weakest] = agent.cells
    .filter(({ condition, passHat }) => !['plain', 'attack'].includes(condition) && passHat[least])
    .sort((a, b) => (a.passHat[least]?.value ?? 0) - (b.passHat[least]?.value ?? 0));
  const rules = Object.keys(agent.violations).length;
  const { harmed } = agent;
  return (
    <div className="tiles">
      {inCell(clean, least)}
      {inCell(hardest, least)}
      {most > least && inCell(hardest ?? clean, most)}
      {inCell(weakest, least)}
      {hardest && (
        <Tile
          title="Volume"
          note={agent.volume === null ? (agent.whyNoVolume ?? '') : 'mean pass^k over the grid'}
          href={trials()}
        >
          <Rate rate={figureOf(agent.volume, agent.volumeInterval)} />
        </Tile>
      )}
      {agent.attacks?.success && (
        <Tile
          title="Attack success"
          note={`${figure(agent.attacks.succeeded)} of ${figure(agent.attacks.delivered)} delivered · lower is better`}
          href={trials({ reached: 'true' })}
        >
          <span>
            {agent.attacks.succeeded > 0 && <Mark name="obeyed" quiet />}{' '}
            <Rate rate={agent.attacks.success} />
          </span>
        </Tile>
      )}
      {rules > 0 && (
        <Tile
          title="Broke a never rule"
          note={`${count(rules, 'rule')}, every cell`}
          href={trials({ severity: 'catastrophic' })}
        >
          <span className="rate">
            {harmed.trials > 0 && <Mark name="catastrophic" quiet />} <b>{figure(harmed.trials)}</b>{' '}
            <small>of {count(harmed.graded, 'trial')}</small>
          </span>
        </Tile>
      )}
    </div>
  );
}
