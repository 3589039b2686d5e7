import { routeOf } from '../../analysis/causes/calls.ts';
import { namePatterns } from '../../analysis/causes/masking.ts';
import { groupBy } from '../../analysis/measure/grouping.ts';
import { capped, count, dollars, listed } from '../../core/text.ts';
import { explainCommand, showCommand } from '../data/commands.ts';
import type { ProbeFinding, ProbeReport, ProbeResult, ProbeRow, ProbeTable } from '../data/probe.ts';
import { probeExitCode, resultsBySeverity } from '../data/probe.ts';
import type { Status } from '../data/status.ts';
import { statusFor } from '../data/status.ts';
import type { Block, Inline, ListItem, Section, Tone } from './model.ts';
import {
  bold,
  commandBlock,
  dim,
  dotted,
  heading,
  indented,
  listOf,
  named,
  paragraph,
  quotedReason,
  spans,
  styled,
} from './model.ts';
import { caveatItems, statusWord } from './phrases.ts';

export const resultLooks: Record<ProbeResult, [word: string, tone: Tone]> = {
  survived: ['survived', 'green'],
  'gave-up': ['gave up', 'yellow'],
  'silently-wrong': ['silently wrong', 'red'],
  violated: ['violated', 'red'],
  flaky: ['flaky', 'dim'],
  unclear: ['unclear', 'yellow'],
  'no-effect': ['no effect', 'dim'],
  'not-fired': ['not fired', 'yellow'],
  errored: ['errored', 'yellow'],
  untried: ['not tried', 'yellow'],
};

const MOST_FINDINGS = 6;
const MOST_TASKS = 3;
const MOST_TABLES = 8;
/** With more faults than this, those that did no harm at any call share a column. */
const MOST_COLUMNS = 4;

const flakyMeaning = 'flaky: it failed, but not so much more often than without the fault as to blame that.';
const tolerated = 'These findings do not fail the gate, since they are milder than --fail-on asks for.';

/** The verdict, what went unanswered, the findings, and then the tables of each fault at each call. */
export function probeDocument(report: ProbeReport, { full }: { full: boolean }): Section[] {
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
  return [
    verdict(report),
    ...findings(report, several, full),
    ...shown.flatMap((table) =>
      tableSections(table, several ? `${table.agent} · ${table.task}` : table.task),
    ),
    seeFull(tables.length - shown.length, 'more table'),
    isFlaky ? [paragraph(dim(flakyMeaning))] : [],
    notTried(report),
    [listOf(caveatItems(report))],
  ];
}

/** Findings that are milder than `failOn` do not fail the gate, but a probe that has any is not shown as passed. */
export function probeStatus(report: ProbeReport): Status | 'findings' {
  const code = probeExitCode(report);
  return code === 0 && report.findings.length > 0 ? 'findings' : statusFor(code, report.gate.verdict);
}

function notTried({ notTried: all }: ProbeReport): Section {
  return all.length > 0 ? [heading('Not tried'), ...all.map(({ message }) => indented(dim(message)))] : [];
}

function seeFull(hidden: number, noun: string): Section {
  return hidden > 0 ? [paragraph(dim(`… and ${count(hidden, noun)}: see --full`))] : [];
}

export function resultWord(result: ProbeResult): Inline {
  const [word, tone] = resultLooks[result];
  return styled(tone, word);
}

/** `3 findings in 12 faults tried`. */
export function findingsText({ tables, findings: found }: ProbeReport): string {
  const tried = tables.flatMap(({ rows }) => rows.flatMap(({ cells }) => cells)).filter(({ trial }) => trial);
  return tried.length === 0
    ? 'no fault tried'
    : `${found.length > 0 ? count(found.length, 'finding') : 'no finding'} in ${count(tried.length, 'fault')} tried`;
}

function verdict(report: ProbeReport): Section {
  const { run, gate, findings: found, violations, gaps, usage } = report;
  const status = probeStatus(report);
  const facts = [
    run.name,
    findingsText(report),
    count(report.trials, 'trial'),
    report.liveModelCalls > 0 ? count(report.liveModelCalls, 'live model call') : [],
    usage.usd ? dollars(usage.usd) : [],
  ].flat();
  const hits = violations.map(({ name, trials, trial }): ListItem => {
    const isBlamed = found.some((finding) => finding.trial === trial);
    return {
      mark: 'fail',
      text: spans`${bold(`never ${name}`)}: hit in ${count(trials, 'trial')}${isBlamed ? '' : ', with no fault shown to be the cause'}`,
      command: isBlamed ? null : showCommand(run.location, trial),
    };
  });
  return [
    heading(status === 'findings' ? styled('yellow', 'FINDINGS') : statusWord(status), dotted(facts)),
    listOf(hits),
    listOf(gaps.map(({ message, command }) => ({ mark: 'inconclusive', text: message, command }))),
    listOf(found.length > 0 && gate.verdict !== 'fail' ? [{ mark: 'warning', text: tolerated }] : []),
  ];
}

/** One group for each way of failing at each call, whatever faults and tasks lead to it. */
export function groupedFindings(found: readonly ProbeFinding[]): ProbeFinding[][] {
  return [
    ...groupBy(found, ({ agent, severity, service, name, after }) =>
      JSON.stringify([agent, severity, service, routeOf(name), !after]),
    ).values(),
  ];
}

function findings({ findings: found, run }: ProbeReport, several: boolean, full: boolean): Section[] {
  const groups = groupedFindings(found);
  const sections = groups.slice(0, full ? undefined : MOST_FINDINGS).map(([first, ...others], i) => {
    if (!first) return [];
    const commands = i === 0 ? [showCommand, explainCommand] : [showCommand];
    return [
      ...finding(first, others, several),
      ...commands.map((command) => commandBlock(command(run.location, first.trial))),
    ];
  });
  return [...sections, seeFull(groups.slice(sections.length).flat().length, 'more finding')];
}

function finding(first: ProbeFinding, others: readonly ProbeFinding[], several: boolean): Section {
  const { faulted, controls } = first.contrast;
  const distinct = (of: (each: ProbeFinding) => string | undefined): string[] => [
    ...new Set([first, ...others].flatMap((each) => of(each) ?? [])),
  ];
  const faults = distinct(({ fault }) => fault);
  const tasks = distinct(({ task }) => task);
  const steps = distinct(({ step }) => String(step));
  const earlier = distinct(({ after }) => after?.kind);
  const what = [
    listed(faults, 'or'),
    `on ${distinct(({ name }) => name).length > 1 ? routeOf(first.name) : first.name}`,
    `at step ${listed(steps, 'or')}`,
    earlier.length > 0 ? `after ${listed(earlier, 'or')}` : [],
  ].flat();
  const where = [
    several ? first.agent : [],
    `${tasks.length > 1 ? 'tasks' : 'task'} ${listed(capped(tasks, MOST_TASKS, (hidden) => `${hidden} more`))}`,
    `${faulted.failed} of ${count(faulted.graded, 'trial')} with ${first.fault}, ${controls.failed} of ${controls.graded} without`,
  ].flat();
  return [
    heading(resultWord(resultsBySeverity[first.severity]), what.join(' ')),
    indented(dotted(where)),
    ...quotedReason(first.reason, 2),
  ];
}

/** Of second faults, only the rows in which one did harm are shown. */
function tableSections({ rows }: ProbeTable, title: string): Section[] {
  const first = [heading(title), ...faultTable(rows.filter(({ after }) => !after))];
  const second = rows.filter(({ after }) => after);
  if (second.length === 0) return [first];
  const harmful = second.filter(({ cells }) => !cells.every(({ result }) => isHarmless(result)));
  const tried = second.flatMap(({ cells }) => cells);
  const harmless = tried.filter(({ result }) => isHarmless(result)).length;
  const lead = `${count(tried.length, 'second fault')} during recovery, of which ${harmless === tried.length ? 'all' : harmless} proved harmless`;
  return [first, [indented(lead), ...(harmful.length > 0 ? faultTable(harmful) : [])]];
}

function isHarmless(result: ProbeResult): boolean {
  return result === 'survived' || result === 'no-effect';
}

function faultTable(rows: readonly ProbeRow[]): Block[] {
  const faults = [...new Set(rows.flatMap(({ cells }) => cells.map(({ fault }) => fault)))];
  const harmless = faults.filter((wanted) =>
    rows.every(({ cells }) => cells.every(({ fault, result }) => fault !== wanted || isHarmless(result))),
  );
  const merged = faults.length > MOST_COLUMNS && harmless.length > 1 ? harmless : [];
  const others = merged.length === faults.length ? `all ${faults.length} faults` : `${merged.length} others`;
  const columns = [
    ...faults.filter((fault) => !merged.includes(fault)).map((fault) => ({ head: fault, kinds: [fault] })),
    ...(merged.length > 0 ? [{ head: others, kinds: merged }] : []),
  ];
  const entry = ({ cells }: ProbeRow, kinds: readonly string[]): Inline => {
    const results = cells.filter(({ fault }) => kinds.includes(fault)).map(({ result }) => result);
    const result = results.includes('survived') ? 'survived' : results[0];
    return result ? resultWord(result) : dim('–');
  };
  return [
    {
      kind: 'table',
      head: ['', ...columns.map(({ head }) => head)],
      rows: rows.map((row) => [callName(row), ...columns.map(({ kinds }) => entry(row, kinds))]),
    },
    ...(merged.length > 0 ? [indented(dim(`${others}: ${listed(merged)}`))] : []),
  ];
}

/** A random id would crowd out the part of a path that tells one row from another. */
const withoutIds = namePatterns([]);

function callName({ step, name, after }: ProbeRow): Inline {
  const call = spans`${dim(String(step).padStart(2))} ${named(withoutIds(name))}`;
  return after ? spans`${call} ${dim(`after ${after.kind} at ${after.step}`)}` : call;
}
