import type { ReactNode } from 'react';
import { count } from '../../src/core/text.ts';
import type { ProbeReport } from '../../src/present/data/probe.ts';
import { resultsBySeverity } from '../../src/present/data/probe.ts';
import { probeStatus } from '../../src/present/document/probe.ts';
import type { RunEntry } from '../../src/present/view/runs.ts';
import { Choice } from '../parts/choice.tsx';
import { Badge, StatusBadge } from '../parts/marks.tsx';
import { useFirst } from '../parts/more.tsx';
import { Name } from '../parts/name.tsx';
import { Panel, Table } from '../parts/panel.tsx';
import { ReadingTrials } from '../parts/reading.tsx';
import { Empty, Once } from '../parts/states.tsx';
import { visible } from '../parts/text.ts';
import { adjust, links, listLink, useRoute } from '../route.ts';
import { Notes } from '../run/findings.tsx';
import { source } from '../source/index.ts';
import { useLive } from '../use-loaded.ts';
import { ProbeTables, ResultLink } from './probe-tables.tsx';

export function ProbePage({ entry }: { entry: RunEntry }): ReactNode {
  const { key, name } = entry;
  const loaded = useLive(entry, () => source.probe(key));
  const { value: report, running } = loaded;
  return (
    <main className="page">
      <header className="title">
        <h1>
          <span className="dim">Probe of</span> {name}
        </h1>
        {running ? <span className="badge live">Running</span> : report && <ProbeVerdict {...report} />}
        <a className="button" href={links.trials(key)}>
          All trials
        </a>
        {report && (
          <p className="dim facts">{`${count(report.findings.length, 'finding')} · ${count(report.trials, 'trial')} · ${entry.location}`}</p>
        )}
      </header>
      <Once loaded={loaded} doing={<ReadingTrials run={key} />}>
        {(found) => <Probed run={key} report={found} />}
      </Once>
    </main>
  );
}

/** For the list of runs. */
export function ProbeLine({ entry }: { entry: RunEntry }): ReactNode {
  const { value, error, running } = useLive(entry, () => source.probe(entry.key));
  return (
    <>
      {running ? <span className="badge live">Running</span> : value && <ProbeVerdict {...value} />}
      <small>
        {value ? `A probe, with ${count(value.findings.length, 'finding')}` : (error ?? 'Reading…')}
      </small>
    </>
  );
}

function ProbeVerdict(report: ProbeReport): ReactNode {
  const status = probeStatus(report);
  return status === 'findings' ? <Badge mark="errored">Findings</Badge> : <StatusBadge status={status} />;
}

function Probed({ run, report }: { run: string; report: ProbeReport }): ReactNode {
  const agents = [...new Set(report.tables.map(({ agent }) => agent))];
  const { query } = useRoute();
  const agent = agents.find((name) => name === query.agent) ?? report.findings[0]?.agent ?? agents[0] ?? '';
  const [findings, more] = useFirst(report.findings, 6, 'findings');
  const control = agents.length > 1 && (
    <Choice label="Agent" options={agents} value={agent} onChange={(name) => adjust({ agent: name })} />
  );
  return (
    <>
      <Panel title="Findings">
        {report.violations.map(({ name, trials }) => (
          <p key={name}>
            The rule "never {name}" was hit in{' '}
            <a {...listLink(run, { filter: { violation: name }, total: trials })}>{count(trials, 'trial')}</a>
            .
          </p>
        ))}
        {findings.length === 0 ? (
          <Empty>No fault was shown to make the agent fail.</Empty>
        ) : (
          <Table
            stacked
            label="Findings"
            columns={['Result', 'Fault', 'Agent and task', '>Failed with it', '>Without', 'Why']}
          >
            {findings.map(
              ({
                trial,
                severity,
                fault,
                name,
                step,
                after,
                contrast: { faulted, controls },
                ...finding
              }) => (
                <tr key={trial}>
                  <td>
                    <ResultLink
                      result={resultsBySeverity[severity]}
                      href={links.trial(run, trial, { step })}
                    />
                  </td>
                  <th scope="row" className="cut">
                    {fault}
                    <small>{`step ${step}, ${name}${after ? `, after ${after.kind}` : ''}`}</small>
                  </th>
                  <td className="cut line">
                    <Name>{`${finding.agent} · ${finding.task}`}</Name>
                  </td>
                  <td
                    className="number"
                    data-label="failed with it"
                  >{`${faulted.failed}/${faulted.graded}`}</td>
                  <td className="number" data-label="without">
                    {finding.like ? `as at step ${finding.like}` : `${controls.failed}/${controls.graded}`}
                  </td>
                  <td className="fill dim">{visible(finding.reason?.split('\n', 1).join('') ?? '')}</td>
                </tr>
              ),
            )}
          </Table>
        )}
        {more}
      </Panel>
      <Notes
        warnings={[...report.gaps.map(({ message }) => message), ...report.warnings]}
        notes={[...report.notes, ...report.notTried.map(({ message }) => `Not tried: ${message}`)]}
      />
      <Panel
        title="Each fault at each call"
        about="A dash is a fault that does not apply to the call."
        controls={control}
      >
        <ProbeTables run={run} report={report} agent={agent} />
      </Panel>
    </>
  );
}
