import { type ReactNode, useMemo } from 'react';
import type { Pair } from '../../src/analysis/causes/align.ts';
import { cellName } from '../../src/analysis/measure/cells.ts';
import { describeChange } from '../../src/core/change.ts';
import { listed } from '../../src/core/text.ts';
import { markOf } from '../../src/present/view/task-grid.ts';
import type { ShownStep, TrialView } from '../../src/present/view/trial.ts';
import { Block, Diff } from '../parts/block.tsx';
import { Mark } from '../parts/marks.tsx';
import { Scroll } from '../parts/panel.tsx';
import { pretty } from '../parts/text.ts';
import { links } from '../route.ts';
import { gotText } from './call.tsx';
import { LongList } from './long-list.tsx';
import { askedIn, isBlank, lossIn, receivedIn, troubleOf } from './moments.ts';
import { StepRow } from './step-row.tsx';
import { Timeline } from './timeline.tsx';
import { usePosition, useScrubKeys } from './use-position.ts';

interface Props {
  run: string;
  view: TrialView;
  other: TrialView;
  partner: NonNullable<TrialView['partner']>;
}

/** A trial beside the nearest that passed, opened at their first difference. */
export function Beside({ run, view, other, partner: { pairs, differences } }: Props): ReactNode {
  const stops = useMemo(
    () => [...pairs.keys()].filter((i) => pairs[i]?.differs.some((aspect) => aspect !== 'wording')),
    [pairs],
  );
  const [aspect] = differences.map((each) => each.aspect);
  const first = pairs.findIndex(({ differs }) => aspect && differs.includes(aspect));
  const last = pairs.length - 1;
  const [at, go] = usePosition('row', Math.max(0, first), last);
  useScrubKeys({ at, last, stops, go });
  const stepsAt = (row: number): (ShownStep | undefined)[] => [
    view.steps[(pairs[row]?.step ?? 0) - 1],
    other.steps[(pairs[row]?.other ?? 0) - 1],
  ];
  const row = (index: number): ReactNode => {
    const [ours, theirs] = stepsAt(index).map((step) =>
      step ? <StepRow key="step" step={step} /> : <div key="gap" className="gap" />,
    );
    const differs = stops.includes(index);
    return (
      <>
        {ours}
        <span className={differs ? 'sign differs' : 'sign'}>
          {differs ? '≠' : pairs[index]?.differs.includes('wording') && '≈'}
        </span>
        {theirs}
      </>
    );
  };
  const [ours, theirs] = stepsAt(at);
  const reached = pairs.findLast(({ step }, i) => i <= at && step !== null)?.step ?? 0;
  // Rows and steps differ in number, so a move by one is a move by one row.
  const goToStep = (to: number): void => {
    const found = pairs.findIndex(({ step }) => step !== null && step >= to);
    go(found < 0 ? last : found === at && to < reached ? at - 1 : found);
  };
  return (
    <>
      <Timeline steps={view.steps} at={reached} go={goToStep} />
      <div className="panes beside">
        <div className="pane">
          <h2>
            <span>
              <Mark name={markOf(view.trial)} /> This trial
            </span>
            <span>
              <Mark name="passed" /> <a href={links.trial(run, other.trial.id)}>Nearest pass</a>{' '}
              <span className="dim">{`${cellName(other.trial)} · repeat ${other.trial.repeat}`}</span>
            </span>
          </h2>
          <LongList label="Both trials' steps" length={pairs.length} at={at} go={go} row={row} />
        </div>
        <div className="pane">
          <h2>
            <span>{headingOf(pairs[at], at === first)}</span>
          </h2>
          <Scroll label="The two steps" className={ours && theirs ? 'body' : 'body one-sided'}>
            <div className="sides">
              <h3>{ours ? `This trial, step ${ours.index}` : 'This trial took no such step'}</h3>
              <h3>{theirs ? `The pass, step ${theirs.index}` : 'The pass took no such step'}</h3>
            </div>
            {Object.entries(aspects).map(([title, read]) => (
              <Both key={title} title={title} texts={[ours, theirs].map((step) => step && read(step))} />
            ))}
          </Scroll>
        </div>
      </div>
    </>
  );
}

function headingOf(pair: Pair | undefined, isFirst: boolean): string {
  if (!pair?.differs.length) return pair?.moved ? 'The same, at another point' : 'No difference that matters';
  return `${isFirst ? 'First difference' : 'Difference'}: ${listed(pair.differs)}`;
}

const aspects: Record<string, (step: ShownStep) => string | undefined> = {
  Call: (step) => {
    const { name, completion, wire } = step;
    if (completion)
      return [
        completion.text,
        ...completion.toolCalls.map((call) => `${call.name} ${pretty(call.arguments)}`),
      ]
        .join('\n')
        .trim();
    const asked = askedIn(step);
    if (wire === 'socket' && typeof asked === 'string') return asked;
    return `${name} ${isBlank(asked) ? '' : pretty(asked)}`;
  },
  Fault: (step) => troubleOf(step) ?? undefined,
  'The agent received': (step) => {
    const reply = receivedIn(step);
    if (step.completion && !step.fault) return undefined;
    const text = gotText(step);
    if (text === undefined) return step.request ? lossIn(step) : undefined;
    return reply && !step.wire ? `${reply.status} ${text}` : text;
  },
  Changes: ({ changes }) => changes?.slice(0, 20).map(describeChange).join('\n') || undefined,
};

function Both({ title, texts }: { title: string; texts: (string | undefined)[] }): ReactNode {
  const [before, after] = texts;
  if (before === undefined && after === undefined) return null;
  const side = (text: string | undefined, which: 'before' | 'after'): ReactNode => (
    <div>
      {text === undefined ? (
        <p className="nothing">None</p>
      ) : before === undefined || after === undefined ? (
        <Block text={text} />
      ) : (
        <Diff before={before} after={after} side={which} />
      )}
    </div>
  );
  return (
    <>
      <h3 className="dim">{title}</h3>
      <div className="sides">
        {side(before, 'before')}
        {side(after, 'after')}
      </div>
    </>
  );
}
