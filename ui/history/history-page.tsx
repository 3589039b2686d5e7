import type { ReactNode } from 'react';
import type { History } from '../../src/present/data/history.ts';
import { historyFacts } from '../../src/present/document/history.ts';
import { isInHistory, type RunEntry } from '../../src/present/view/runs.ts';
import type { MarkName } from '../../src/present/view/task-grid.ts';
import { Choice } from '../parts/choice.tsx';
import { Badge } from '../parts/marks.tsx';
import { Once } from '../parts/states.tsx';
import { sentence } from '../parts/text.ts';
import { adjust, useRoute } from '../route.ts';
import { Notes } from '../run/findings.tsx';
import { source } from '../source/index.ts';
import { useLoaded } from '../use-loaded.ts';
import { Figures } from './figures.tsx';
import { Findings } from './findings.tsx';
import { Runs } from './runs.tsx';
import { Tasks } from './tasks.tsx';
import { type Timeline, timelineOf } from './timeline.ts';

const marks: Record<History['verdict'], MarkName> = {
  worse: 'failed',
  'no clear decline': 'unrun',
  'too few runs': 'errored',
};

const EVERY_BRANCH = 'all branches';

export function HistoryPage({ entries }: { entries: readonly RunEntry[] }): ReactNode {
  const { name, branch } = useRoute().query;
  const sweeps = entries.filter(isInHistory);
  const version = sweeps.map(({ stamp }) => stamp).join();
  const loaded = useLoaded(JSON.stringify([name, branch]), () => source.history({ name, branch }), version);
  const shown = name ?? loaded.value?.name ?? '';
  const names = [...new Set(sweeps.map((entry) => entry.name))];
  const branches = [
    ...new Set(sweeps.flatMap((entry) => (entry.name === shown && entry.commit?.branch) || [])),
  ];
  const choices = source.actions && (
    <>
      <Choice
        label="Spec"
        options={names}
        value={shown}
        onChange={(each) => adjust({ name: each, branch: undefined })}
      />
      {branches.length > 1 && (
        <Choice
          label="Branch"
          options={[EVERY_BRANCH, ...branches]}
          value={branch ?? EVERY_BRANCH}
          onChange={(each) => adjust({ name: shown, branch: each === EVERY_BRANCH ? undefined : each })}
        />
      )}
    </>
  );
  return (
    <main className="page history">
      <Once loaded={loaded} doing="Reading the runs">
        {(history) => <Shown timeline={timelineOf(history, entries)} choices={choices} />}
      </Once>
    </main>
  );
}

function Shown({ timeline, choices }: { timeline: Timeline; choices: ReactNode }): ReactNode {
  const { query } = useRoute();
  const { history } = timeline;
  const agents = [...new Set(history.figures.map((each) => each.agent))];
  const agent = agents.find((each) => each === query.agent) ?? agents[0] ?? '';
  return (
    <>
      <header className="title">
        <h1>
          <span className="dim">History of</span> {history.name}
        </h1>
        <Badge mark={marks[history.verdict]}>{sentence(history.verdict)}</Badge>
        <p className="dim facts">{historyFacts(history).join(' · ')}</p>
      </header>
      <Findings timeline={timeline} />
      <Notes warnings={history.warnings} notes={history.notes} />
      <div className="toolbar">
        {choices}
        <Choice label="Agent" options={agents} value={agent} onChange={(each) => adjust({ agent: each })} />
      </div>
      <Figures timeline={timeline} agent={agent} />
      <Tasks timeline={timeline} agent={agent} />
      <Runs timeline={timeline} />
    </>
  );
}
