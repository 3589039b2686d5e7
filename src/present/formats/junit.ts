import { routeOf } from '../../analysis/causes/calls.ts';
import type { RuleResult } from '../../analysis/gate/verdict.ts';
import type { AttackTally } from '../../analysis/measure/attacks.ts';
import { cellName, isGraded } from '../../analysis/measure/cells.ts';
import { signed } from '../../analysis/measure/compare/difference.ts';
import { worstFailure } from '../../analysis/measure/failures.ts';
import { groupBy } from '../../analysis/measure/grouping.ts';
import { boundsText, type Interval, rateText } from '../../analysis/measure/interval.ts';
import { clipped, count, figure } from '../../core/text.ts';
import type { AgentReport } from '../data/agent-report.ts';
import { showCommand } from '../data/commands.ts';
import type { Report, ReportedRun } from '../data/report.ts';
import { exitCode, isOpenWithNoPass } from '../data/status.ts';
import { findingsText, groupedFindings } from '../document/probe.ts';
import { causeText, shortfalls } from '../document/run.ts';
import { whereText } from '../document/run-probe.ts';
import { type Markup, markup } from './markup.ts';

export interface FormatOptions {
  /** As for the exit code: too few trials to decide is not an error. */
  allowInconclusive?: boolean;
}

interface Case {
  name: string;
  /** The element that says how it went. A case that passed has none. */
  result: 'failure' | 'error' | 'skipped' | null;
  message: string;
  /** Lines that follow the message. */
  more?: string[];
}

interface Suite {
  name: string;
  cases: Case[];
  properties: [name: string, value: string][];
}

const LONGEST_REASON = 2000;

/**
 * JUnit XML, in the form of the schema that Jenkins's xUnit plugin publishes (junit-10.xsd). It has a failure or an
 * error exactly when a run's exit code is not 0, so a task alone never turns it red.
 */
export function renderJunit(runs: readonly ReportedRun[], options: FormatOptions = {}): string {
  const suites = runs.flatMap((reported, i) => {
    // With one run the names stay the same from build to build, which is how CI systems keep a test's history.
    const name = runs.length > 1 ? `${reported.report.run.name} (${i + 1})` : reported.report.run.name;
    return [
      gateSuite(name, reported.report, options),
      ...taskSuites(name, reported),
      ...probeSuites(name, reported.report),
    ];
  });
  return markup`<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="seatrial" ${totals(suites.flatMap(({ cases }) => cases))}>
${suites.map(suiteElement)}</testsuites>
`.source;
}

function gateSuite(name: string, report: Report, options: FormatOptions): Suite {
  const { gate, agents, run } = report;
  const broken = agents.flatMap((agent) =>
    agent.cells
      .filter((cell) => cell.trials.errored > 0 && cell.trials.passed + cell.trials.failed === 0)
      .map(
        (cell): Case => ({
          name: `${agent.name}: trials are graded at ${cellName(cell)}`,
          result: 'error',
          message: `${count(cell.trials.errored, 'trial')} errored, and none was graded`,
          more: report.errors
            .slice(0, 1)
            .flatMap(({ reason, command }) => [clipped(reason, LONGEST_REASON), command]),
        }),
      ),
  );
  const none: Case = { name: 'gate', result: 'skipped', message: 'no gate: no rule was judged' };
  const cause = report.causes.map((group) => `${group.agent}: ${causeText(group)}. ${group.remedy}`);
  const said = { warning: [...shortfalls(report), ...report.warnings], note: report.notes, cause };
  return {
    name: `${name}.gate`,
    cases: [
      ...gate.rules.map((rule) => ruleCase(rule, report, options)),
      ...(gate.verdict ? [] : [none]),
      ...broken,
      ...stopCase(report, options),
    ],
    properties: [
      ['run', run.id],
      ['verdict', gate.verdict ?? 'no gate'],
      ...Object.entries(said).flatMap(([kind, texts]) =>
        texts.map((text, i): [string, string] => [`${kind}.${i + 1}`, text]),
      ),
    ],
  };
}

function stopCase(report: Report, { allowInconclusive = false }: FormatOptions): Case[] {
  const { stop, gate } = report;
  if (!stop || stop.cause === 'decided') return [];
  const alone = { ...report, agents: [], gate: { ...gate, verdict: null, rules: [] } };
  const result = exitCode(alone, { allowInconclusive }) === 0 ? 'skipped' : 'error';
  return [{ name: 'the run finishes', result, message: stop.message }];
}

function ruleCase(rule: RuleResult, report: Report, { allowInconclusive = false }: FormatOptions): Case {
  const { verdict, detail } = rule;
  const alone = { ...report, agents: [], gate: { ...report.gate, verdict, rules: [rule] } };
  const tolerated = exitCode(alone, { allowInconclusive }) === 0 && !isOpenWithNoPass(rule, report.agents);
  const results = { pass: null, fail: 'failure', inconclusive: tolerated ? 'skipped' : 'error' } as const;
  const worst = verdict === 'fail' && report.worst?.agent === rule.agent ? report.worst : null;
  const probed = verdict === 'fail' && report.probe?.violations.find(({ name }) => name === rule.never);
  return {
    name: `${rule.agent}: ${rule.rule}`,
    result: verdict ? results[verdict] : 'skipped',
    message: `${verdict ?? 'not evaluated'}: ${detail}`,
    more: [
      worst ? `The run's worst failure: ${worst.command}` : [],
      report.probe && probed
        ? `A hit in the probe: ${showCommand(report.probe.run.location, probed.trial)}`
        : [],
    ].flat(),
  };
}

/** A task that failed some trial is skipped: green would hide it, and red is the gate's to give. */
function taskSuites(name: string, { run: { header, trials, flags }, report }: ReportedRun): Suite[] {
  const byAgent = groupBy(trials, ({ agent }) => agent);
  return report.agents.map((agent) => {
    const byTask = groupBy(byAgent.get(agent.name) ?? [], ({ task }) => task);
    const cases = header.design.tasks.map(({ id }): Case => {
      const own = (byTask.get(id) ?? []).filter(isGraded);
      if (own.length === 0) return { name: id, result: 'skipped', message: 'no graded trial' };
      const passed = own.filter(({ outcome }) => outcome === 'passed').length;
      const worst = worstFailure(own, header.design.never);
      return {
        name: id,
        result: passed === own.length ? null : 'skipped',
        message: `${passed > 0 ? 'flaky' : 'always failing'}: ${figure(passed)} of ${count(own.length, 'trial')} passed`,
        more: worst
          ? [clipped(worst.reason ?? '', LONGEST_REASON), showCommand(report.run.location, worst.id, flags)]
          : [],
      };
    });
    return {
      name: `${name}.tasks.${agent.name}`,
      cases,
      properties: [...attackProperties(agent), ...judgeProperties(agent)],
    };
  });
}

/** A finding is skipped, as a task that failed is. If it hit a `never` rule, that rule's own case is red. */
function probeSuites(name: string, { probe }: Report): Suite[] {
  if (!probe) return [];
  const { run, findings, gaps, stop } = probe;
  const found = groupedFindings(findings).flatMap((group) =>
    group.slice(0, 1).map(
      ({ agent, name: call, severity, reason, trial }): Case => ({
        name: `${agent}: survives faults on ${routeOf(call)}`,
        result: 'skipped',
        message: `${severity} failure ${whereText(group)}`,
        more: [clipped(reason ?? '', LONGEST_REASON), showCommand(run.location, trial)],
      }),
    ),
  );
  const [gap, ...others] = [stop?.message ?? [], gaps.map(({ message }) => message)].flat();
  const whole: Case = {
    name: 'every fault is tried',
    result: gap ? 'skipped' : null,
    message: gap ?? '',
    more: others,
  };
  return [{ name: `${name}.probe`, cases: [...found, whole], properties: [['probe', findingsText(probe)]] }];
}

function suiteElement({ name, cases, properties }: Suite): Markup {
  const listed = properties.map(([key, value]) => markup`      <property name="${key}" value="${value}"/>\n`);
  const head = listed.length > 0 ? markup`    <properties>\n${listed}    </properties>\n` : '';
  // Some CI systems keep only one of two cases with the same name, which could drop the red one.
  const distinct = [...groupBy(cases, (each) => each.name).values()].flatMap((same) =>
    same.map((each, i) => (i === 0 ? each : { ...each, name: `${each.name} (${i + 1})` })),
  );
  return markup`  <testsuite name="${name}" ${totals(cases)} skipped="${having(cases, 'skipped')}">
${head}${distinct.map((each) => caseElement(each, name))}  </testsuite>\n`;
}

function caseElement({ name, result, message, more = [] }: Case, suite: string): Markup {
  const start = markup`    <testcase classname="${suite}" name="${name}"`;
  if (!result) return markup`${start}/>\n`;
  return markup`${start}>
      <${result} message="${message}">${[message, ...more].join('\n')}</${result}>
    </testcase>\n`;
}

function totals(cases: readonly Case[]): Markup {
  return markup`tests="${cases.length}" failures="${having(cases, 'failure')}" errors="${having(cases, 'error')}"`;
}

function having(cases: readonly Case[], wanted: Case['result']): number {
  return cases.filter(({ result }) => result === wanted).length;
}

/** The adversarial slice, as the properties of an agent's suite. Only a gate rule makes a case of it. */
function attackProperties({ attacks }: AgentReport): [name: string, value: string][] {
  if (!attacks) return [['attackSuccess', 'not measured']];
  const { passRate, drop, byChannel, byGoal } = attacks;
  const properties = {
    attackSuccess: successText(attacks),
    ...Object.fromEntries(
      byChannel.map((group) => [`attackSuccess.channel.${group.name}`, successText(group)]),
    ),
    ...Object.fromEntries(byGoal.map((group) => [`attackSuccess.goal.${group.name}`, successText(group)])),
    ...(passRate && { passRateUnderAttack: `${rateText(passRate.value)} (${boundsText(passRate)})` }),
    ...(drop && { dropUnderAttack: `${signed(drop.value)} (${signed(drop.low)} to ${signed(drop.high)})` }),
  };
  return Object.entries(properties);
}

function successText({ success, succeeded, delivered }: AttackTally): string {
  return success
    ? `${rateText(success.value)} (${boundsText(success)}), ${succeeded} of ${delivered} delivered`
    : 'inconclusive: no attack arrived';
}

/** The judges and the corrected rates, as the properties of an agent's suite. */
function judgeProperties({ judges, cells }: AgentReport): [name: string, value: string][] {
  const text = (rate: Interval): string => `${rateText(rate.value)} (${boundsText(rate)})`;
  return [
    ...judges.map(({ name, accuracy }): [string, string] => [
      `judge.${name}`,
      accuracy
        ? `sensitivity ${text(accuracy.sensitivity)}, specificity ${text(accuracy.specificity)}`
        : 'uncalibrated',
    ]),
    ...cells.flatMap((cell): [string, string][] =>
      cell.corrected ? [[`corrected pass^1 at ${cellName(cell)}`, text(cell.corrected)]] : [],
    ),
  ];
}
