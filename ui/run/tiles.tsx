import type { ReactNode } from 'react';
import { count, figure } from '../../src/core/text.ts';
import type { GridCell } from '../../src/present/document/grid.ts';
import { passHatTitle, stressAbsentText } from '../../src/present/document/grid.ts';
import { harmedNote } from '../../src/present/document/phrases.ts';
import { weakestCondition } from '../../src/present/view/runs.ts';
import { Mark } from '../parts/marks.tsx';
import { figureOf, Rate } from '../parts/rate.tsx';
import type { ListLink } from '../route.ts';
import type { Subject } from './subject.ts';

function Tile(props: { title: string; note: string; link: ListLink; children: ReactNode }): ReactNode {
  return (
    <a className="tile" {...props.link}>
      <span>{props.title}</span>
      {props.children}
      <small>{props.note}</small>
    </a>
  );
}

export function Tiles({ agent, grid, ks, behind, link }: Subject): ReactNode {
  const [clean, hardest] = grid.ends;
  const [least = 1, most = 1] = [ks[0], ks.at(-1)];
  const inCell = (cell: GridCell | undefined, k: number): ReactNode =>
    cell && (
      <Tile
        title={passHatTitle(cell, k)}
        note={`pass^${k} at ${cell.name} · ${cell.stressAbsent ? stressAbsentText : `n\u00a0${figure(cell.graded)}`}`}
        link={link(behind.cell(cell))}
      >
        <Rate rate={cell.passHat[k]} />
      </Tile>
    );
  const weakest = grid.conditions.find(
    ({ condition }) => condition === weakestCondition(agent.cells)?.condition,
  );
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
          link={link(behind.grid())}
        >
          <Rate rate={figureOf(agent.volume, agent.volumeInterval)} />
        </Tile>
      )}
      {agent.attacks?.success && (
        <Tile
          title="Attack success"
          note={`${figure(agent.attacks.succeeded)} of ${figure(agent.attacks.delivered)} delivered · lower is better`}
          link={link(behind.attacks(agent.attacks)[agent.attacks.succeeded > 0 ? 'succeeded' : 'delivered'])}
        >
          <span>
            {agent.attacks.succeeded > 0 && <Mark name="obeyed" quiet />}{' '}
            <Rate rate={agent.attacks.success} />
          </span>
        </Tile>
      )}
      {rules > 0 && (
        <Tile title="Broke a never rule" note={harmedNote(rules, harmed)} link={link(behind.harmed())}>
          <span className="rate">
            {harmed.trials > 0 && <Mark name="catastrophic" quiet />} <b>{figure(harmed.trials)}</b>{' '}
            <small>of {count(harmed.graded, 'trial')}</small>
          </span>
        </Tile>
      )}
    </div>
  );
}
