import { listed } from '../../core/text.ts';
import { card } from './card.ts';
import { stylesheet } from './card-style.ts';
import type { ReportedRun } from './format.ts';
import { markup } from './markup.ts';

/** A reliability card for each agent, a page each, in one HTML file that has no script and loads nothing. */
export function renderHtml(runs: readonly ReportedRun[]): string {
  const names = [...new Set(runs.map(({ report }) => report.run.name))];
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Reliability card: ${listed(names)}</title>
<style>${stylesheet}</style>
</head>
<body>
${runs.flatMap((reported) => reported.report.agents.map((agent) => card(reported, agent)))}
</body>
</html>
`.source;
}
