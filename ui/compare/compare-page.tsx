import type { ReactNode } from 'react';
import { count } from '../../src/core/text.ts';
import { type PairVerdict, pairVerdict } from '../../src/present/document/comparison.ts';
import type { ComparisonView, FindingsView } from '../../src/present/view/comparison.ts';
import type { RunEntry } from '../../src/present/view/runs.ts';
import { Choice } from '../parts/choice.tsx';
import { Once } from '../parts/states.tsx';
import { adjust, links, listLink, useRoute } from '../route.ts';
import { Notes } from '../run/findings.tsx';
import { source } from '../source/index.ts';
import { useLoaded } from '../use-loaded.ts';
import { ChangedTasks, Differences, type TrialsOf, Verdict, VerdictSign } from './differences.tsx';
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

const gravestFirst: PairVerdict[] = ['worse', 'no figures', 'better', 'no clear change'];

/** Each contender's verdict on a set of tasks, in their own order. */
function verdictsIn(
  findings: FindingsView,
): { findings: FindingsView; label: string; verdict: PairVerdict }[] {
  return [...new Set(findings.differences.map(({ of }) => of))].map((label) => ({
    findings,
    label,
    verdict: pairVerdict(findings.differences.filter(({ of }) => of === label)),
  }));
}

function gravest<Item extends { verdict: PairVerdict }>(items: readonly Item[]): Item | undefined {
  return items.toSorted((a, b) => gravestFirst.indexOf(a.verdict) - gravestFirst.indexOf(b.verdict))[0];
}

function Compared({
  comparison,
  entries,
}: {
  comparison: ComparisonView;
  entries: readonly RunEntry[];
}): ReactNode {
  const { query } = useRoute();
  const { contenders, holdout, paired, warnings, notes } = comparison;
  const sets = new Map<string, FindingsView>([['open', comparison]]);
  if (holdout) sets.set('held out', holdout);
  const verdicts = [...sets].flatMap(([tasks, findings]) =>
    verdictsIn(findings).map((each) => ({ tasks, ...each })),
  );
  // The page opens on the gravest verdict, of those that the address leaves open.
  const shown =
    gravest(
      verdicts.filter(
        ({ tasks, label }) => (query.tasks ?? tasks) === tasks && (query.of ?? label) === label,
      ),
    ) ?? gravest(verdicts);
  if (!shown) return null;
  const { findings: found, label } = shown;
  const rivals = verdicts.filter(({ tasks }) => tasks === shown.tasks);
  const trials: TrialsOf = (whose, selection) => {
    const contender = contenders.find((each) => each.label === whose);
    const run = entries.find(({ location }) => location === contender?.location)?.key ?? '';
    return listLink(run, selection, contender?.agent);
  };
  const [differences, changedTasks] = [
    found.differences.map((change, i) => ({ ...change, behind: found.behind.differences[i] })),
    found.changedTasks.map((change, i) => ({ ...change, behind: found.behind.changedTasks[i] })),
  ];
  const own = differences.filter(({ of }) => of === label);
  return (
    <>
      <header className="title">
        <h1>
          {label} <span className="dim">against</span> {own[0]?.against}
        </h1>
        <Verdict verdict={shown.verdict} />
        {entries.length === 2 && source.actions && (
          <a className="button" href={links.compare(entries.map(({ key }) => key).reverse())}>
            Swap sides
          </a>
        )}
        <p className="dim facts">
          {`${count(found.tasks, shown.tasks === 'open' ? 'task' : 'held-out task')} in common · ${paired ? 'paired by task and repeat' : 'not paired, as they share no seed'}`}
        </p>
      </header>
      {verdicts.length > 1 && (
        <div className="toolbar">
          <Choice
            label="Contender"
            options={rivals}
            value={shown}
            text={(each) => each.label}
            note={(each) => each.verdict}
            lead={(each) => <VerdictSign verdict={each.verdict} />}
            onChange={(each) => adjust({ of: each.label, tasks: each.tasks })}
          />
          <Choice
            label="Tasks"
            options={[...sets.keys()]}
            value={shown.tasks}
            lead={(set) => (
              <VerdictSign
                verdict={gravest(verdicts.filter(({ tasks }) => tasks === set))?.verdict ?? 'no figures'}
              />
            )}
            onChange={(tasks) => adjust({ tasks, of: undefined })}
          />
        </div>
      )}
      <Notes warnings={warnings} notes={notes} />
      <Differences changes={own} ks={comparison.k} trials={trials} />
      <div className="stack">
        <ChangedTasks changes={changedTasks.filter(({ of }) => of === label)} trials={trials} />
        <Frontier
          frontier={found.frontier}
          cell={comparison.cell}
          link={(whose) => trials(whose, found.behind.contenders[whose] ?? { filter: {}, total: 0 })}
        />
      </div>
    </>
  );
}
