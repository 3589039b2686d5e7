import type { ReactNode } from 'react';
import { conditionMeanings } from '../../src/present/document/grid.ts';
import { plainText } from '../../src/present/document/model.ts';
import { Panel, Table } from '../parts/panel.tsx';
import { Range, Rate } from '../parts/rate.tsx';
import { sentence } from '../parts/text.ts';
import type { Subject } from './subject.ts';

/** The stresses beside the grid, but for attacks, which have a panel of their own. */
export function Conditions({ grid, behind, link }: Subject): ReactNode {
  const cells = grid.conditions.filter(({ condition }) => condition !== 'attack');
  if (cells.length === 0) return null;
  return (
    <Panel title="Conversations and other conditions">
      <Table stacked label="Conditions" columns={['Condition', 'pass^1', 'Findings']}>
        {cells.map((cell) => {
          const { condition, passHat, stressAbsent, findings } = cell;
          return (
            <tr key={condition}>
              <th scope="row">
                <a {...link(behind.cell(cell))}>{condition}</a>
                <small>{conditionMeanings[condition]}</small>
              </th>
              <td className="third">
                <span className="measured">
                  {passHat[1] && <Range rate={passHat[1]} />}
                  <Rate rate={passHat[1]} />
                </span>
              </td>
              <td className="wrap half">
                <div className="findings">
                  {stressAbsent
                    ? 'The stress never arrived.'
                    : findings.map(plainText).map((item) => <div key={item}>{sentence(item)}</div>)}
                </div>
              </td>
            </tr>
          );
        })}
      </Table>
    </Panel>
  );
}
