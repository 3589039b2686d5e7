import type { ReactNode } from 'react';
import { count } from '../../src/core/text.ts';
import type { Comparison } from '../../src/present/data/comparison.ts';
import type { RowFilter } from '../../src/present/view/rows.ts';
import type { RunEntry } from '../../src/present/view/runs.ts';
import { Choice } from '../parts/choice.tsx';
import { Once } from '../parts/states.tsx';
import { adjust, links, useRoute } from '../route.ts';
import { Notes } from '../run/findings.tsx';
import { source } from '../source/index.ts';
import { useLoaded } from '../use-loaded.ts';
import { ChangedTasks, Differences, Verdict } from './differences.tsx';
import { Frontier } from './frontier.tsx';

export function ComparePage({ entries }: { entries: readonly RunEntry[] }): ReactNode {
  const keys = entries.map(({ key }) => key);
  const loaded = useLoaded(keys.join(), () => source.compare(keys), entries.map(({ stamp }) => stamp).join());
  return (
    <main className="page">
      <Once loaded={loaded} doing="Comparing">
        {(comparison) => <Compared comparison={comparison} entries={entries} />}
      </Once>
    </main>
  );
}

function Compared({
  comparison,
  entries,
}: {
  comparison: Comparison;
  entries: readonly RunEntry[];
}): ReactNode {
  const { query } = useRoute();
  const { contenders, holdout, paired, warnings, notes } = comparison;
  const found = query.tasks === 'held out' && holdout ? holdout : comparison;
  const labels = [...new Set(found.differences.map(({ of }) => of))];
  const label = labels.find((each) => each === query.of) ?? labels[0] ?? '';
  const differences = found.differences.filter(({ of }) => of === label);
  const against = differences[0]?.against ?? '';
  const trials = (whose: string, filter?: RowFilter): string => {
    const contender = contenders.find((each) => each.label === whose);
    const run = entries.find(({ location }) => location === contender?.location)?.key ?? '';
    return links.trials(run, { agent: contender?.agent, ...filter });
  };
  return (
    <>
      <header className="title">
        <h1>
          {label} <span className="dim">against</span> {against}
        </h1>
        <Verdict changes={differences} />
        <p className="dim facts">
          {`${count(found.tasks, 'task')} in common · ${paired ? 'paired by task and repeat' : 'not paired, as they share no seed'}`}
        </p>
      </header>
      {(labels.length > 1 || holdout) && (
        <div className="toolbar">
          {labels.length > 1 && (
            <Choice label="Contender" options={labels} value={label} onChange={(of) => adjust({ of })} />
          )}
          {holdout && (
            <Choice
              label="Tasks"
              options={['open', 'held out']}
              value={query.tasks ?? 'open'}
              onChange={(tasks) => adjust({ tasks })}
            />
          )}
        </div>
      )}
      <Notes warnings={warnings} notes={notes} />
      <Differences changes={differences} ks={comparison.k} trials={trials} />
      <div className={found.frontier ? 'columns' : 'stack'}>
        <ChangedTasks changes={found.changedTasks.filter(({ of }) => of === label)} trials={trials} />
        <Frontier frontier={found.frontier} cell={comparison.cell} trials={trials} />
      </div>
    </>
  );
}
