import type { ReactNode } from 'react';
import { count } from '../../src/core/text.ts';
import type { Report } from '../../src/present/data/report.ts';
import { Panel, Table } from '../parts/panel.tsx';
import { percent } from '../parts/rate.tsx';
import { sentence } from '../parts/text.ts';
import { links } from '../route.ts';
import type { Subject } from './subject.ts';

export function Causes({ run, agent, trials, causes }: Subject & Pick<Report, 'causes'>): ReactNode {
  const own = causes.filter((group) => group.agent === agent.name);
  if (own.length === 0) return null;
  return (
    <Panel title="Failures by cause">
      <Table stacked label="Failures by cause" columns={['Cause', 'Trials', 'Usual remedy', 'Example']}>
        {own.map(({ cause, title, count: size, guessed, remedy, example }) => (
          <tr key={cause}>
            <th scope="row">
              <b>{sentence(title)}</b>
              {guessed > 0 && <small>{guessed} placed by their faults alone</small>}
            </th>
            <td>
              <a className="share" href={trials({ cause })} aria-label={count(size, 'trial')}>
                <span>
                  <i style={{ width: percent(size / agent.trials.failed) }} />
                </span>
                {size.toLocaleString('en-US')}
              </a>
            </td>
            <td className="wide wrap dim">{remedy}</td>
            <td className="cut">
              <a href={links.trial(run, example.trial, { step: example.step ?? undefined })}>
                {example.step === null ? `Task ${example.task}` : `Step ${example.step}: ${example.name}`}
              </a>
            </td>
          </tr>
        ))}
      </Table>
    </Panel>
  );
}
