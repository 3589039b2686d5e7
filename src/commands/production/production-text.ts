import { boundsText, type Interval, rateText } from '../../analysis/measure/interval.ts';
import { capped, count, escapeControls, figure, some } from '../../core/text.ts';
import type { LeftOut } from '../../ingest/collect/collected-run.ts';
import { showCommand } from '../../present/data/commands.ts';
import {
  hanging,
  oneLine,
  type Pen,
  page,
  penFor,
  type Style,
  table,
} from '../../present/terminal/layout.ts';
import type { Collected } from './collect.ts';
import type { Counts, Production } from './production.ts';
import type { Gap } from './staleness.ts';

const SHOWN = 5;

export function renderProduction(result: Production, style: Style): string {
  const pen = penFor(style);
  return page([
    [...verdict(result, pen), ...notChecked(result.unchecked, result.traces, pen)],
    rates(result, pen),
    periods(result, pen),
    ...gaps(result, pen),
    result.notes.flatMap((note) => hanging('Note: ', escapeControls(note), pen)),
  ]);
}

export function renderCollected({ run, traces, spans, unchecked }: Collected, style: Style): string {
  const left = spans.notSampled > 0 ? `, of which ${figure(spans.notSampled)} were not sampled` : '';
  return page([
    [
      `Received ${count(spans.received, 'span')}${left}.`,
      `${escapeControls(run.location)} now holds ${tallied(traces)}.`,
      ...notChecked(unchecked, traces, penFor(style)),
    ],
  ]);
}

function notChecked(unchecked: readonly LeftOut[], counts: Omit<Counts, 'passRate'>, pen: Pen): string[] {
  const all = count(counts.passed + counts.failed + counts.errored + counts.unscored, 'trace');
  const lines = unchecked.map(
    ({ name, reason, traces }) => `"${name}" was left out of ${figure(traces)} of ${all}: ${reason}.`,
  );
  return capped(lines, SHOWN, (more) => `… and ${figure(more)} more: see --format json`).flatMap((line) =>
    hanging(`${pen.bold(pen.yellow('NOT CHECKED'))}  `, escapeControls(line), pen),
  );
}

function verdict({ alarm, doubt, violations, run, traces, suite }: Production, pen: Pen): string[] {
  const hits = Object.entries(violations).flatMap(([name, hit]) =>
    hanging(
      `${pen.bold(pen.red('VIOLATION'))}  `,
      `${count(hit, 'trace')} hit the never rule "${escapeControls(name)}".`,
      pen,
    ),
  );
  if (!alarm || !suite.heldTo) {
    const why = traces.passRate
      ? 'The suite has no graded trial without stress.'
      : 'No trace is graded. "seatrial collect --from FILE" puts a spec\'s checks to saved traces.';
    return [...hits, ...hanging(`${pen.bold(pen.yellow('NO RATE'))}  `, why, pen)];
  }
  if (doubt)
    return [...hits, ...hanging(`${pen.bold(pen.yellow('INCONCLUSIVE'))}  `, escapeControls(doubt), pen)];
  const { drop } = alarm;
  if (!drop) {
    const graded = count(traces.passed + traces.failed, 'graded trace');
    const floor = `${rateText(suite.heldTo.low)}, the least that the suite's rate is likely to be`;
    const text =
      (traces.passRate?.value ?? 1) < suite.heldTo.low
        ? `The rate so far is below ${floor}, but with ${graded} that may be chance.`
        : `No drop below ${floor}, shows in ${graded}.`;
    return [...hits, ...hanging(`${pen.bold('NO ALARM')}  `, text, pen)];
  }
  const when = drop.beganAt ? ` at about ${minute(drop.beganAt)} UTC` : '';
  const text = `The pass rate fell below the suite's ${rateText(suite.heldTo.value)}${when}. From then on it is ${rate(drop.since.passRate)}, in ${count(drop.since.passed + drop.since.failed, 'trace')}.`;
  return [
    ...hanging(`${pen.bold(pen.red('ALARM'))}  `, text, pen),
    `       ${escapeControls(showCommand(run.location, drop.example))}`,
    ...hits,
  ];
}

function rates({ traces, suite }: Production, pen: Pen): string[] {
  const differs = suite.heldTo?.value !== suite.passRate?.value;
  return table([
    [pen.bold('Production'), rate(traces.passRate), tallied(traces)],
    [pen.bold('Test suite'), rate(suite.passRate), escapeControls(suite.location)],
    ...(differs ? [['', rate(suite.heldTo), 'by the checks that production has too']] : []),
  ]);
}

function periods({ periods, traces }: Production, pen: Pen): string[] {
  if (periods.length < 2 || !traces.passRate) return [];
  const rows = periods.map(({ start, passRate, passed, failed, errored, unscored }) => [
    minute(start),
    rate(passRate),
    ...[passed, failed, errored + unscored].map(figure),
    '█'.repeat(Math.floor((passRate?.value ?? 0) * 20)),
  ]);
  return table([
    ['From (UTC)', 'pass rate', 'passed', 'failed', 'ungraded', ''].map((title) => title && pen.dim(title)),
    ...rows,
  ]);
}

function gaps({ staleness, run }: Production, pen: Pen): string[][] {
  const { traces, uncovered, tools, sequences, inputs, tasks } = staleness;
  const list = (title: string, lines: string[]): string[] =>
    lines.length > 0
      ? [
          pen.bold(title),
          ...capped(lines, SHOWN, (more) => `… and ${figure(more)} more: see --format json`).map(
            (line) => `  ${line}`,
          ),
        ]
      : [];
  const section = <Item extends Gap>(
    title: string,
    items: Item[] | null,
    name: (item: Item) => string,
  ): string[] =>
    items === null
      ? [pen.dim(`${title}: unknown, since one side does not record them.`)]
      : list(
          title,
          table(
            items.map((item) => [
              oneLine(name(item), pen.width - 45),
              count(item.traces, 'trace'),
              item.failed > 0 ? `${figure(item.failed)} failed` : '',
              pen.dim(escapeControls(item.example.slice(0, 12))),
            ]),
          ),
        );
  const example = [inputs, tools, sequences].flatMap((items) => items?.[0]?.example ?? [])[0];
  const stale = tasks.map(({ id, unlikeInput, unusedTools }) => [
    oneLine(id, 30),
    oneLine(
      [unlikeInput ? 'no such input' : [], unusedTools.length > 0 ? `no call to ${some(unusedTools)}` : []]
        .flat()
        .join('; '),
      pen.width - 36,
    ),
  ]);
  const known = tools !== null || inputs !== null;
  return [
    known
      ? [
          `Of the latest ${count(traces, 'trace')}, ${figure(uncovered)} ${uncovered === 1 ? 'does' : 'do'} something that no task covers.`,
        ]
      : [],
    section('Tools that no task calls', tools, ({ name }) => name),
    section('Call sequences that no task makes', sequences, ({ calls }) =>
      calls.length > 1 ? calls.join(' → ') : `${calls[0]} as the first call`,
    ),
    section('Kinds of input that no task has', inputs, ({ input }) => `"${input.trim()}"`),
    list('Tasks that production no longer resembles', table(stale)),
    example
      ? [
          `To make a task of one: ${escapeControls(showCommand(run.location, example).replace(' show ', ' promote '))}`,
        ]
      : [],
  ];
}

function tallied({ passed, failed, errored, unscored }: Omit<Counts, 'passRate'>): string {
  const parts = Object.entries({ passed, failed, errored, unscored }).flatMap(([name, amount]) =>
    amount > 0 ? `${figure(amount)} ${name}` : [],
  );
  return `${count(passed + failed + errored + unscored, 'trace')}${parts.length > 0 ? `: ${parts.join(', ')}` : ''}`;
}

function rate(interval: Interval | null): string {
  return interval ? `${rateText(interval.value)} (${boundsText(interval)})` : 'none';
}

function minute(time: string): string {
  return escapeControls(time.slice(0, 16).replace('T', ' '));
}
