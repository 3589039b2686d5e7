import type { ReactNode } from 'react';
import { flawWords } from '../../src/core/flaws.ts';
import { figure, listed } from '../../src/core/text.ts';
import { dropText } from '../../src/present/document/phrases.ts';
import { Panel, Table } from '../parts/panel.tsx';
import { Range, Rate } from '../parts/rate.tsx';
import { Empty } from '../parts/states.tsx';
import type { Subject } from './subject.ts';

export function Recovery({ agent, behind, link }: Subject): ReactNode {
  return (
    <Panel
      title="Recovery by fault"
      about="The pass rate of the trials that met each kind. It pools cells, so it has no interval."
    >
      {agent.recovery.length === 0 ? (
        <Empty>No graded trial met a fault.</Empty>
      ) : (
        <Table label="Recovery by fault" columns={['Fault', 'Pass rate', '>Passed']}>
          {agent.recovery.map(({ kind, value, passed, graded }) => (
            <tr key={kind}>
              <th scope="row">
                <a {...link(behind.fault({ kind, graded }))}>{kind}</a>
              </th>
              <td className="wide">
                <span className="measured">
                  <Range rate={{ value }} />
                  <Rate rate={{ value }} />
                </span>
              </td>
              <td className="number dim">{`${figure(passed)}/${figure(graded)}`}</td>
            </tr>
          ))}
        </Table>
      )}
      {agent.flaws.length > 0 && (
        <p className="dim">
          {`Of the model's own replies, ${listed(agent.flaws.map(({ flaw, replies }) => `${figure(replies)} ${flawWords[flaw]}`))}.`}
        </p>
      )}
    </Panel>
  );
}

export function Rewording({ agent, plots, link }: Subject): ReactNode {
  const compared = agent.relations.flatMap(({ relation, drop }) => {
    const trials = plots.grounds.relations[relation];
    return drop === null || !trials ? [] : { relation, drop, trials };
  });
  const [hurt, harmless] = [
    compared.filter(({ drop }) => drop > 0),
    compared.filter(({ drop }) => drop <= 0),
  ];
  return (
    <Panel
      title="Drop by rewording"
      about="The pass rate with each relation at λ 0, against that of the same tasks as written."
    >
      {compared.length === 0 && <Empty>No reworded trial could be held against a clean one.</Empty>}
      {hurt.length > 0 && (
        <Table label="Drop by rewording" columns={['Relation', 'Change', '>Trials']}>
          {hurt.map(({ relation, drop, trials }) => (
            <tr key={relation}>
              <th scope="row">
                <a {...link(trials)}>{relation}</a>
              </th>
              <td className="wide">
                <span className="measured">
                  <Range rate={{ value: -drop }} reach={1} />
                  <b>{dropText(drop)}</b>
                </span>
              </td>
              <td className="number dim">{figure(trials.total)}</td>
            </tr>
          ))}
        </Table>
      )}
      {harmless.length > 0 && (
        <p className="chips">
          <span className="dim">No drop from</span>
          {harmless.map(({ relation, trials }) => (
            <a key={relation} className="chip" {...link(trials)}>
              {relation}
            </a>
          ))}
        </p>
      )}
    </Panel>
  );
}
