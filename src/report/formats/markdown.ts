import { clipped, count, figure } from '../../core/text.ts';
import { cellName } from '../../measure/cells.ts';
import { boundsText, rateText } from '../../measure/interval.ts';
import type { AgentReport, CellReport } from '../agent-report.ts';
import { causeText } from '../causes.ts';
import { conditionItems } from '../conditions.ts';
import { capped } from '../layout.ts';
import { passedText, severityMeanings } from '../phrases.ts';
import { hasRates } from '../pinned.ts';
import type { Report } from '../report.ts';
import { notMeasured } from '../text-metrics.ts';
import { conditionsOf } from './conditions.ts';
import type { ReportedRun } from './format.ts';
import { type Block, block, codeBlock, fitted, folded, list, table, text } from './markdown-syntax.ts';
import {
  circumstances,
  graded,
  gravestFirst,
  passHatMeaning,
  plainPen,
  type Status,
  shortfalls,
  someK,
  statusOf,
  stressMeaning,
  summaryOf,
  whyNoEstimate,
} from './wording.ts';

const marks: Record<Status, string> = {
  fail: '❌',
  broken: '⚠️',
  inconclusive: '❔',
  unscored: '❔',
  pass: '✅',
  'no gate': '➖',
};

const MOST_K = 5;
const MOST_RULES = 10;
const MOST_CAVEATS = 10;
const MOST_LINES = 8;
const LONGEST_NAME = 80;

/** GitHub's Markdown, for a pull request or a job summary. It fits in one comment, however large the runs. */
export function renderMarkdown(runs: readonly ReportedRun[]): string {
  const statuses = runs.map(({ report }) => statusOf(report));
  const tally = Object.entries(marks).flatMap(([status, mark]) => {
    const found = statuses.filter((each) => each === status).length;
    return found > 0 ? `${mark} ${found} ${status}` : [];
  });
  const lead = runs.length > 1 ? `**${count(runs.length, 'run')}:** ${tally.join(' · ')}` : '';
  return fitted([block(0, lead), ...runs.flatMap(blocksOf)]);
}

function blocksOf({ run, report }: ReportedRun): Block[] {
  const { agents, gate } = report;
  const named = (agent: AgentReport): string => (agents.length > 1 ? `#### ${text(agent.name)}` : '');
  const rules = gravestFirst(gate.rules).map(({ verdict, agent, rule, detail }) => {
    const whose = agents.length > 1 || verdict === null ? `${text(agent)}: ` : '';
    return `${marks[verdict ?? 'no gate']} ${whose}${text(rule)}: ${text(detail)}`;
  });
  const caveats = [
    ...[...shortfalls(report), ...report.warnings].map((warning) => `**Warning:** ${text(warning)}`),
    ...report.notes.map((note) => `**Note:** ${text(note)}`),
  ];
  const gaps = notMeasured(report, plainPen, true).slice(1).map(text);
  const conditions = conditionsOf(run.header).map(({ label, value }) => `**${label}:** ${text(value)}`);
  const findings = [
    block(0, headline(report)),
    block(1, list(rules, MOST_RULES)),
    block(2, ...worst(report)),
    block(3, ...causes(report)),
    block(1, list(caveats, MOST_CAVEATS)),
  ];
  if (!hasRates(report)) return findings;
  return [
    ...findings,
    ...agents.map((agent) =>
      block(3, named(agent), grid(agent, someK(report.run.k, MOST_K)), besideGrid(agent)),
    ),
    block(2, `${passHatMeaning} Its 95% interval follows it, and n counts graded trials. ${stressMeaning}`),
    ...agents.map((agent, i) => {
      const title = agents.length > 1 ? `All figures, agent ${i + 1} of ${agents.length}` : 'All figures';
      return block(5, folded(title, [named(agent), summary(report, agent)]));
    }),
    block(4, gaps.length > 0 ? folded('Not measured', [list(gaps)]) : ''),
    block(4, folded('How it was run', [list(conditions)])),
  ];
}

function headline(report: Report): string {
  const { run, trials, agents, gate } = report;
  const status = statusOf(report);
  const facts = [
    agents.length > 1 ? count(agents.length, 'agent') : [],
    count(run.tasks, 'task'),
    passedText(trials),
    `run ${text(run.id)}`,
    gate.baseline ? `baseline ${text(gate.baseline.id)}` : [],
  ].flat();
  const name = text(clipped(run.name, LONGEST_NAME));
  return `## ${marks[status]} ${status.toUpperCase()} · ${name}\n\n${facts.join(' · ')}`;
}

function worst({ worst: failure, agents }: Report): string[] {
  if (!failure) return [];
  const { severity, agent, reason, relations, command } = failure;
  const whose = agents.length > 1 ? `Agent ${text(agent)}. ` : '';
  return [
    `### Worst failure${severity ? `: ${severity} (${severityMeanings[severity]})` : ''}`,
    `${whose}${text(circumstances(failure, relations))}`,
    reason ? `> ${text(reason.split('\n', 1).join(''))}` : '',
    codeBlock(command),
  ];
}

function causes({ causes: groups, agents }: Report): string[] {
  const items = groups.map(
    (group) =>
      `${agents.length > 1 ? `${text(group.agent)}: ` : ''}${text(causeText(group))}. ${group.remedy}`,
  );
  return groups[0] ? ['### Failures by cause', list(items, MOST_RULES), codeBlock(groups[0].command)] : [];
}

function besideGrid({ cells }: AgentReport): string {
  const items = cells.flatMap((cell) => {
    const figures = conditionItems(cell, dim);
    return figures.length > 0 ? `**${cell.condition}:** ${figures.join(' · ')}` : [];
  });
  return items.length > 0 ? list(items) : '';
}

function grid({ cells }: AgentReport, ks: readonly number[]): string {
  const estimate = (cell: CellReport, k: number): string => {
    const found = cell.passHat[k];
    return found ? `**${rateText(found.value)}** (${boundsText(found)})` : whyNoEstimate(cell);
  };
  return table(
    ['Cell', 'n', ...ks.map((k) => `pass^${k}`)],
    cells.map((cell) => [
      `${cellName(cell)}${cell.stress.absent.length > 0 ? ' ⚠️ the stress never arrived' : ''}`,
      figure(graded(cell)),
      ...ks.map((k) => estimate(cell, k)),
    ]),
  );
}

/** The terminal sets an interval apart by dimming it, and Markdown by brackets. */
function dim(words: unknown): string {
  return /^[−+]?\d\.\d{3}/.test(String(words)) ? `(${words})` : String(words);
}

function summary(report: Report, agent: AgentReport): string {
  const rows = summaryOf(report, agent, { ...plainPen, dim, full: true }).map(({ label, lines }) => [
    text(label),
    capped(lines, MOST_LINES, (hidden) => `${figure(hidden)} more`)
      .map(text)
      .join(' · '),
  ]);
  return table(['Figure', 'Value, and any 95% interval'], rows);
}
