import type { CSSProperties, ReactNode } from 'react';
import { figure } from '../../src/core/text.ts';
import { cellName, isAt, levels } from '../../src/measure/cells.ts';
import type { CellReport } from '../../src/report/agent-report.ts';
import { graded, passHatMeaning, stressMeaning, whyNoEstimate } from '../../src/report/formats/wording.ts';
import { Choice } from '../parts/choice.tsx';
import { Mark } from '../parts/marks.tsx';
import { Panel, Scroll } from '../parts/panel.tsx';
import { Range, Rate } from '../parts/rate.tsx';
import { adjust, useRoute } from '../route.ts';
import type { Subject } from './subject.ts';

export function Surface({ agent: { cells }, ks, trials }: Subject): ReactNode {
  const { query } = useRoute();
  const k = ks.find((each) => `${each}` === query.k) ?? ks[0] ?? 1;
  const lambdas = levels(cells, 'lambda');
  const heat = (cell: CellReport | undefined): ReactNode =>
    cell ? (
      <Heat cell={cell} k={k} href={trials({ cell: cellName(cell) })} />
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
              {lambdas.map((lambda) => (
                <th key={lambda} scope="col">
                  λ {lambda}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {levels(cells, 'epsilon').map((epsilon) => (
              <tr key={epsilon}>
                <th scope="row">ε {epsilon}</th>
                {lambdas.map((lambda) => (
                  <td key={lambda}>{heat(cells.find((cell) => isAt(cell, epsilon, lambda)))}</td>
                ))}
              </tr>
            ))}
            {cells
              .filter(({ condition }) => condition !== 'plain')
              .map((cell) => (
                <tr key={cell.condition}>
                  <th scope="row">{cell.condition}</th>
                  <td>{heat(cell)}</td>
                </tr>
              ))}
          </tbody>
        </table>
      </Scroll>
    </Panel>
  );
}

function Heat({ cell, k, href }: { cell: CellReport; k: number; href: string }): ReactNode {
  const rate = cell.passHat[k];
  if (!rate)
    return (
      <a className="heat none" href={href}>
        {whyNoEstimate(cell)}
      </a>
    );
  const absent = cell.stress.absent.length > 0;
  return (
    <a
      className={absent ? 'heat absent' : 'heat'}
      style={{ '--loss': 1 - rate.value } as CSSProperties}
      href={href}
      title={`${cellName(cell)}: ${figure(cell.trials.passed)} of ${figure(graded(cell))} passed`}
    >
      <Rate rate={rate} />
      {absent ? (
        <small>
          <Mark name="errored" quiet /> stress never arrived
        </small>
      ) : (
        <Range rate={rate} />
      )}
    </a>
  );
}
