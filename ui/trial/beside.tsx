import { type ReactNode, useMemo } from 'react';
import { cellName } from '../../src/analysis/measure/cells.ts';
import { describeChange } from '../../src/core/change.ts';
import { asText } from '../../src/core/json.ts';
import { listed } from '../../src/core/text.ts';
import type { PairedRow } from '../../src/present/view/partner.ts';
import { checkTitle } from '../../src/present/view/rows.ts';
import type { ShownStep } from '../../src/present/view/shown-step.ts';
import { markOf } from '../../src/present/view/task-grid.ts';
import type { Partner, TrialView } from '../../src/present/view/trial.ts';
import { Block, Diff } from '../parts/block.tsx';
import { Mark } from '../parts/marks.tsx';
import { Scroll } from '../parts/panel.tsx';
import { pretty } from '../parts/text.ts';
import { gotText } from './call.tsx';
import { LongList } from './long-list.tsx';
import { askedIn, isBlank, lossIn, receivedIn, troubleOf } from './moments.ts';
import { MomentRow } from './step-row.tsx';
import { Timeline } from './timeline.tsx';
import { usePosition, useScrubKeys } from './use-position.ts';

type Side = Pick<TrialView, 'trial' | 'steps'>;

interface Props {
  view: TrialView;
  other: Side;
  partner: Partner;
  /** The pass's own page, if the viewer has its run. */
  href: string | undefined;
}

/** A trial beside the nearest that passed, opened at their first difference. */
export function Beside({ view, other, partner: { rows, first, source, elsewhere }, href }: Props): ReactNode {
  const stops = useMemo(
    () => [...rows.keys()].filter((i) => rows[i]?.differs.some((aspect) => aspect !== 'wording')),
    [rows],
  );
  const last = rows.length - 1;
  const [at, go] = usePosition('row', first, last);
  useScrubKeys({ at, last, stops, go });
  const row = (index: number): ReactNode => {
    const { ours = null, theirs = null, differs = [] } = rows[index] ?? {};
    const side = (whose: Side, place: number | null): ReactNode =>
      place === null ? <div className="gap" /> : <MomentRow {...whose} at={place} />;
    return (
      <>
        {side(view, ours)}
        <span className={stops.includes(index) ? 'sign differs' : 'sign'}>
          {stops.includes(index) ? '≠' : differs.includes('wording') && '≈'}
        </span>
        {side(other, theirs)}
      </>
    );
  };
  const { ours = null, theirs = null } = rows[at] ?? {};
  const reached = rows.findLast((each, i) => i <= at && each.ours !== null)?.ours ?? 0;
  // Rows and steps differ in number, so a move by one is a move by one row.
  const goToStep = (to: number): void => {
    const found = rows.findIndex((each) => each.ours !== null && each.ours >= to);
    go(found < 0 ? last : found === at && to < reached ? at - 1 : found);
  };
  const whence = [
    source === 'another agent' ? `agent ${other.trial.agent}` : source === 'this run' ? [] : `from ${source}`,
    cellName(other.trial),
    `repeat ${other.trial.repeat}`,
  ];
  return (
    <>
      {view.steps.length > 0 && <Timeline steps={view.steps} at={reached} go={goToStep} />}
      <div className="panes beside">
        <div className="pane">
          <h2>
            <span>
              <Mark name={markOf(view.trial)} /> This trial
            </span>
            <span>
              <Mark name="passed" /> {href ? <a href={href}>Nearest pass</a> : 'Nearest pass'}{' '}
              <small title={elsewhere?.location}>{whence.flat().join(' · ')}</small>
            </span>
          </h2>
          <LongList label="Both trials' steps" length={rows.length} at={at} go={go} row={row} />
        </div>
        <div className="pane">
          <h2>
            <span>{headingOf(rows[at], at === first)}</span>
          </h2>
          <Scroll
            label="The two steps"
            className={ours === null || theirs === null ? 'body one-sided' : 'body'}
            showing={at}
          >
            <div className="sides">
              <h3>{placeText('This trial', view, ours)}</h3>
              <h3>{placeText('The pass', other, theirs)}</h3>
            </div>
            <Texts sides={[textsAt(view, ours), textsAt(other, theirs)]} />
          </Scroll>
        </div>
      </div>
    </>
  );
}

function placeText(whose: string, { steps }: Side, at: number | null): string {
  if (at === null) return `${whose} has no such step`;
  return `${whose}, ${at === 0 ? 'input' : at > steps.length ? 'outcome' : `step ${at}`}`;
}

const aspectWords: Partial<Record<PairedRow['differs'][number], string>> = {
  input: "the user's request",
  message: 'a message from the user',
};

function headingOf(row: PairedRow | undefined, isFirst: boolean): string {
  if (!row?.differs.length) return row?.moved ? 'The same, at another point' : 'No difference that matters';
  return `${isFirst ? 'First difference' : 'Difference'}: ${listed(row.differs.map((aspect) => aspectWords[aspect] ?? aspect))}`;
}

/** What a trial has at one place, by title. */
function textsAt({ trial, steps }: Side, at: number | null): Map<string, string | undefined> {
  if (at === null) return new Map();
  const step = steps[at - 1];
  if (at === 0 || step?.kind === 'user')
    return new Map([['The user said', step ? asText(step.arguments) : trial.input]]);
  if (step?.kind === 'reply') return new Map([['The agent said', asText(step.arguments)]]);
  if (step) return new Map(Object.entries(aspects).map(([title, read]) => [title, read(step)]));
  return new Map([
    ['Answer', trial.answer?.trim() || undefined],
    ['Score', trial.score?.toString()],
    ...trial.checks.map(
      (check) => [`Check: ${checkTitle(check)}`, `${check.outcome}\n${check.found}`.trim()] as const,
    ),
  ]);
}

function Texts({ sides }: { sides: Map<string, string | undefined>[] }): ReactNode {
  return [...new Set(sides.flatMap((texts) => [...texts.keys()]))].map((title) => (
    <Both key={title} title={title} texts={sides.map((texts) => texts.get(title))} />
  ));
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
