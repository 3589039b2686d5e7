import type { ReactNode } from 'react';
import { notRun } from '../../src/analysis/measure/cells.ts';
import { quantities } from '../../src/analysis/measure/spread.ts';
import { count } from '../../src/core/text.ts';
import { hasRates } from '../../src/present/data/status.ts';
import { gridOf } from '../../src/present/document/grid.ts';
import { passedText } from '../../src/present/document/phrases.ts';
import type { Overview } from '../../src/present/view/overview.ts';
import type { RunEntry } from '../../src/present/view/runs.ts';
import { entriesBefore, suiteFor } from '../../src/present/view/runs.ts';
import { Selections } from '../../src/present/view/selections.ts';
import { Choice } from '../parts/choice.tsx';
import { StatusBadge, VerdictMark } from '../parts/marks.tsx';
import { ReadingTrials } from '../parts/reading.tsx';
import { Once } from '../parts/states.tsx';
import { LatestProbe } from '../probe/probe-tables.tsx';
import { adjust, links, listLink, useRoute } from '../route.ts';
import { source } from '../source/index.ts';
import { useLive } from '../use-loaded.ts';
import { Attacks } from './attacks.tsx';
import { Causes } from './causes.tsx';
import { Checks } from './checks.tsx';
import { Conditions } from './conditions.tsx';
import { Curves } from './curves.tsx';
import { Diagnostics } from './diagnostics.tsx';
import { Caveats, Rules, Worst } from './findings.tsx';
import { Judges } from './judges.tsx';
import { Calibration, Metrics } from './metrics.tsx';
import { BesideSuite } from './production.tsx';
import { Spread } from './spread.tsx';
import { Recovery, Rewording } from './stresses.tsx';
import type { Subject } from './subject.ts';
import { Summary } from './summary.tsx';
import { Surface } from './surface.tsx';
import { TaskGrid } from './task-grid.tsx';
import { Tiles } from './tiles.tsx';

interface Props {
  entry: RunEntry;
  entries: readonly RunEntry[];
}

export function RunPage({ entry, entries }: Props): ReactNode {
  const { key, name, omission } = entry;
  const loaded = useLive(entry, () => source.overview(key));
  const { running } = loaded;
  const { status, report } = loaded.value ?? {};
  const suite = suiteFor(entry, entries);
  const probe = probeFor(entry, entries);
  const [earlier] = entriesBefore(entry, entries);
  return (
    <main className="page">
      <header className="title">
        <h1>{name}</h1>
        {running ? <span className="badge live">Running</span> : status && <StatusBadge status={status} />}
        <div className="buttons aside">
          {report && report.agents.length > 1 && (
            <a className="button" href={links.compare([key])}>
              Compare agents
            </a>
          )}
          {earlier && (
            <a className="button" href={links.compare([earlier.key, key])}>
              Compare with the run before
            </a>
          )}
          <a className="button" href={links.trials(key)}>
            All trials
          </a>
        </div>
        {report && (
          <p className="dim facts">
            {[
              passedText(report.trials, running),
              entry.traces ? [] : count(report.run.tasks, 'task'),
              report.agents.length > 1 ? count(report.agents.length, 'agent') : [],
              entry.location,
            ]
              .flat()
              .join(' · ')}
          </p>
        )}
        {running && report && !entry.traces && (
          <progress
            aria-label="Trials that have ended"
            max={report.trials.planned}
            value={report.trials.planned - notRun(report.trials)}
          />
        )}
      </header>
      <Once loaded={loaded} doing={<ReadingTrials run={key} />}>
        {(overview) => (
          <>
            <div className="columns">
              <Rules run={key} probe={probe?.key} overview={overview} />
              <Worst run={key} report={overview.report} />
            </div>
            <Caveats run={key} overview={overview} running={running} />
            {suite && <BesideSuite entry={entry} suite={suite} />}
            {entry.traces && !suite && (
              <p className="notes">To see these traces beside your tasks, name a run of those too.</p>
            )}
            {hasRates(overview.report) && (
              <Agent entry={{ ...entry, running }} overview={overview} probe={probe} />
            )}
          </>
        )}
      </Once>
      <Diagnostics entries={entries.filter(({ parent }) => parent === key)} />
      {omission && <p className="notes">{omission}</p>}
    </main>
  );
}

/** The run's own probe, or else the latest that `seatrial probe` made of its spec. */
function probeFor({ key, name }: RunEntry, entries: readonly RunEntry[]): RunEntry | undefined {
  const probes = entries.filter((each) => each.name === name && each.purpose === 'probe');
  return probes.find(({ parent }) => parent === key) ?? probes.find(({ parent }) => parent === null);
}

function Agent({
  entry: { key: run, running },
  overview,
  probe,
}: {
  entry: RunEntry;
  overview: Overview;
  probe?: RunEntry;
}): ReactNode {
  const { report, plots: allPlots, conditions } = overview;
  const { query } = useRoute();
  const names = report.agents.map(({ name }) => name);
  const index = Math.max(0, names.indexOf(query.agent ?? report.worst?.agent ?? ''));
  const [agent, plots] = [report.agents[index], allPlots[index]];
  if (!agent || !plots) return null;
  const whose = names.length > 1 ? agent.name : undefined;
  const [grid, behind] = [gridOf(agent), new Selections(agent)];
  const subject: Subject = {
    ...{ run, running, agent, grid, plots, behind, ks: report.run.k },
    link: (selection) => listLink(run, selection, whose),
    trials: (filter) => links.trials(run, { agent: whose, ...filter }),
  };

  return (
    <>
      {names.length > 1 && (
        <div className="toolbar agent-bar">
          <b>Agent</b>
          <Choice
            label="Agent"
            options={names}
            value={agent.name}
            lead={(name) =>
              report.gate.verdict && <VerdictMark verdict={allPlots[names.indexOf(name)]?.verdict ?? null} />
            }
            note={
              report.gate.verdict ? (name) => allPlots[names.indexOf(name)]?.verdict ?? 'no rule' : undefined
            }
            onChange={(name) => adjust({ agent: name })}
          />
          <a {...subject.link(behind.all())}>{passedText(agent.trials, running)}</a>
        </div>
      )}
      <Tiles {...subject} />
      <Causes {...subject} causes={report.causes} />
      <Checks {...subject} />
      <div className="columns">
        {(grid.plain.length > 1 || (grid.cells.length > 1 && subject.ks.length > 1)) && (
          <Surface {...subject} />
        )}
        {subject.ks.length > 1 && <Curves {...subject} />}
      </div>
      {probe?.parent && <LatestProbe entry={probe} agent={agent.name} />}
      <TaskGrid {...subject} />
      {agent.recovery.length + agent.relations.length > 0 && (
        <div className="columns">
          {(agent.recovery.length > 0 || agent.cells.some(({ lambda }) => lambda > 0)) && (
            <Recovery {...subject} />
          )}
          {(agent.relations.length > 0 || agent.cells.some(({ epsilon }) => epsilon > 0)) && (
            <Rewording {...subject} />
          )}
        </div>
      )}
      {probe && !probe.parent && <LatestProbe entry={probe} agent={agent.name} />}
      <Conditions {...subject} />
      <Attacks {...subject} />
      <Judges {...subject} />
      <div className="columns">
        <Metrics {...subject} />
        {plots.calibration.length > 0 && <Calibration {...subject} />}
      </div>
      <div className="columns narrow">
        {quantities.map((quantity) => (
          <Spread key={quantity} quantity={quantity} {...subject} />
        ))}
      </div>
      <Summary plots={plots} conditions={conditions} />
    </>
  );
}
