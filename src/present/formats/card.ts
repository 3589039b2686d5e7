import { sum } from '../../analysis/measure/arithmetic.ts';
import type { Interval } from '../../analysis/measure/interval.ts';
import { boundsText, rateText } from '../../analysis/measure/interval.ts';
import { clipped, count, figure } from '../../core/text.ts';
import type { AgentReport } from '../data/agent-report.ts';
import type { Report, ReportedRun } from '../data/report.ts';
import { reportOfAgent } from '../data/report.ts';
import { setupOf } from '../data/setup.ts';
import type { Status } from '../data/status.ts';
import { statusOf } from '../data/status.ts';
import type { Grid, GridCell } from '../document/grid.ts';
import { passHatMeaning, passHatTitle, someK, stressAbsentText, stressMeaning } from '../document/grid.ts';
import type { Block, Inline, Section } from '../document/model.ts';
import {
  bold,
  dim,
  dotted,
  heading,
  listOf,
  paragraph,
  plainText,
  spans,
  unbroken,
} from '../document/model.ts';
import { harmedNote } from '../document/phrases.ts';
import type { RunDocument } from '../document/run.ts';
import { openQuestions, runDocument } from '../document/run.ts';
import type { SummaryRow } from '../document/summary/rows.ts';
import type { Markup } from './markup.ts';
import { markup } from './markup.ts';

// Draws a run's document as the reliability card: one page of HTML for one agent. `markup` escapes every string.

const stamps: Record<Status, string> = {
  pass: 'Gate passed',
  fail: 'Gate failed',
  inconclusive: 'Inconclusive',
  broken: 'Run broke',
  unscored: 'Unscored',
  'no gate': 'No gate',
};

const marks = { pass: '✓', fail: '✗', inconclusive: '?', warning: '!', unjudged: '–' };

/** Rows of the summary that the card shows in another way, or that mean little without their cell and n. */
const leftOut = ['Volume', 'pass@k', 'Usage'];

const MOST_K = 3;
const MOST_RULES = 6;
const LONGEST_NAME = 120;
const LONGEST_TEXT = 300;

/** A card may be passed on alone, so it repeats all that its figures depend on. */
export function card(whole: ReportedRun, agent: AgentReport): Markup {
  const report = reportOfAgent(whole, agent);
  const document = runDocument(report, { full: false, allCauses: true });
  const {
    status,
    ks,
    agents: [rates],
  } = document;
  const wholeStatus = statusOf(whole.report);
  const setup = setupOf(whole.run.header, agent.name).map(
    ({ label, value }) => markup`<div><dt>${label}</dt><dd>${clipped(value, LONGEST_NAME)}</dd></div>`,
  );
  const worst = report.worst
    ? [...document.worst, paragraph(dim(`Trial ${report.worst.trial}.`))]
    : [heading('Worst failure'), paragraph(dim('No trial failed.'))];
  const caveats = [...document.shortfalls, ...document.caveats.map(({ text }) => text)];
  return markup`<article>
<header>
<div><p class="kicker">Reliability card</p>
<h1>${clipped(document.name, LONGEST_NAME)}${agent.name === 'default' ? '' : markup` <span>/ ${clipped(agent.name, LONGEST_NAME)}</span>`}</h1></div>
<p class="stamp ${status.replace(' ', '-')}">${stamps[status]}${wholeStatus === status ? '' : markup`<small>All agents: ${stamps[wholeStatus].toLowerCase()}</small>`}</p>
</header>
<dl class="conditions">${setup}</dl>
${rates ? tiles(rates.grid, ks, agent) : ''}
<div class="pair">${rules(document, report)}${section(worst)}</div>
<div class="fine">${section(document.causes)}</div>
${rates ? [grid(rates.grid, someK(ks, MOST_K)), summary(rates.summary)] : ''}
<div class="pair fine">${titledList('Not measured', rates ? openQuestions(agent) : [])}${titledList('Read with care', caveats)}</div>
<footer>Ranges are 95% intervals for these tasks under these conditions, and say nothing of other work. Those of consistency, robustness, predictability, reliability and safety are approximate. n counts graded trials.</footer>
</article>
`;
}

/** Each string is cut to `longest`, so that no one text can fill the page. */
function inline(text: Inline, longest = LONGEST_TEXT): Markup {
  const draw = (part: Inline): Markup => inline(part, longest);
  if (typeof text === 'string') return markup`${clipped(text, longest)}`;
  switch (text.kind) {
    case 'spans':
      return markup`${text.parts.map(draw)}`;
    case 'styled':
      return text.tone === 'bold'
        ? markup`<b>${draw(text.text)}</b>`
        : markup`<span class="${text.tone}">${draw(text.text)}</span>`;
    case 'name':
      return inline(plainText(text), LONGEST_NAME);
    case 'estimate':
      return draw(spans`${text.value} ${dim(text.interval)}`);
    case 'term':
      return draw(spans`${bold(text.term)}: ${text.meaning}`);
    case 'group':
      return draw(unbroken(text));
  }
}

function section(blocks: Section): Markup {
  return blocks.length > 0 ? markup`<section>${blocks.map(block)}</section>` : markup``;
}

function block(part: Block): Markup {
  switch (part.kind) {
    case 'heading':
      return markup`<h2>${inline(part.title)}</h2>${part.note ? block(paragraph(part.note)) : ''}`;
    case 'paragraph':
      return markup`<p>${inline(part.text)}</p>`;
    case 'list':
      return markup`<ul>${part.items.map(({ text, detail }) => markup`<li>${inline(detail ? spans`${text}. ${detail}` : text, 2 * LONGEST_TEXT)}</li>`)}</ul>`;
    case 'quote':
      return markup`<blockquote>${inline(part.text)}</blockquote>`;
    case 'command':
      // Whoever reads a card may not have the run's folder.
      return markup``;
    case 'table':
      return markup`<table><tr>${part.head.map((text) => markup`<th>${inline(text)}</th>`)}</tr>${part.rows.map((row) => markup`<tr>${row.map((text) => markup`<td>${inline(text)}</td>`)}</tr>`)}</table>`;
  }
}

function titledList(title: string, texts: readonly Inline[]): Markup {
  return section(texts.length > 0 ? [heading(title), listOf(texts.map((text) => ({ text })))] : []);
}

function rules({ rules: all }: RunDocument, { gate }: Report): Markup {
  const lines = all
    .slice(0, MOST_RULES)
    .map(
      ({ mark = 'unjudged', text }) =>
        markup`<li><span class="mark ${mark}">${marks[mark]}</span><p>${inline(text)}</p></li>`,
    );
  const rest = [
    all.length === 0 ? 'No rule was set, so nothing was judged.' : [],
    all.length > MOST_RULES
      ? `And ${count(all.length - MOST_RULES, 'more rule')}, none with a worse result.`
      : [],
    gate.baseline ? `The baseline is run ${gate.baseline.id}.` : [],
  ].flat();
  return markup`<section><h2>Gate</h2><ul class="rules">${lines}</ul><p class="dim">${rest.join(' ')}</p></section>`;
}

/** The four figures that a reader sees first, each with where and on how many trials it was measured. */
function tiles({ plain, ends }: Grid, ks: readonly number[], agent: AgentReport): Markup {
  const { volume, volumeInterval, violations, harmed } = agent;
  const [least = 1, most = 1] = [ks[0], ks.at(-1)];
  const inCell = (cell: GridCell | undefined, k: number): Markup | string => {
    if (!cell) return '';
    const where = `pass^${k} at ${cell.name} · n ${figure(cell.graded)}`;
    const note = cell.stressAbsent ? `${where} · ${stressAbsentText}` : where;
    return tile(passHatTitle(cell, k), rateMarkup(cell.passHat[k]), note);
  };
  const mean = volume !== null && volumeInterval ? { value: volume, ...volumeInterval } : null;
  const onGrid = `mean pass^k, ${count(plain.length, 'cell')} · n ${figure(sum(plain.map(({ graded }) => graded)))}`;
  const never = Object.keys(violations).length;
  const hits = markup`<b class="${harmed.trials > 0 ? 'red' : ''}">${figure(harmed.trials)}</b> <span class="dim">of ${count(harmed.graded, 'trial')}</span>`;
  return markup`<div class="tiles">${[
    inCell(ends[0], least),
    plain.length > 1 || most > least ? inCell(ends.at(-1), most) : '',
    plain.length > 1 ? tile('Volume', rateMarkup(mean), onGrid) : '',
    tile(
      'Broke a never rule',
      never > 0 ? hits : markup`<b>–</b>`,
      never > 0 ? `${harmedNote(never, harmed)} · n ${figure(harmed.graded)}` : 'no such rule was set',
    ),
  ]}</div>`;
}

function tile(title: string, value: Markup, where: string): Markup {
  return markup`<section><h3>${title}</h3><p class="value">${value}</p><p class="dim">${where}</p></section>`;
}

function rateMarkup(rate: Interval | null | undefined): Markup {
  return inline(
    spans`${bold(rate ? rateText(rate.value) : '–')} ${dim(rate ? boundsText(rate) : 'no figure')}`,
  );
}

function grid({ cells }: Grid, ks: readonly number[]): Markup {
  const row = ({ name, stressAbsent, graded, faults, passHat, noEstimate, findings }: GridCell): Markup => {
    const estimates = ks.map((k) =>
      passHat[k]
        ? markup`<td><div class="rate">${bar(passHat[k])}<span>${rateMarkup(passHat[k])}</span></div></td>`
        : markup`<td class="dim">${noEstimate}</td>`,
    );
    const more = markup`<tr><td></td><td class="dim" style="white-space:normal" colspan="${ks.length + 2}">${inline(dotted(findings))}</td></tr>\n`;
    return markup`<tr class="${stressAbsent ? 'absent' : ''}"><th scope="row">${name}${stressAbsent ? markup`<small class="yellow">${stressAbsentText}</small>` : ''}</th><td class="count">${figure(graded)}</td><td class="count">${figure(faults)}</td>${estimates}</tr>\n${findings.length > 0 ? more : ''}`;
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

function summary(rows: readonly SummaryRow[]): Markup {
  const drawn = rows
    .filter(({ label, items }) => items.length > 0 && !leftOut.includes(label))
    .map(
      ({ label, items }) =>
        markup`<div><dt>${label}</dt><dd>${items.map((item) => markup`<span class="item">${inline(item)}</span> `)}</dd></div>`,
    );
  const key =
    'Consistency is from the clean cell. Robustness is the pass rate at the highest level of one stress, as a share of the clean rate.';
  return markup`<section><h2>In detail</h2><p class="dim key">${key}</p><dl class="summary">${drawn}</dl></section>`;
}
