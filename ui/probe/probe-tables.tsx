import type { ReactNode } from 'react';
import type { ProbeReport, ProbeResult, ProbeTable } from '../../src/present/data/probe.ts';
import { resultLooks } from '../../src/present/document/probe.ts';
import type { RunEntry } from '../../src/present/view/runs.ts';
import type { MarkName } from '../../src/present/view/task-grid.ts';
import { Mark } from '../parts/marks.tsx';
import { useFirst } from '../parts/more.tsx';
import { Panel, Table } from '../parts/panel.tsx';
import { Empty, Once } from '../parts/states.tsx';
import { links } from '../route.ts';
import { dateText } from '../runs/dates.ts';
import { source } from '../source/index.ts';
import { useLoaded } from '../use-loaded.ts';

const marks: Record<string, MarkName> = { green: 'passed', red: 'failed', yellow: 'errored' };

export function ResultLink({ result, href }: { result: ProbeResult; href: string | undefined }): ReactNode {
  const [word, colour] = resultLooks[result];
  const mark = result === 'violated' ? 'catastrophic' : (marks[colour] ?? 'unrun');
  return (
    <a className={`badge ${mark}${result === 'survived' ? ' quiet' : ''}`} href={href}>
      <Mark name={mark} quiet />
      {word}
    </a>
  );
}

/** One agent's tables, those with a finding first. */
export function ProbeTables({
  run,
  report,
  agent,
}: {
  run: string;
  report: ProbeReport;
  agent: string;
}): ReactNode {
  const hurt = new Set(report.findings.flatMap((finding) => (finding.agent === agent ? finding.task : [])));
  const own = report.tables.filter((table) => table.agent === agent && table.rows.length > 0);
  const [tables, more] = useFirst(
    own.sort((a, b) => Number(hurt.has(b.task)) - Number(hurt.has(a.task))),
    4,
    'probe tables',
  );
  if (tables.length === 0) return <Empty>No task of this agent was probed.</Empty>;
  return (
    <>
      <div className={tables.every((table) => faultsIn(table).length < 4) ? 'columns narrow apart' : 'stack'}>
        {tables.map((table) => (
          <Grid key={table.task} run={run} table={table} />
        ))}
      </div>
      {more}
    </>
  );
}

function faultsIn({ rows }: ProbeTable): string[] {
  return [...new Set(rows.flatMap(({ cells }) => cells.map(({ fault }) => fault)))];
}

function Grid({ run, table }: { run: string; table: ProbeTable }): ReactNode {
  const faults = faultsIn(table);
  return (
    <div className="probed">
      <h3>Task {table.task}</h3>
      <Table label={`Probe of ${table.task}`} columns={['Call', ...faults]}>
        {table.rows.map(({ step, name, after, cells }) => (
          <tr key={JSON.stringify([step, after])}>
            <th scope="row" className="cut">
              <span className="dim">{step}</span> {name}
              {after && <small>{`after ${after.kind} at ${after.step}`}</small>}
            </th>
            {faults.map((wanted) => {
              const cell = cells.find(({ fault }) => fault === wanted);
              return (
                <td key={wanted} className="dim">
                  {cell ? (
                    <ResultLink
                      result={cell.result}
                      href={cell.trial ? links.trial(run, cell.trial, { step }) : undefined}
                    />
                  ) : (
                    '–'
                  )}
                </td>
              );
            })}
          </tr>
        ))}
      </Table>
    </div>
  );
}

/** On the page of a sweep: the latest probe of the same spec, which is a run of its own. */
export function LatestProbe({ entry, agent }: { entry: RunEntry; agent: string }): ReactNode {
  const loaded = useLoaded(entry.key, () => source.probe(entry.key), entry.stamp);
  const open = (
    <a className="button" href={links.run(entry.key, { agent })}>
      Open the probe
    </a>
  );
  return (
    <Panel
      title={entry.parent ? 'Probe' : 'Latest probe'}
      about={
        entry.parent
          ? 'Each fault at each call of a passing trial. Findings count toward no rate, but a never hit fails the gate.'
          : `A run of its own, from ${dateText(entry)}. The agent may have changed between the two.`
      }
      controls={open}
    >
      <Once loaded={loaded} doing="Reading the probe">
        {(report) => <ProbeTables run={entry.key} report={report} agent={agent} />}
      </Once>
    </Panel>
  );
}
