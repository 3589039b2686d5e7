import type { ReportedRun } from '../data/report.ts';
import type { FormatOptions } from './junit.ts';

/** Writes one file for any number of runs. It ends with a line break. */
type Render = (runs: readonly ReportedRun[], options?: FormatOptions) => string;

/** The formats of a report beside text and JSON. Each loads on use, since the command line needs their names at start. */
export const formats = {
  markdown: async () => (await import('./markdown.ts')).renderMarkdown,
  junit: async () => (await import('./junit.ts')).renderJunit,
  csv: async () => (await import('./csv.ts')).renderCsv,
  'csv-cells': async () => (await import('./csv.ts')).renderCellsCsv,
  html: async () => (await import('./html.ts')).renderHtml,
} satisfies Record<string, () => Promise<Render>>;

export type FormatName = keyof typeof formats;
