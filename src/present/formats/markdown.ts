import { capped, clipped, count, figure } from '../../core/text.ts';
import type { Comparison } from '../data/comparison.ts';
import type { ReportedRun } from '../data/report.ts';
import { setupOf } from '../data/setup.ts';
import { statusOf } from '../data/status.ts';
import type { Difference, FindingsPart, Pair, PairVerdict } from '../document/comparison.ts';
import { comparisonDocument, directionMarks, noChangeText } from '../document/comparison.ts';
import type { Grid } from '../document/grid.ts';
import { passHatMeaning, someK, stressAbsentText, stressMeaning } from '../document/grid.ts';
import type { Inline, Section } from '../document/model.ts';
import { dotted, listOf, named, rateOf, spans } from '../document/model.ts';
import { caveatItems } from '../document/phrases.ts';
import { runDocument } from '../document/run.ts';
import type { SummaryRow } from '../document/summary/rows.ts';
import {
  asComment,
  blockSource,
  type Chunk,
  chunk,
  folded,
  statusEmoji,
  table,
  text,
} from './markdown-syntax.ts';

const MOST_K = 5;
const MOST_FINDINGS = 10;
const MOST_FIGURES = 8;
const LONGEST_NAME = 80;
const CHANGE_HEADS = ['Before', 'After', 'Difference'];

const verdictEmoji: Record<PairVerdict, string> = {
  better: '✅',
  worse: '❌',
  'no clear change': '➖',
  'no figures': '❔',
};

/** GitHub's Markdown, for a pull request or a job summary. It fits in one comment, however large the runs. */
export function renderMarkdown(runs: readonly ReportedRun[]): string {
  const statuses = runs.map(({ report }) => statusOf(report));
  const tally = Object.entries(statusEmoji).flatMap(([status, mark]) => {
    const found = statuses.filter((each) => each === status).length;
    return found > 0 ? `${mark} ${found} ${status}` : [];
  });
  const lead = runs.length > 1 ? `**${count(runs.length, 'run')}:** ${tally.join(' · ')}` : '';
  return asComment([chunk(0, lead), ...runs.flatMap(runChunks)]);
}

function runChunks({ run, report }: ReportedRun): Chunk[] {
  const document = runDocument(report, { full: true });
  const { status, agents, notMeasured } = document;
  const drawn = (section: Section): string[] => section.map((block) => blockSource(block, MOST_FINDINGS));
  const ids = [
    `run ${report.run.id}`,
    report.gate.baseline ? `baseline ${report.gate.baseline.id}` : [],
  ].flat();
  const caveats = [...caveatItems({ warnings: document.shortfalls, notes: [] }), ...document.caveats];
  const findings = [
    chunk(
      0,
      `## ${statusEmoji[status]} ${status.toUpperCase()} · ${text(clipped(document.name, LONGEST_NAME))}`,
      text(dotted([...document.facts, ...ids])),
    ),
    chunk(1, ...drawn([listOf(document.rules)])),
    chunk(2, ...drawn(document.worst)),
    chunk(3, ...drawn(document.causes)),
    chunk(2, ...drawn(document.probe)),
    chunk(3, ...drawn(document.bill)),
    chunk(1, ...drawn([listOf(caveats)])),
  ];
  if (agents.length === 0) return findings;
  const title = (name: string): string => (agents.length > 1 ? `#### ${text(name)}` : '');
  const gaps = blockSource(listOf(notMeasured.map((gap) => ({ text: gap }))));
  const setup = setupOf(run.header).map(({ label, value }) => ({ label, text: value }));
  return [
    ...findings,
    ...agents.map(({ name, grid }) => chunk(3, title(name), ...gridSource(grid, someK(document.ks, MOST_K)))),
    chunk(2, `${passHatMeaning} Its 95% interval follows it, and n counts graded trials. ${stressMeaning}`),
    ...agents.map(({ name, summary }, i) => {
      const label = agents.length > 1 ? `All figures, agent ${i + 1} of ${agents.length}` : 'All figures';
      return chunk(5, folded(label, title(name), summarySource(summary)));
    }),
    chunk(4, gaps && folded('Not measured', gaps)),
    chunk(4, folded('How it was run', blockSource(listOf(setup)))),
  ];
}

function gridSource({ cells }: Grid, ks: readonly number[]): string[] {
  const rows = cells.map(({ name, stressAbsent, graded, passHat, noEstimate }) => [
    stressAbsent ? `${name} ⚠️ ${stressAbsentText}` : name,
    figure(graded),
    ...ks.map((k) => (passHat[k] ? rateOf(passHat[k]) : noEstimate)),
  ]);
  const findings = cells.flatMap((cell) =>
    cell.findings.length > 0 ? { label: cell.condition, text: dotted(cell.findings) } : [],
  );
  return [tableSource(['Cell', 'n', ...ks.map((k) => `pass^${k}`)], rows), blockSource(listOf(findings))];
}

function summarySource(summary: readonly SummaryRow[]): string {
  const rows = summary
    .filter(({ items }) => items.length > 0)
    .map(({ label, items }) => [
      text(label),
      capped(items.map(text), MOST_FIGURES, (hidden) => `${figure(hidden)} more`).join(' · '),
    ]);
  return table(['Figure', 'Value, and any 95% interval'], rows);
}

function tableSource(head: Inline[], rows: Inline[][]): string {
  return blockSource({ kind: 'table', head, rows });
}

/** A comparison in GitHub's Markdown. It fits in one comment. */
export function renderComparisonMarkdown(comparison: Comparison): string {
  const { main, holdout, caveats, key } = comparisonDocument(comparison);
  return asComment([
    ...findingsChunks(main, ''),
    ...(holdout ? findingsChunks(holdout, 'Holdout: ') : []),
    chunk(1, blockSource(listOf(caveats))),
    chunk(0, text(holdout ? `${key} Tasks tagged holdout are reported apart.` : key)),
  ]);
}

function findingsChunks({ pairs, rankings, rankingNote, frontier }: FindingsPart, lead: string): Chunk[] {
  return [
    ...pairs.flatMap((pair) => pairChunks(pair, lead)),
    ...rankings.map(({ title, rows }) =>
      chunk(
        2,
        tableSource(
          ['Rank', 'Agent', title],
          rows.map(({ rank, label, rate }) => [String(rank), label, rate]),
        ),
      ),
    ),
    chunk(2, text(rankingNote ?? '')),
    chunk(4, frontier ? frontierSource(frontier) : ''),
  ];
}

function pairChunks(pair: Pair, lead: string): Chunk[] {
  const { verdict, mean, volume, cells, changedTasks } = pair;
  const title = `${verdictEmoji[verdict]} ${verdict.toUpperCase()} · ${text(pair.of)} against ${text(pair.against)}`;
  const byCell = cells.flatMap(({ name, differences }) =>
    differences.map((each) => [name, ...changeRow(each)]),
  );
  const byTask = tableSource(['Task', ...CHANGE_HEADS], changedTasks.map(changeRow));
  return [
    chunk(
      0,
      `## ${lead}${title}`,
      tableSource([`Over ${pair.tasks}`, ...CHANGE_HEADS], [mean, volume ?? []].flat().map(changeRow)),
    ),
    chunk(3, folded('By cell', tableSource(['Cell', 'Figure', ...CHANGE_HEADS], byCell))),
    chunk(3, changedTasks.length > 0 ? folded(`${count(changedTasks.length, 'task')} changed`, byTask) : ''),
  ];
}

function changeRow({ label, before, after, change, direction }: Difference): Inline[] {
  const amount: Inline = change ? { kind: 'estimate', ...change } : noChangeText;
  return [
    label,
    before ?? '–',
    after ?? '–',
    direction ? spans`${amount} ${directionMarks[direction]}` : amount,
  ];
}

function frontierSource({ key, unit, points }: NonNullable<FindingsPart['frontier']>): string {
  const rows = points.map(({ onFrontier, label, tries, cost, success }) => [
    spans`${onFrontier ? '●' : '○'} ${named(label)}`,
    String(tries),
    unit === 'usd' ? cost : `${cost} tokens`,
    success,
  ]);
  return folded(
    'Cost frontier',
    text(key),
    tableSource(['Agent', 'Most tries', 'Cost a task', 'Success'], rows),
  );
}
