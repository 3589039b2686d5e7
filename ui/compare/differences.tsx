import type { ReactNode } from 'react';
import { cellName } from '../../src/analysis/measure/cells.ts';
import { signed } from '../../src/analysis/measure/compare/difference.ts';
import { type Bounds, type Interval, rateText } from '../../src/analysis/measure/interval.ts';
import type { Findings } from '../../src/present/data/comparison.ts';
import type { PairVerdict } from '../../src/present/document/comparison.ts';
import type { Sides } from '../../src/present/view/comparison.ts';
import type { Selection } from '../../src/present/view/selections.ts';
import { Choice } from '../parts/choice.tsx';
import { Badge, Mark } from '../parts/marks.tsx';
import { useFirst } from '../parts/more.tsx';
import { Name } from '../parts/name.tsx';
import { Panel, Table } from '../parts/panel.tsx';
import { Range } from '../parts/rate.tsx';
import { Empty } from '../parts/states.tsx';
import { sentence } from '../parts/text.ts';
import { adjust, type ListLink, useRoute } from '../route.ts';

export type TrialsOf = (contender: string, selection: Selection) => ListLink;

type Behind = { behind: Sides | undefined };
type Change = Findings['differences'][number] & Behind;

const MOST_AT_ONCE = 10;

const wholes: Record<string, string> = { meanPass: 'pass^1, mean of all cells', volume: 'Volume' };

export function Differences({
  changes,
  ks,
  trials,
}: {
  changes: Change[];
  ks: number[];
  trials: TrialsOf;
}): ReactNode {
  const { query } = useRoute();
  const k = ks.find((each) => `${each}` === query.k) ?? ks[0] ?? 1;
  const atK = changes.filter(({ metric }) => metric === `pass^${k}`);
  const [spanning, inCells] = [true, false].map((wanted) =>
    changes.filter(({ condition }) => (condition === null) === wanted),
  );
  // With one cell, there is room for every k at once.
  const byK = atK.length > 1 || ks.length > MOST_AT_ONCE;
  const shown = byK ? [...(spanning ?? []), ...atK] : (inCells ?? []);
  const control = byK && (
    <Choice
      label="Tries"
      options={ks}
      value={k}
      text={(each) => `k ${each}`}
      onChange={(each) => adjust({ k: each })}
    />
  );
  return (
    <Panel
      title="Differences"
      about="A change is clear when its 95% interval leaves out 0. Among many rows, up to one in twenty may be clear by chance."
      controls={control}
    >
      <Table label="Differences" columns={['Figure', '>Before', '>After', 'Difference', 'Reading']}>
        {shown.map((change) => {
          const { metric, epsilon, lambda, condition, value, low, high } = change;
          const cell =
            condition && epsilon !== null && lambda !== null
              ? cellName({ epsilon, lambda, condition })
              : undefined;
          const title = cell ? `${metric} at ${cell}` : (wholes[metric] ?? metric);
          const moved = value === null || low === null || high === null ? null : { value, low, high };
          return <Line key={title} {...change} title={title} moved={moved} trials={trials} />;
        })}
      </Table>
    </Panel>
  );
}

export function ChangedTasks({
  changes,
  trials,
}: {
  changes: (Findings['changedTasks'][number] & Behind)[];
  trials: TrialsOf;
}): ReactNode {
  const [shown, more] = useFirst(changes, 10, 'changed tasks');
  const fell = changes.filter(({ value }) => value < 0).length;
  const tally = changes.length > 0 ? ` ${fell} fell and ${changes.length - fell} rose.` : '';
  return (
    <Panel title="Tasks that changed" about={`Each task's pass rate, as a mean over the cells.${tally}`}>
      {changes.length === 0 ? (
        <Empty>No task's pass rate moved.</Empty>
      ) : (
        <Table label="Tasks that changed" columns={['Task', '>Before', '>After', 'Difference', 'Reading']}>
          {shown.map((change) => (
            <Line key={change.task} {...change} title={change.task} moved={change} trials={trials} />
          ))}
        </Table>
      )}
      {more}
    </Panel>
  );
}

interface LineProps extends Pick<Change, 'of' | 'against' | 'before' | 'after' | 'behind'> {
  title: string;
  moved: Interval | null;
  trials: TrialsOf;
}

function Line({ title, of, against, before, after, moved, behind, trials }: LineProps): ReactNode {
  const side = (rate: number | null, whose: string, selection?: Selection): ReactNode => (
    <td className="number">
      {rate === null ? '–' : <a {...(selection && trials(whose, selection))}>{rateText(rate)}</a>}
    </td>
  );
  return (
    <tr className="difference">
      <th scope="row">
        <Name>{title}</Name>
      </th>
      {side(before, against, behind?.before)}
      {side(after, of, behind?.after)}
      <td className="wide">
        {moved ? <Moved change={moved} /> : <span className="dim">too few trials</span>}
      </td>
      <td>{moved && (readingOf(moved) ?? <span className="dim">Not clear</span>)}</td>
    </tr>
  );
}

function readingOf({ low, high }: Bounds): ReactNode {
  if (low > 0) return <Badge mark="passed">Better</Badge>;
  return high < 0 ? <Badge mark="failed">Worse</Badge> : null;
}

const verdictMarks = {
  better: 'passed',
  worse: 'failed',
  'no clear change': 'unrun',
  'no figures': 'errored',
} as const;

export function VerdictSign({ verdict }: { verdict: PairVerdict }): ReactNode {
  return <Mark name={verdictMarks[verdict]} label={verdict} />;
}

export function Verdict({ verdict }: { verdict: PairVerdict }): ReactNode {
  return <Badge mark={verdictMarks[verdict]}>{sentence(verdict)}</Badge>;
}

function Moved({ change }: { change: Interval }): ReactNode {
  return (
    <span className="measured">
      <Range rate={change} reach={1} />
      <span className="rate">
        <b>{signed(change.value)}</b> <small>{`${signed(change.low)} to ${signed(change.high)}`}</small>
      </span>
    </span>
  );
}
