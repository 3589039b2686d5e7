import type { ReactNode } from 'react';
import { rateText } from '../../src/analysis/measure/interval.ts';
import type { Production } from '../../src/commands/production/production.ts';
import { count, some } from '../../src/core/text.ts';
import type { RunEntry } from '../../src/present/view/runs.ts';
import { Choice } from '../parts/choice.tsx';
import { Badge } from '../parts/marks.tsx';
import { useFirst } from '../parts/more.tsx';
import { Panel, Table } from '../parts/panel.tsx';
import { Plot, Series, shareAxis, thinned } from '../parts/plot.tsx';
import { rateWords } from '../parts/rate.tsx';
import { Empty, Once } from '../parts/states.tsx';
import { visible } from '../parts/text.ts';
import { adjust, links, useRoute } from '../route.ts';
import { dateText } from '../runs/dates.ts';
import { source } from '../source/index.ts';
import { useLoaded } from '../use-loaded.ts';

/** Traces beside the latest run of the test suite. */
export function BesideSuite({ entry, suite }: { entry: RunEntry; suite: RunEntry }): ReactNode {
  const { query } = useRoute();
  const loaded = useLoaded(
    JSON.stringify([entry.key, suite.key, query.suite]),
    async () => {
      const agents = (await source.headline(suite.key)).agents.map(({ name }) => name);
      const agent = agents.find((name) => name === query.suite) ?? agents[0] ?? '';
      return { agents, agent, found: await source.production(entry.key, suite.key, agent) };
    },
    entry.stamp,
  );
  return (
    <Once loaded={loaded} doing="Reading the test suite">
      {({ agents, agent, found }) => (
        <div className="columns">
          <Panel
            title="Pass rate over time"
            about={`The dashed line is the test suite's: ${suite.name}, ${dateText(suite)}. ${found.suite.sharedChecks?.length === 0 ? 'The two have no check in common.' : ''}`}
            controls={
              agents.length > 1 && (
                <Choice
                  label="The suite's agent"
                  options={agents}
                  value={agent}
                  onChange={(name) => adjust({ suite: name })}
                />
              )
            }
          >
            <OverTime {...found} run={entry.key} />
          </Panel>
          <Uncovered {...found} run={entry.key} />
        </div>
      )}
    </Once>
  );
}

function OverTime({
  run,
  periods,
  alarm,
  suite: { heldTo },
}: Omit<Production, 'run'> & { run: string }): ReactNode {
  if (!alarm || !heldTo)
    return <Empty>One of the two has no graded trial, so there is no rate to watch.</Empty>;
  const minute = (ms: number): string => new Date(ms).toISOString().slice(5, 16).replace('T', ' ');
  const points = periods.flatMap(({ start, end, passRate }) => {
    const [x, href] = [
      Date.parse(start),
      links.trials(run, { started: `${start}..${end}`, outcome: 'graded' }),
    ];
    return passRate
      ? { ...passRate, x, y: passRate.value, label: `From ${minute(x)}: ${rateWords(passRate)}`, href }
      : [];
  });
  const ticks = points.map(({ x }) => x);
  const [from = 0, to = 0] = [ticks[0], ticks.at(-1)];
  const { drop } = alarm;
  return (
    <>
      {drop ? (
        <p>
          <Badge mark="failed">Alarm</Badge> The rate fell below the suite's {rateText(heldTo.value)}, which
          showed at <a href={links.trial(run, drop.example)}>graded trace {drop.afterTraces}</a>.
        </p>
      ) : (
        <p>
          No alarm: no drop below {rateText(heldTo.low)}, the least that the suite's rate is likely to be.
        </p>
      )}
      <Plot
        x={{ title: 'UTC', from, to, ticks: thinned(ticks, 4), text: minute }}
        y={shareAxis('Pass rate, with its 95% interval')}
      >
        {(x, y) => (
          <>
            <line className="guide" x1={38} x2="96%" y1={y(heldTo.value)} y2={y(heldTo.value)} />
            <Series index={0} points={points} x={x} y={y} />
          </>
        )}
      </Plot>
    </>
  );
}

function Uncovered({ run, staleness }: Omit<Production, 'run'> & { run: string }): ReactNode {
  const { tools, sequences, inputs, tasks, traces, uncovered } = staleness;
  const [gaps, more] = useFirst(
    [
      ...(tools ?? []).map((gap) => ({ ...gap, kind: 'Tool', text: gap.name })),
      ...(sequences ?? []).map((gap) => ({ ...gap, kind: 'Calls', text: gap.calls.join(' → ') })),
      ...(inputs ?? []).map((gap) => ({ ...gap, kind: 'Input', text: gap.input })),
    ],
    8,
  );
  const about =
    tools || inputs
      ? `${uncovered} of the latest ${count(traces, 'trace')}.`
      : 'It cannot be told, since one side does not record enough.';
  return (
    <Panel title="What no task covers" about={about}>
      {gaps.length > 0 && (
        <Table label="What no task covers" columns={['Kind', 'Example', '>Traces', '>Failed']}>
          {gaps.map(({ kind, text, example, traces: seen, failed }) => (
            <tr key={kind + text}>
              <td className="dim">{kind}</td>
              <td className="fill">
                <a href={links.trial(run, example)}>{visible(text)}</a>
              </td>
              <td className="number">{seen}</td>
              <td className="number">{failed}</td>
            </tr>
          ))}
        </Table>
      )}
      {more}
      {tasks.length > 0 && (
        <p className="dim">Production no longer resembles {some(tasks.map(({ id }) => id))}.</p>
      )}
    </Panel>
  );
}
