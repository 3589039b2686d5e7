import { createHash } from 'node:crypto';
import { listed } from '../../core/text.ts';
import type { History } from '../data/history.ts';
import type { ReportedProbe } from '../data/probe.ts';
import { isSweep, type ReportedRun } from '../data/report.ts';
import { renderProbe } from '../terminal/run.ts';
import { appFiles } from '../view/app-files.ts';
import { type Packed, pack } from '../view/packed.ts';
import { card } from './card.ts';
import { stylesheet } from './card-style.ts';
import { type Markup, markup } from './markup.ts';

/**
 * The viewer as one HTML file that loads nothing. In print, and without scripts, it is a reliability card for each
 * agent, or a probe's text. It holds the steps of trials only if the runs come from `withSteps`.
 *
 * @example
 * const html = renderHtml(await withSteps([{ run, report: report(run) }]));
 */
export function renderHtml(runs: readonly (ReportedRun | ReportedProbe)[]): string {
  return htmlOf(runs, pack(runs));
}

/** The same file, which opens at this history of its runs. */
export function renderHistoryHtml(history: History, runs: readonly ReportedRun[]): string {
  return htmlOf(runs, pack(runs, history));
}

function htmlOf(runs: readonly (ReportedRun | ReportedProbe)[], packed: Packed): string {
  const names = [...new Set(runs.map(({ report }) => report.run.name))];
  const { script, style } = appFiles();
  const code = script.replace(/<(?=!--|\/?script)/gi, '\\x3c');
  const hash = createHash('sha256').update(code).digest('base64');
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${hash}'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Seatrial: ${listed(names)}</title>
<style id="card-style">${stylesheet}#app { display: none; }</style>
<style id="app-style" media="not all">${{ source: style }}</style>
</head>
<body>
${runs.map(printView)}
<div id="app"></div>
<script id="packed" type="application/json">${asData(packed)}</script>
<script>${{ source: code }}</script>
</body>
</html>
`.source;
}

function printView(reported: ReportedRun | ReportedProbe): Markup[] {
  if (isSweep(reported)) return reported.report.agents.map((agent) => card(reported, agent));
  const text = renderProbe(reported.report, { colour: false, width: 100 }, { full: true });
  return [markup`<article><pre style="overflow-x: auto">${text}</pre></article>`];
}

/** JSON in which no text can end its element, or act on a terminal that the file is printed to. */
function asData(value: unknown): Markup {
  const escaped = (character: string): string =>
    `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return { source: JSON.stringify(value).replace(/[<>&\p{Cc}\p{Bidi_Control}\uFFFE\uFFFF]/gu, escaped) };
}
