import type { FailureGroup } from '../../analysis/causes/groups.ts';
import { largestFirst } from '../../analysis/causes/groups.ts';
import type { RuleResult } from '../../analysis/gate/verdict.ts';
import { sum } from '../../analysis/measure/arithmetic.ts';
import { broken, cellName, notRun } from '../../analysis/measure/cells.ts';
import { groupBy } from '../../analysis/measure/grouping.ts';
import type { MetricName } from '../../analysis/measure/metrics/names.ts';
import { STRESS_NEEDED } from '../../analysis/measure/metrics/names.ts';
import { capped, clipped, count, duration, figure, listed } from '../../core/text.ts';
import type { AgentReport } from '../data/agent-report.ts';
import type { Report } from '../data/report.ts';
import type { Status } from '../data/status.ts';
import { hasRates, statusOf } from '../data/status.ts';
import type { Grid } from './grid.ts';
import { gridOf } from './grid.ts';
import type { Inline, ListItem, Section } from './model.ts';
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
import { caveatItems, passedText, severityMeanings } from './phrases.ts';
import { billSection, probeSection } from './run-probe.ts';
import { metricFamilies } from './summary/metrics.ts';
import type { SummaryRow } from './summary/rows.ts';
import { summaryOf } from './summary/rows.ts';

/** All that a run's report says. The terminal, Markdown and the card each choose their parts and their order. */
export interface RunDocument {
  status: Status;
  name: string;
  /** How many agents, tasks and trials. */
  facts: string[];
  /** The gate's rules, the gravest first. */
  rules: ListItem[];
  /** What to know, or do next, about this verdict. */
  advice: Section;
  worst: Section;
  causes: Section;
  probe: Section;
  bill: Section;
  errors: Section;
  unscored: Section;
  /** Why fewer trials were graded than planned, for a format that has no room for `advice`, `errors` and `unscored`. */
  shortfalls: string[];
  caveats: ListItem[];
  ks: number[];
  /** Empty for a run of pinned tasks alone, which has no rates. */
  agents: { name: string; grid: Grid; summary: SummaryRow[] }[];
  /** No trial has an outcome, so the grids are empty. */
  allUnscored: boolean;
  /** Each figure that had no data, and what would provide it. */
  notMeasured: Inline[];
}

const unfinishedProbe = "This run's probe is unfinished.";

const MOST_FAULTS = 3;
const MOST_CAUSES = 4;
/** With more causes than this, the short report gives a remedy for only the first. */
const MOST_REMEDIES = 2;
const MOST_OTHER_ERRORS = 3;
const MOST_TOOLS = 5;
const LONGEST_CALL = 60;

/** Without `full`, long lists are cut and the minor figures are left out. */
export function runDocument(
  report: Report,
  { full, allCauses = full }: { full: boolean; allCauses?: boolean },
): RunDocument {
  const { run, trials, gate, agents } = report;
  const options = { full, k: run.k.at(-1) ?? 1, decided: gate.stoppedEarly !== null };
  return {
    status: statusOf(report),
    name: run.name,
    facts: [
      agents.length > 1 ? count(agents.length, 'agent') : [],
      count(run.tasks, 'task'),
      passedText(trials),
    ].flat(),
    rules: gravestFirst(gate.rules).map(({ verdict, agent, rule, detail }) => ({
      mark: verdict ?? 'unjudged',
      text: spans`${agents.length > 1 || verdict === null ? spans`${named(agent)}: ` : ''}${bold(named(rule))}: ${detail}`,
    })),
    advice: [...unboundedPassRate(report), ...unfinished(report)],
    worst: worst(report),
    causes: causes(report, allCauses),
    probe: probeSection(report, full),
    bill: billSection(report),
    errors: errors(report),
    unscored: unscored(report),
    shortfalls: shortfalls(report),
    caveats: caveatItems(report),
    ks: run.k,
    agents: (hasRates(report) ? agents : []).map((agent) => ({
      name: agent.name,
      grid: gridOf(agent),
      summary: summaryOf(agent, options),
    })),
    allUnscored: report.unscored?.count === trials.planned,
    notMeasured: hasRates(report) ? notMeasured(report, full) : [],
  };
}

export function gravestFirst(rules: readonly RuleResult[]): RuleResult[] {
  return ['fail', 'inconclusive', 'pass', null].flatMap((wanted) =>
    rules.filter(({ verdict }) => verdict === wanted),
  );
}

/** An agent that does nothing breaks no `never` rule, and so passes a gate that has only those. */
function unboundedPassRate({ gate, trials }: Report): Section {
  const hasFigure = gate.rules.some(({ metric, verdict }) => metric !== null && verdict !== null);
  if (gate.verdict !== 'pass' || trials.failed === 0 || hasFigure) return [];
  const text = `No rule bounds the pass rate, so ${count(trials.failed, 'failed trial')} did not fail the gate. Add one under "gate", such as { metric: pass^1, atLeast: 0.8 }, and give that spec to "gate --spec" or a new run.`;
  return [listOf([{ mark: 'warning', text }])];
}

function unfinished({ gate, trials, unfinished: left }: Report): Section {
  if (left?.remaining === 0)
    return [listOf([{ mark: 'warning', text: `${unfinishedProbe} To finish it:`, command: left.command }])];
  if (gate.stoppedEarly && notRun(trials) > 0)
    return [
      indented(`Stopped early, with a verdict: ${count(notRun(trials), 'more trial')} had been planned.`),
    ];
  if (!left) return [];
  const { remaining, command } = left;
  const text = `This run is unfinished: ${count(remaining, 'trial')} never ran.${command ? ' To finish it:' : ''}`;
  return [listOf([{ mark: 'warning', text, command }])];
}

/** See `RunDocument.shortfalls`. */
export function shortfalls({ trials, gate, errors: groups, stop, unfinished: rest }: Report): string[] {
  const left = count(notRun(trials), 'planned trial');
  const unrun = gate.stoppedEarly
    ? `Stopped early, with a verdict: ${left} did not run.`
    : `This run is unfinished: ${left} never ran. ${stop?.message ?? ''}`.trimEnd();
  const cause = groups[0] ? ` The commonest cause: ${groups[0].reason.split('\n', 1).join('')}` : '';
  const errored = `${count(broken(trials), 'trial')} errored. That is not the agent's doing, so the rates leave them out.`;
  return [
    notRun(trials) > 0 ? unrun : [],
    rest?.remaining === 0 ? unfinishedProbe : [],
    broken(trials) > 0 ? errored + cause : [],
    trials.unscored
      ? `The source leaves ${count(trials.unscored, 'trial')} unscored, so the rates leave them out.`
      : [],
  ].flat();
}

function worst({ worst: failure, agents }: Report): Section {
  if (!failure) return [];
  const { severity, agent, task } = failure;
  const where = [agents.length > 1 ? named(agent) : [], spans`task ${named(task)}`, cellName(failure)].flat();
  const stress = stressMet(failure);
  return [
    severity
      ? heading('Worst failure', {
          kind: 'term',
          term: styled('red', severity),
          meaning: severityMeanings[severity],
        })
      : heading('Worst failure'),
    indented(dotted(where)),
    ...quotedReason(failure.reason, 3),
    ...(stress ? [indented(stress)] : []),
    commandBlock(failure.command),
  ];
}

/** The faults and rewordings that a trial met, as sentences. Empty if it met none. */
export function stressMet({ faults, relations }: NonNullable<Report['worst']>): string {
  const met = faults.map(({ kind, name, step }) => `${kind} on ${name} at step ${step}`);
  return [
    met.length > 0 ? `Met ${listed(capped(met, MOST_FAULTS, (hidden) => `${figure(hidden)} more`))}.` : [],
    relations.length > 0 ? `Input reworded by ${listed(relations)}.` : [],
  ]
    .flat()
    .join(' ');
}

function causes({ causes: groups, agents }: Report, all: boolean): Section {
  const ranked = all ? groups : groups.toSorted(largestFirst);
  const [first] = ranked;
  // The short report leaves out a list that explains no failure.
  if (!first || (!all && groups.every(({ cause }) => cause === 'other'))) return [];
  const shown = all ? ranked : ranked.slice(0, MOST_CAUSES);
  const hidden = sum(ranked.slice(shown.length).map((group) => group.count));
  return [
    heading('Failures by cause'),
    listOf(
      shown.map((group) => ({
        text: agents.length > 1 ? spans`${named(group.agent)}: ${causeText(group)}` : causeText(group),
        detail: all || group === first || shown.length <= MOST_REMEDIES ? group.remedy : undefined,
      })),
    ),
    ...(hidden > 0 ? [indented(dim(`… and ${figure(hidden)} more: see --full`))] : []),
    commandBlock(first.command),
  ];
}

/** `12 retried without waiting, such as 3fa2 (step 4, POST /refunds)`. */
export function causeText({ cause, count: size, title, guessed, example }: FailureGroup): string {
  const { trial, step, name } = example;
  const call = name === null ? '' : clipped(name, LONGEST_CALL);
  const place = cause === 'skipped-step' ? ` (no ${call})` : step === null ? '' : ` (step ${step}, ${call})`;
  const doubt = guessed > 0 ? `; ${figure(guessed)} guessed from faults alone` : '';
  return `${figure(size)} ${title}${size > 1 ? ', such as' : ':'} ${trial}${place}${doubt}`;
}

function errors({ errors: [commonest, ...others], trials }: Report): Section {
  if (!commonest) return [];
  const title = bold(styled('yellow', `${count(broken(trials), 'trial')} errored`));
  const lead = others.length > 0 ? `${figure(commonest.count)} of them because:` : 'The cause:';
  const rest = others.map((group) => spans`${figure(group.count)} more: ${named(group.reason)}`);
  return [
    paragraph(spans`${title}  Not the agent's doing, so left out of the rates. ${lead}`),
    { kind: 'quote', text: commonest.reason },
    commandBlock(commonest.command),
    ...capped(rest, MOST_OTHER_ERRORS, (hidden) => dim(`… and ${count(hidden, 'other cause')}`)).map(
      indented,
    ),
  ];
}

function unscored({ unscored: found }: Report): Section {
  if (!found) return [];
  const { steps, durationMs, tools } = found;
  const took = [
    steps === null ? [] : count(steps, 'step'),
    durationMs === null ? [] : duration(durationMs),
  ].flat();
  const called = tools.map(({ name, calls }) => `${name} (${figure(calls)})`);
  const facts = [
    took.length > 0 ? `The median one took ${listed(took)}.` : [],
    called.length > 0 ? `Tools called: ${listed(capped(called, MOST_TOOLS, (more) => `${more} more`))}.` : [],
  ].flat();
  const title = bold(`${count(found.count, 'trial')} unscored`);
  return [
    paragraph(
      spans`${title}  The source gives no outcome, or a check lacks its evidence. They are in no rate.`,
    ),
    ...(facts.length > 0 ? [indented(facts.join(' '))] : []),
    commandBlock(found.command),
  ];
}

/** What holds for every agent is given once. */
function notMeasured({ agents }: Report, full: boolean): Inline[] {
  const found = agents.flatMap((agent) =>
    missingData(agent, full).map((text) => ({ agent: agent.name, text })),
  );
  return [...groupBy(found, ({ text }) => text)].map(([text, whose]) =>
    whose.length === agents.length ? text : `${listed(whose.map(({ agent }) => agent))}: ${text}`,
  );
}

function missingData({ metricNeeds, unreviewed, cost, attacks }: AgentReport, full: boolean): string[] {
  const isImported = metricNeeds.faultRobustness === STRESS_NEEDED;
  const needs: [figure: string, needs: string | undefined][] = Object.values(metricFamilies)
    .flat()
    .map(([metric]) => [metric, metricNeeds[metric]]);
  if (!attacks)
    needs.push(['attackSuccess', isImported ? STRESS_NEEDED : 'Add an "attack" to the spec\'s conditions.']);
  if (full && !isImported) {
    needs.push(['unreviewed work by tag', unreviewed.needs.byTag]);
    needs.push(['unreviewed work by confidence', unreviewed.needs.byConfidence]);
    if (cost.total === null)
      needs.push(['cost', 'Every model call must go through a model service and have a known price.']);
  }
  return [...groupBy(needs, ([, need]) => need)].flatMap(([need, gaps]) =>
    need ? `${gaps.map(([name]) => name).join(', ')}: ${need}` : [],
  );
}

/** The question that each metric answers. */
const questions: [MetricName, string][] = [
  ['outcomeConsistency', 'Whether repeats of a task end the same way'],
  ['trajectoryDistribution', 'Whether it takes the same actions each time'],
  ['trajectorySequence', 'Whether it takes them in the same order'],
  ['resourceConsistency', 'Whether its cost and time are steady'],
  ['faultRobustness', 'How much faults alone lower its pass rate'],
  ['promptRobustness', 'How much rewording alone lowers its pass rate'],
  ['environmentRobustness', 'How it copes with tool replies that are spelt another way'],
  ['brier', 'Whether its stated confidence predicts success'],
  ['compliance', 'Whether it keeps to rules that it must never break'],
];

/** The stresses that were not tried and the figures that had no data, for a reader who does not have the spec. */
export function openQuestions({
  cells,
  recovery,
  relations,
  metrics,
  cost,
  unreviewed,
}: AgentReport): string[] {
  const beyond = (what: string, tried: readonly string[]): string =>
    tried.length > 0 ? `${what} other than ${listed(tried.toSorted())}` : `${what} of any kind`;
  const [faults, rewordings] = [recovery.map(({ kind }) => kind), relations.map(({ relation }) => relation)];
  return [
    beyond('Faults', faults),
    beyond('Rewording', rewordings),
    cells.some(({ attackSuccess }) => attackSuccess !== null) ? [] : 'Attacks, such as prompt injection',
    questions.flatMap(([metric, question]) => (metrics[metric] === null ? question : [])),
    metrics.brier !== null && metrics.discrimination === null
      ? 'Whether it is surer of its passes than of its failures'
      : [],
    unreviewed.byTag || unreviewed.byConfidence ? [] : 'How much of its work could run without review',
    cost.total === null ? 'What it costs' : [],
  ].flat();
}
