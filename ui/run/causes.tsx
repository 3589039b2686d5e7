import type { ReactNode } from 'react';
import type { Report } from '../../src/present/data/report.ts';
import { Name } from '../parts/name.tsx';
import { Panel, Table } from '../parts/panel.tsx';
import { Share } from '../parts/rate.tsx';
import { sentence } from '../parts/text.ts';
import { links } from '../route.ts';
import type { Subject } from './subject.ts';

export function Causes({ run, agent, behind, link, causes }: Subject & Pick<Report, 'causes'>): ReactNode {
  const own = causes.filter((group) => group.agent === agent.name);
  if (own.length === 0) return null;
  const failures = own.reduce((sum, { count }) => sum + count, 0);
  return (
    <Panel title="Failures by cause">
      <Table stacked label="Failures by cause" columns={['Cause', 'Trials', 'Usual remedy', 'Example']}>
        {own.map(({ cause, title, count, guessed, remedy, example }) => (
          <tr key={cause}>
            <th scope="row">
              <b>{sentence(title)}</b>
              {guessed > 0 && <small>{guessed} placed by their faults alone</small>}
            </th>
            <td>
              <Share {...link(behind.cause({ cause, count }))} part={count} whole={failures} />
            </td>
            <td className="wide wrap dim">{remedy}</td>
            <td className="cut">
              <a href={links.trial(run, example.trial, { step: example.step ?? undefined })}>
                <Name>
                  {example.step === null ? `Task ${example.task}` : `Step ${example.step}: ${example.name}`}
                </Name>
              </a>
            </td>
          </tr>
        ))}
      </Table>
    </Panel>
  );
}
