import type { ReactNode } from 'react';
import { cellName } from '../../src/analysis/measure/cells.ts';
import { figure } from '../../src/core/text.ts';
import { Badge } from '../parts/marks.tsx';
import { Panel, Table } from '../parts/panel.tsx';
import { Rate } from '../parts/rate.tsx';
import { visible } from '../parts/text.ts';
import type { Subject } from './subject.ts';

export function Judges({ agent: { judges }, trials }: Subject): ReactNode {
  if (judges.length === 0) return null;
  return (
    <Panel
      title="Judges"
      about="The share of trials that passed each judge's check: as judged, and with its measured error taken out. Other panels take its word."
    >
      <div className="columns apart">
        {judges.map(({ name, role, rubric, calibrated, accuracy, cells }) => (
          <div key={`${role} ${name} ${rubric}`} className="stack judge">
            <div>
              <p className="chips">
                <b>{role === 'never' ? `never ${name}` : name}</b>
                {!calibrated && <Badge mark="errored">Uncalibrated</Badge>}
                <a href={trials({ check: name })}>Trials that it failed</a>
              </p>
              <p className="dim">“{visible(rubric)}”</p>
            </div>
            <Table label={`Judge ${name}`} columns={['Cell', '>Verdicts', '>As judged', '>Corrected']}>
              {cells.map((cell) => (
                <tr key={cellName(cell)}>
                  <th scope="row">
                    <a href={trials({ cell: cellName(cell) })}>{cellName(cell)}</a>
                  </th>
                  <td className="number dim">{figure(cell.verdicts)}</td>
                  <td className="number">
                    <Rate rate={cell.observed} />
                  </td>
                  <td className="number">
                    <Rate rate={cell.corrected} />
                  </td>
                </tr>
              ))}
            </Table>
            {accuracy && (
              <p className="legend">
                <span>
                  Sensitivity <Rate rate={accuracy.sensitivity} />
                </span>
                <span>
                  Specificity <Rate rate={accuracy.specificity} />
                </span>
              </p>
            )}
          </div>
        ))}
      </div>
    </Panel>
  );
}
