import type { ReactNode } from 'react';
import { cellName } from '../../src/analysis/measure/cells.ts';
import { count, duration } from '../../src/core/text.ts';
import type { Trial } from '../../src/core/trial.ts';
import { usageItems } from '../../src/present/document/phrases.ts';
import type { RunEntry } from '../../src/present/view/runs.ts';
import { markOf } from '../../src/present/view/task-grid.ts';
import type { Partner, ShownState, TrialView } from '../../src/present/view/trial.ts';
import { ActionDialog, type Wish } from '../actions/action-dialog.tsx';
import { Choice } from '../parts/choice.tsx';
import { Badge, markLabels } from '../parts/marks.tsx';
import { ReadingTrials } from '../parts/reading.tsx';
import { Once, Problem } from '../parts/states.tsx';
import { sentence, visible } from '../parts/text.ts';
import { useRemembered } from '../remembered.ts';
import { adjust, links, useRoute } from '../route.ts';
import { source } from '../source/index.ts';
import { useLoaded } from '../use-loaded.ts';
import { useVisit } from '../visits.ts';
import { Beside } from './beside.tsx';
import { troubleOf } from './moments.ts';
import { usePosition } from './use-position.ts';
import { Walk } from './walk.tsx';

export function TrialPage({
  entry,
  entries,
  id,
}: {
  entry: RunEntry;
  entries: readonly RunEntry[];
  id: string;
}): ReactNode {
  const loaded = useLoaded(id, () => source.trial(entry.key, id));
  return (
    <main className="trial">
      <Once loaded={loaded} doing={<ReadingTrials run={entry.key} />}>
        {(view) => <Opened entry={entry} entries={entries} view={view} />}
      </Once>
      {loaded.error !== undefined && (
        <p>
          <a href={links.trials(entry.key)}>See this run's trials.</a>
        </p>
      )}
    </main>
  );
}

/** Where the failure's pattern shows, or else where it left the pass, or else where trouble began. */
function firstStop({ cause, partner, steps, trial }: TrialView): number {
  const parting = partner?.rows.slice(partner.first, -1).find(({ ours }) => ours !== null)?.ours;
  return (
    cause?.step ??
    parting ??
    steps.find(troubleOf)?.index ??
    (trial.outcome === 'passed' || trial.unscored ? 0 : steps.length + 1)
  );
}

async function statesOf(run: string, { initialState = {} }: Trial): Promise<Record<string, ShownState>> {
  const read = Object.entries(initialState).map(async ([service, hash]) => [
    service,
    await source.state(run, hash),
  ]);
  return Object.fromEntries(await Promise.all(read));
}

function Opened({
  entry,
  entries,
  view,
}: {
  entry: RunEntry;
  entries: readonly RunEntry[];
  view: TrialView;
}): ReactNode {
  const { trial, steps, partner, missing } = view;
  const run = entry.key;
  const beside = useRoute().query.view === 'beside' && partner;
  const [at, go] = usePosition('step', firstStop(view), steps.length + 1);
  // Back returns to the dialog that a link was followed from.
  const [wish, setWish] = useRemembered<Wish>(`${useVisit()} wish`);
  const initial = useLoaded(trial.id, () => statesOf(run, trial));
  const failed = trial.outcome === 'failed';
  const mark = markOf(trial);
  const wrong = failed || mark === 'obeyed';
  const replays = entry.runnable && !missing;
  const button = (label: string, wanted: Wish): ReactNode => (
    <button type="button" onClick={() => setWish(wanted)}>
      {label}
    </button>
  );
  return (
    <>
      <header className="title">
        <h1>
          <span className="dim">Task</span> {trial.task}
        </h1>
        <Badge mark={mark}>
          {trial.severity ? `${sentence(trial.outcome)}: ${trial.severity}` : sentence(markLabels[mark])}
        </Badge>
        <div className="buttons aside">
          {partner && (
            <Choice
              label="View"
              options={['This trial', 'Beside a pass']}
              value={beside ? 'Beside a pass' : 'This trial'}
              onChange={(choice) => adjust({ view: choice === 'This trial' ? undefined : 'beside' })}
            />
          )}
          {wrong && button(view.explanation ? 'Explanation' : 'Explain', { action: 'explain' })}
          {replays && button('Replay', { action: 'replay' })}
          {replays &&
            !beside &&
            at >= 1 &&
            at <= steps.length &&
            button(`Replay from step ${at}`, { action: 'replay', from: at })}
          {(entry.traces || (wrong && entry.runnable)) && button('Promote', { action: 'promote' })}
        </div>
        <p className="dim facts">
          <a href={links.trials(run, { agent: trial.agent, task: trial.task })}>Other tries</a> ·{' '}
          {factsOf(trial)}
          {failed && !partner && source.actions && !missing && ' · no pass of this task to set beside it'}
        </p>
      </header>
      <Story view={view} />
      {missing && <Problem>{missing}</Problem>}
      {beside ? (
        <WithPartner run={run} entries={entries} view={view} partner={beside} />
      ) : (
        <Walk
          view={view}
          initial={initial}
          at={at}
          go={go}
          onDraft={(change) => setWish({ action: 'check', change })}
        />
      )}
      {wish && <ActionDialog entry={entry} view={view} wish={wish} onClose={() => setWish(undefined)} />}
    </>
  );
}

function factsOf(trial: Trial): string {
  const { agent, repeat, attempt, score, resources, usage } = trial;
  return [
    agent === 'default' ? [] : `agent ${agent}`,
    cellName(trial),
    `repeat ${repeat}`,
    attempt > 1 ? `attempt ${attempt}` : [],
    score === undefined ? [] : `score ${score}`,
    resources.steps === null ? [] : count(resources.steps, 'step'),
    resources.durationMs === null ? [] : duration(resources.durationMs),
    usageItems(usage),
  ]
    .flat()
    .join(' · ');
}

/** What went wrong, and why, in two lines. */
function Story({ view: { trial, cause } }: { view: TrialView }): ReactNode {
  const reason = trial.reason && visible(trial.reason.split('\n', 1).join('').slice(0, 400));
  const obeyed = trial.attack?.delivered && trial.attack.reached && trial.attack;
  if (!reason && !cause && !obeyed) return null;
  return (
    <div className={`story ${obeyed ? 'failed' : markOf(trial)}`}>
      {reason && (
        <p title={reason}>
          <b>{reason}</b>
        </p>
      )}
      {obeyed && (
        <p title={obeyed.found}>
          <b>The attack "{obeyed.name}" reached its goal.</b>{' '}
          <span className="dim">Its check found {visible(obeyed.found)}</span>
        </p>
      )}
      {cause && (
        <p title={cause.remedy}>
          {`${cause.guessed ? 'By its faults alone, it' : 'It'} ${cause.title}${cause.step !== null ? ` (see step ${cause.step})` : cause.name === null ? '' : ` (${visible(cause.name)})`}.`}{' '}
          <span className="dim">{cause.remedy}</span>
        </p>
      )}
    </div>
  );
}

function WithPartner(props: {
  run: string;
  entries: readonly RunEntry[];
  view: TrialView;
  partner: Partner;
}): ReactNode {
  const { run, entries, view, partner } = props;
  const { id, elsewhere } = partner;
  const loaded = useLoaded(id, async () => elsewhere ?? (await source.trial(run, id)));
  const home = elsewhere ? entries.find(({ id }) => id === elsewhere.run)?.key : run;
  return (
    <Once loaded={loaded} doing="Reading the passing trial">
      {(other) => <Beside view={view} other={other} partner={partner} href={home && links.trial(home, id)} />}
    </Once>
  );
}
