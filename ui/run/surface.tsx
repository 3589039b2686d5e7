import type { CSSProperties, ReactNode } from 'react';
import { figure } from '../../src/core/text.ts';
import type { GridCell } from '../../src/present/document/grid.ts';
import { passHatMeaning, stressMeaning } from '../../src/present/document/grid.ts';
import { Choice } from '../parts/choice.tsx';
import { Mark } from '../parts/marks.tsx';
import { Panel, Scroll } from '../parts/panel.tsx';
import { Range, Rate } from '../parts/rate.tsx';
import { adjust, type ListLink, useRoute } from '../route.ts';
import type { Subject } from './subject.ts';

export function Surface({ grid, ks, behind, link }: Subject): ReactNode {
  const { query } = useRoute();
  const k = ks.find((each) => `${each}` === query.k) ?? ks[0] ?? 1;
  const heat = (cell: GridCell | null): ReactNode =>
    cell ? (
      <Heat cell={cell} k={k} link={link(behind.cell(cell))} />
    ) : (
      <span className="heat none">not run</span>
    );
  const control = (
    <Choice
      label="Tries"
      options={ks}
      value={k}
      text={(each) => `k ${each}`}
      onChange={(each) => adjust({ k: each })}
    />
  );
  return (
    <Panel
      title={`Reliability surface: pass^${k}`}
      about={`${passHatMeaning} ${stressMeaning}`}
      controls={control}
    >
      <Scroll label="Reliability surface">
        <table className="surface">
          <thead>
            <tr>
              <td />
              {grid.lambdas.map((lambda) => (
                <th key={lambda} scope="col">
                  λ {lambda}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {grid.rows.map(({ epsilon, cells }) => (
              <tr key={epsilon}>
                <th scope="row">ε {epsilon}</th>
                {grid.lambdas.map((lambda, i) => (
                  <td key={lambda}>{heat(cells[i] ?? null)}</td>
                ))}
              </tr>
            ))}
            {grid.conditions.map((cell) => (
              <tr key={cell.condition}>
                <th scope="row" className="condition">
                  {cell.condition}
                </th>
                <td>{heat(cell)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </Scroll>
    </Panel>
  );
}

function Heat({ cell, k, link }: { cell: GridCell; k: number; link: ListLink }): ReactNode {
  const rate = cell.passHat[k];
  if (!rate)
    return (
      <a className="heat none" {...link}>
        {cell.noEstimate}
      </a>
    );
  return (
    <a
      className={cell.stressAbsent ? 'heat absent' : 'heat'}
      style={{ '--loss': 1 - rate.value } as CSSProperties}
      href={link.href}
      title={`${link.title} at ${cell.name}, of which ${figure(cell.passed)} passed`}
    >
      <Rate rate={rate} />
      {cell.stressAbsent ? (
        <small>
          <Mark name="errored" quiet /> stress never arrived
        </small>
      ) : (
        <Range rate={rate} />
      )}
    </a>
  );
}
