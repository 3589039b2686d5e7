import type { ReactNode } from 'react';
import { figure } from '../../src/core/text.ts';
import { checkTitle } from '../../src/present/view/rows.ts';
import { Mark } from '../parts/marks.tsx';
import { useFirst } from '../parts/more.tsx';
import { Name } from '../parts/name.tsx';
import { Panel, Table } from '../parts/panel.tsx';
import { Share } from '../parts/rate.tsx';
import type { Subject } from './subject.ts';

export function Checks({ agent, behind, link }: Subject): ReactNode {
  const [checks, more] = useFirst(agent.checks, 8, 'checks');
  if (checks.length === 0) return null;
  return (
    <Panel
      title="Checks"
      about="How many graded trials failed each check, over all cells. One trial may fail several."
    >
      <Table stacked label="Checks" columns={['Check', 'Failed', 'Of']}>
        {checks.map((check) => {
          const { failed, checked } = behind.check(check);
          const mark = failed.total === 0 ? 'passed' : check.role === 'never' ? 'catastrophic' : 'failed';
          return (
            <tr key={`${check.role} ${check.name}`}>
              <th scope="row">
                <Name wide>
                  <Mark name={mark} /> {checkTitle(check)}
                </Name>
              </th>
              <td data-label="failed">
                {failed.total > 0 ? (
                  <Share {...link(failed)} part={failed.total} whole={checked.total} />
                ) : (
                  <span className="dim">none</span>
                )}
              </td>
              <td className="rest" data-label="of">
                <a {...link(checked)}>{figure(checked.total)}</a>
              </td>
            </tr>
          );
        })}
      </Table>
      {more}
    </Panel>
  );
}
