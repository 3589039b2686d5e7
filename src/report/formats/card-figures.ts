import { count, figure } from '../../core/text.ts';
import { cellName } from '../../measure/cells.ts';
import { boundsText, type Interval, rateText } from '../../measure/interval.ts';
import type { AgentReport, CellReport } from '../agent-report.ts';
import { conditionItems } from '../conditions.ts';
import type { Report } from '../report.ts';
import { type Markup, markup } from './markup.ts';
import {
  graded,
  passHatMeaning,
  plainPen,
  someK,
  stressMeaning,
  summaryOf,
  whyNoEstimate,
} from './wording.ts';

const MOST_K = 3;
const ABSENT = 'the stress never arrived';

/** Rows that the card shows in another way, or that mean little without their cell and n. */
const leftOut = ['Volume', 'pass@k', 'Usage'];

/** The four figures that a reader sees first, each with where and on how much it was measured. */
export function headlines({ run }: Report, agent: AgentReport): Markup {
  const { cells, volume, volumeInterval, violations, harmed } = agent;
  const onGrid = cells
    .filter(({ condition }) => condition === 'plain')
    .sort((a, b) => a.lambda - b.lambda || a.epsilon - b.epsilon);
  const [least, most] = [run.k[0] ?? 1, run.k.at(-1) ?? 1];
  const inCell = (cell: CellReport | undefined, k: number): Markup => {
    if (!cell) return markup``;
    const where = `pass^${k} at ${cellName(cell)} · n ${figure(graded(cell))}`;
    const title = `${k === 1 ? 'One try passes' : `All ${k} tries pass`}, ${cell.epsilon + cell.lambda > 0 ? 'stressed' : 'clean'}`;
    return rateTile(title, cell.passHat[k], cell.stress.absent.length > 0 ? `${where} · ${ABSENT}` : where);
  };
  const n = `n ${figure(harmed.graded)}`;
  const rules = Object.keys(violations).length;
  const mean = volume !== null && volumeInterval ? { value: volume, ...volumeInterval } : null;
  const hits = markup`<b class="${harmed.trials > 0 ? 'red' : ''}">${figure(harmed.trials)}</b> <span class="dim">of ${count(harmed.graded, 'trial')}</span>`;
  return markup`<div class="tiles">${[
    inCell(onGrid[0], least),
    onGrid.length > 1 || most > least ? inCell(onGrid.at(-1), most) : '',
    onGrid.length > 1
      ? rateTile(
          'Volume',
          mean,
          `mean pass^k, ${count(onGrid.length, 'cell')} · n ${figure(onGrid.reduce((total, cell) => total + graded(cell), 0))}`,
        )
      : '',
    tile(
      'Broke a never rule',
      rules > 0 ? hits : markup`<b>–</b>`,
      rules > 0 ? `${count(rules, 'rule')}, every cell · ${n}` : 'no such rule was set',
    ),
  ]}</div>`;
}

function rateTile(title: string, rate: Interval | null | undefined, where: string): Markup {
  return tile(title, rate ? rateMarkup(rate) : markup`<b>–</b> <span class="dim">no figure</span>`, where);
}

function tile(title: string, value: Markup, where: string): Markup {
  return markup`<section><h3>${title}</h3><p class="value">${value}</p><p class="dim">${where}</p></section>`;
}

function rateMarkup(rate: Interval): Markup {
  return markup`<b>${rateText(rate.value)}</b> <span class="dim">${boundsText(rate)}</span>`;
}

export function grid({ run }: Report, { cells }: AgentReport): Markup {
  const ks = someK(run.k, MOST_K);
  const row = (cell: CellReport): Markup => {
    const absent = cell.stress.absent.length > 0;
    const figures = ks.map((k) => {
      const rate = cell.passHat[k];
      return rate
        ? markup`<td><div class="rate">${bar(rate)}<span>${rateMarkup(rate)}</span></div></td>`
        : markup`<td class="dim">${whyNoEstimate(cell)}</td>`;
    });
    const own = conditionItems(cell).join(' · ');
    const more =
      own &&
      markup`<tr><td></td><td class="dim" style="white-space:normal" colspan="${ks.length + 2}">${own}</td></tr>\n`;
    return markup`<tr class="${absent ? 'absent' : ''}"><th scope="row">${cellName(cell)}${absent ? markup`<small class="yellow">${ABSENT}</small>` : ''}</th><td class="count">${figure(graded(cell))}</td><td class="count">${figure(cell.faults.delivered)}</td>${figures}</tr>\n${more}`;
  };
  return markup`<section><h2>Reliability under stress</h2>
<p class="dim key">${passHatMeaning} ${stressMeaning}</p>
<div class="scroll"><table><thead><tr><th>Cell</th><th class="count">n</th><th class="count">Faults</th>${ks.map((k) => markup`<th>pass^${k}</th>`)}</tr></thead>
<tbody>${cells.map(row)}</tbody></table></div></section>`;
}

/** The interval as a band on a scale from 0 to 1, with a dot at the estimate. */
function bar({ value, low, high }: Interval): Markup {
  const percent = (share: number): string => `${(share * 100).toFixed(1)}%`;
  return markup`<span class="bar" aria-hidden="true"><i style="left:${percent(low)};width:${percent(high - low)}"></i><u style="left:${percent(value)}"></u></span>`;
}

// The terminal's rows spell out every control character in a user's text, so these can only be our own.
const [OPEN, CLOSE] = ['\u0001', '\u0002'];
const inks = ['dim', 'red', 'green', 'yellow'];
const inked = Object.fromEntries(
  inks.map((ink, i) => [ink, (text: unknown): string => `${OPEN}${i}${text}${CLOSE}`]),
);

export function summary(report: Report, agent: AgentReport): Markup {
  const rows = summaryOf(report, agent, { ...plainPen, ...inked, full: false })
    .filter(({ label }) => !leftOut.includes(label))
    .map(
      ({ label, lines }) =>
        markup`<div><dt>${label}</dt><dd>${lines.map((line) => markup`<span class="item">${spans(line)}</span> `)}</dd></div>`,
    );
  const key =
    'Consistency is from the clean cell. Robustness is the pass rate at the highest level of one stress, as a share of the clean rate.';
  return markup`<section><h2>In detail</h2><p class="dim key">${key}</p><dl class="summary">${rows}</dl></section>`;
}

function spans(line: string): Markup[] {
  return line.split(OPEN).map((piece, i) => {
    const start = i === 0 ? '' : markup`<span class="${inks[Number(piece[0])] ?? ''}">`;
    const parts = piece.slice(i === 0 ? 0 : 1).split(CLOSE);
    return markup`${start}${parts.map((part, n) => (n === 0 ? part : markup`</span>${part}`))}`;
  });
}
