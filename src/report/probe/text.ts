import { count, dollars } from '../../core/text.ts';
import { showCommand } from '../commands.ts';
import { statusFor } from '../formats/wording.ts';
import { hanging, inert, page } from '../layout.ts';
import { type Pen, penFor, type Style } from '../style.ts';
import { caveats, headword } from '../text-findings.ts';
import { type ProbeReport, probeExitCode } from './report.ts';
import type { ProbeTable } from './table.ts';
import { findingsText } from './text-findings.ts';
import { probeTableText } from './text-table.ts';

const MOST_TABLES = 8;
const flakyMeaning = 'flaky: it failed, but not so much more often than without the fault as to blame that.';
const stricter = 'These findings do not fail the gate, since they are milder than --fail-on asks for.';

/** A probe for a terminal: the verdict, what went unanswered, the findings, then the tables. Ends with a line break. */
export function renderProbe(
  report: ProbeReport,
  style: Style,
  { full = false }: { full?: boolean } = {},
): string {
  const pen = penFor(style);
  const several = new Set(report.tables.map(({ agent }) => agent)).size > 1;
  const hasFinding = (table: ProbeTable): number =>
    Number(report.findings.some(({ agent, task }) => agent === table.agent && task === table.task));
  const tables = report.tables
    .filter(({ rows }) => rows.length > 0)
    .sort((a, b) => hasFinding(b) - hasFinding(a));
  const shown = full ? tables : tables.slice(0, MOST_TABLES);
  const isFlaky = shown.some(({ rows }) =>
    rows.some(({ cells }) => cells.some(({ result }) => result === 'flaky')),
  );
  return page([
    verdict(report, pen),
    ...findingsText(report, { several, full }, pen),
    ...shown.flatMap((table) =>
      probeTableText(table, inert(several ? `${table.agent} · ${table.task}` : table.task), pen),
    ),
    shown.length < tables.length
      ? [pen.dim(`… and ${count(tables.length - shown.length, 'more table')}: see --full`)]
      : [],
    isFlaky ? hanging('', flakyMeaning, pen).map(pen.dim) : [],
    caveats(report, pen),
  ]);
}

function verdict(report: ProbeReport, pen: Pen): string[] {
  const { run, gate, tables, findings, violations, gaps, usage } = report;
  const tried = tables.flatMap(({ rows }) => rows.flatMap(({ cells }) => cells)).filter(({ trial }) => trial);
  const facts = [
    inert(run.name),
    tried.length === 0
      ? 'no fault tried'
      : `${findings.length > 0 ? count(findings.length, 'finding') : 'no finding'} in ${count(tried.length, 'fault')} tried`,
    count(report.trials, 'trial'),
    report.liveModelCalls > 0 ? count(report.liveModelCalls, 'live model call') : [],
    usage.usd ? dollars(usage.usd) : [],
  ].flat();
  const example = (command: string | null): string[] => (command ? [`    ${pen.cyan(inert(command))}`] : []);
  return [
    ...hanging(`${pen.bold(probeHeadword(report, pen))}  `, facts.join(pen.dim(' · ')), pen),
    ...violations.flatMap(({ name, trials, trial }) => {
      const isBlamed = findings.some((finding) => finding.trial === trial);
      const text = `${pen.bold(`never ${inert(name)}`)}: hit in ${count(trials, 'trial')}${isBlamed ? '' : ', with no fault shown to be the cause'}`;
      return [
        ...hanging(`  ${pen.red('✗')} `, text, pen),
        ...example(isBlamed ? null : showCommand(run.location, trial)),
      ];
    }),
    ...gaps.flatMap(({ message, command }) => [
      ...hanging(`  ${pen.yellow('?')} `, inert(message), pen),
      ...example(command),
    ]),
    ...(findings.length > 0 && gate.verdict !== 'fail'
      ? hanging(`  ${pen.yellow('!')} `, stricter, pen)
      : []),
  ];
}

/** Findings that are milder than `failOn` do not fail the gate, but they are no cause for green. */
function probeHeadword(report: ProbeReport, pen: Pen): string {
  const code = probeExitCode(report);
  return code === 0 && report.findings.length > 0
    ? pen.yellow('FINDINGS')
    : headword(statusFor(code, report.gate.verdict), pen);
}
