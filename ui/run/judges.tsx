import type { ReactNode } from 'react';
import { cellName } from '../../src/analysis/measure/cells.ts';
import { count, figure } from '../../src/core/text.ts';
import type { JudgeReport } from '../../src/present/data/judge-report.ts';
import { checkTitle } from '../../src/present/view/rows.ts';
import { Badge } from '../parts/marks.tsx';
import { Panel, Table } from '../parts/panel.tsx';
import { Rate } from '../parts/rate.tsx';
import { visible } from '../parts/text.ts';
import type { Subject } from './subject.ts';

export function Judges({ agent: { judges, checks }, behind, link }: Subject): ReactNode {
  if (judges.length === 0) return null;
  const failures = (judge: JudgeReport): ReactNode => {
    const check = checks.find(({ name, role }) => name === judge.name && role === judge.role);
    const failed = check && behind.check(check).failed;
    return failed?.total ? <a {...link(failed)}>It failed {count(failed.total, 'trial')}</a> : null;
  };
  return (
    <Panel
      title="Judges"
      about="The share of trials that passed each judge's check: as judged, and with its measured error taken out. Other panels take its word."
    >
      <div className="columns apart">
        {judges.map((judge) => {
          const { name, role, rubric, calibrated, accuracy, cells } = judge;
          return (
            <div key={`${role} ${name} ${rubric}`} className="stack judge">
              <div>
                <p className="chips">
                  <b>{checkTitle(judge)}</b>
                  {!calibrated && <Badge mark="errored">Uncalibrated</Badge>}
                  {failures(judge)}
                </p>
                <p className="dim">“{visible(rubric)}”</p>
              </div>
              <Table label={`Judge ${name}`} columns={['Cell', '>Verdicts', '>As judged', '>Corrected']}>
                {cells.map((cell) => (
                  <tr key={cellName(cell)}>
                    <th scope="row">
                      <a {...link(behind.verdicts(judge, cell))}>{cellName(cell)}</a>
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
          );
        })}
      </div>
    </Panel>
  );
}
