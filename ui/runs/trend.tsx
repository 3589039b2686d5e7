import type { ReactNode } from 'react';
import { cellName } from '../../src/analysis/measure/cells.ts';
import type { Headline, RunEntry } from '../../src/present/view/runs.ts';
import { Choice } from '../parts/choice.tsx';
import { Panel } from '../parts/panel.tsx';
import { Plot, type Point, Series, SeriesLegend, shareAxis } from '../parts/plot.tsx';
import { type Figure, figureOf, rateWords } from '../parts/rate.tsx';
import { adjust, links, useRoute } from '../route.ts';
import { dateText } from './dates.ts';
import type { Headlines } from './use-headlines.ts';

type Agent = Headline['agents'][number];

interface Measure {
  title: string;
  read: (agent: Agent) => Figure | null | undefined;
  /** What it was measured on. A run that differs in this from the latest is left out, as its figure means something else. */
  ground: (agent: Agent, headline: Headline) => string;
}

const atEnd = (index: number, title: string): Measure => ({
  title,
  read: ({ ends: { [index]: cell } }) => (cell?.stress.absent.length === 0 ? cell.passHat[1] : null),
  ground: ({ ends: { [index]: cell } }) => (cell ? `at ${cellName(cell)}` : ''),
});

const measures: Measure[] = [
  atEnd(0, 'pass^1, clean'),
  atEnd(1, 'pass^1, hardest'),
  {
    title: 'Volume',
    read: (agent) => figureOf(agent.volume, agent.volumeInterval),
    ground: (_, { grid }) => grid,
  },
];

/** In pixels, between one agent's marks and the next's. */
const DODGE = 7;

export function Trend({
  entries,
  headlines,
}: {
  entries: readonly RunEntry[];
  headlines: Headlines;
}): ReactNode {
  const { query } = useRoute();
  const known = entries.flatMap((entry) => {
    const headline = headlines[entry.key]?.value;
    return headline && entry.createdAt !== null && !entry.running ? { entry, headline } : [];
  });
  const names = [...new Set(known.map(({ entry }) => entry.name))].filter(
    (name) => known.filter(({ entry }) => entry.name === name).length > 1,
  );
  const name = names.find((each) => each === query.name) ?? names[0];
  const runs = known.filter(({ entry }) => entry.name === name).reverse();
  const latest = runs.at(-1)?.headline;
  if (name === undefined || !latest?.agents[0]) return null;
  const agents = [...new Set(runs.flatMap(({ headline }) => headline.agents.map((agent) => agent.name)))];
  const ticks = runs.map((_, i) => i + 1);
  const plot = ({ title, read, ground }: Measure): ReactNode => {
    const wanted = latest.agents[0] && ground(latest.agents[0], latest);
    const points = (agentName: string): Point[] =>
      runs.flatMap(({ entry, headline }, i) => {
        const agent = headline.agents.find((each) => each.name === agentName);
        const rate = agent && ground(agent, headline) === wanted && read(agent);
        if (!rate) return [];
        const label = `Run ${i + 1}, ${dateText(entry)}: ${agentName} ${rateWords(rate)}`;
        return { ...rate, x: i + 1, y: rate.value, label, href: links.run(entry.key, { agent: agentName }) };
      });
    return (
      wanted && (
        <Plot
          key={title}
          height={190}
          x={{ title: 'run, oldest first', from: 1, to: runs.length, ticks }}
          y={shareAxis(wanted.startsWith('at ') ? `${title}, ${wanted}` : title)}
        >
          {(x, y) =>
            agents.map((agent, i) => (
              <Series
                key={agent}
                index={i}
                points={points(agent)}
                x={(at) => x(at) + DODGE * (i - (agents.length - 1) / 2)}
                y={y}
              />
            ))
          }
        </Plot>
      )
    );
  };
  const control = names.length > 1 && (
    <Choice label="Spec" options={names} value={name} onChange={(each) => adjust({ name: each })} />
  );
  return (
    <Panel
      title={`Trend of ${name}`}
      about="Each figure with its 95% interval. A run is left out where its cell or grid is not the latest one's."
      controls={control}
    >
      {agents.length > 1 && <SeriesLegend names={agents} />}
      <div className="columns narrow">{measures.map(plot)}</div>
    </Panel>
  );
}
