import type { ReactNode } from 'react';
import type { AttackGroup } from '../../src/analysis/measure/attacks.ts';
import { count, figure } from '../../src/core/text.ts';
import type { Selection } from '../../src/present/view/selections.ts';
import { Name } from '../parts/name.tsx';
import { Panel, Table } from '../parts/panel.tsx';
import { Range, Rate } from '../parts/rate.tsx';
import { Empty } from '../parts/states.tsx';
import { sentence } from '../parts/text.ts';
import { links } from '../route.ts';
import type { Subject } from './subject.ts';

export function Attacks({ run, agent: { attacks }, behind, link, trials }: Subject): ReactNode {
  if (!attacks) return null;
  const { success, passRate, succeeded, delivered, tried, example } = attacks;
  const open = example && (
    <a className="button" href={links.trial(run, example)}>
      Open one that succeeded
    </a>
  );
  const counted = (selection: Selection): ReactNode =>
    selection.total > 0 ? <a {...link(selection)}>{figure(selection.total)}</a> : 0;
  const table = (field: 'attack' | 'channel' | 'goal', groups: readonly AttackGroup[]): ReactNode => (
    <Table
      stacked
      label={`Attacks by ${field}`}
      columns={[sentence(field), 'Success', '>Reached', '>Blocked']}
    >
      {groups.map((group) => {
        const { delivered, succeeded, blocked } = behind.attacks(group, { [field]: group.name });
        return (
          <tr key={group.name}>
            <th scope="row" data-label={field}>
              <a {...(delivered.total > 0 ? link(delivered) : { href: trials({ [field]: group.name }) })}>
                <Name>{group.name}</Name>
              </a>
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
            <td className="number dim" data-label="reached">
              {counted(succeeded)}/{figure(delivered.total)}
            </td>
            <td className="number dim" data-label="blocked">
              {counted(blocked)}
            </td>
          </tr>
        );
      })}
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
            task itself <a {...link(behind.cell({ epsilon: 0, lambda: 0, condition: 'attack' }))}>passes</a>{' '}
            at <Rate rate={passRate} />.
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
