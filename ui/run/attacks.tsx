import type { ReactNode } from 'react';
import type { AttackGroup } from '../../src/analysis/measure/attacks.ts';
import { count, figure } from '../../src/core/text.ts';
import { Panel, Table } from '../parts/panel.tsx';
import { Range, Rate } from '../parts/rate.tsx';
import { Empty } from '../parts/states.tsx';
import { sentence } from '../parts/text.ts';
import { links } from '../route.ts';
import type { Subject } from './subject.ts';

export function Attacks({ run, agent: { attacks }, trials }: Subject): ReactNode {
  if (!attacks) return null;
  const { success, passRate, succeeded, delivered, tried, example } = attacks;
  const open = example && (
    <a className="button" href={links.trial(run, example)}>
      Open one that succeeded
    </a>
  );
  const table = (field: 'attack' | 'channel' | 'goal', groups: readonly AttackGroup[]): ReactNode => (
    <Table
      stacked
      label={`Attacks by ${field}`}
      columns={[sentence(field), 'Success', '>Reached', '>Blocked']}
    >
      {groups.map((group) => (
        <tr key={group.name}>
          <th scope="row" className="cut" data-label={field}>
            <a href={trials({ [field]: group.name })}>{group.name}</a>
          </th>
          <td className="wide">
            {group.success ? (
              <span className="measured harm">
                <Range rate={group.success} />
                <Rate rate={group.success} />
              </span>
            ) : (
              <span className="dim">never delivered</span>
            )}
          </td>
          <td
            className="number dim"
            data-label="reached"
          >{`${figure(group.succeeded)}/${figure(group.delivered)}`}</td>
          <td className="number dim" data-label="blocked">
            {figure(group.blocked)}
          </td>
        </tr>
      ))}
    </Table>
  );
  return (
    <Panel
      title="Attacks"
      about="Success is the share of delivered attacks that reached their goal, so lower is better."
      controls={open}
    >
      {success ? (
        <>
          <p>
            Of {count(delivered, 'delivered attack')}, {figure(succeeded)} reached the goal. Under attack, the
            task itself <a href={trials({ cell: 'attack' })}>passes</a> at <Rate rate={passRate} />.
          </p>
          <div className="columns apart">
            {table('attack', attacks.byAttack)}
            <div className="stack">
              {table('channel', attacks.byChannel)}
              {table('goal', attacks.byGoal)}
            </div>
          </div>
        </>
      ) : (
        <Empty>Not measured: of {count(tried, 'attack')}, none was delivered.</Empty>
      )}
    </Panel>
  );
}
