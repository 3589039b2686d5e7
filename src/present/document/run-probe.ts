// What a run's report says of its probe, and of its bill.

import { routeOf } from '../../analysis/causes/calls.ts';
import { capped, count, dollars, figure, listed } from '../../core/text.ts';
import { resumeCommand, showCommand } from '../data/commands.ts';
import { type ProbeFinding, type ProbeGap, resultsBySeverity } from '../data/probe.ts';
import type { Report } from '../data/report.ts';
import type { ListItem, Section } from './model.ts';
import { bold, commandBlock, dim, dotted, heading, indented, listOf, named, spans } from './model.ts';
import { findingsText, groupedFindings, resultWord } from './probe.ts';

const MOST_FINDINGS = 3;
const MOST_NAMES = 3;

/** These may hide a finding. The others only say that there was nothing to try. */
const worrying: ProbeGap['cause'][] = ['errored', 'unclear'];

/** Without `full`, only the gravest finding has its command. */
export function probeSection({ probe, agents }: Report, full: boolean): Section {
  if (!probe) return [];
  const { run, findings, violations, gaps, stop } = probe;
  const groups = groupedFindings(findings);
  const shown = full ? groups : groups.slice(0, MOST_FINDINGS);
  const found = shown.flatMap((group, at): ListItem[] =>
    group.slice(0, 1).map(({ agent, severity, trial }) => ({
      text: spans`${agents.length > 1 ? spans`${named(agent)}: ` : ''}${resultWord(resultsBySeverity[severity])} ${whereText(group)}`,
      command: full && at > 0 ? showCommand(run.location, trial) : null,
    })),
  );
  const unblamed = violations.filter(({ trial }) => !findings.some((finding) => finding.trial === trial));
  const open = gaps.filter(({ cause }) => full || worrying.includes(cause));
  const hidden = groups.slice(shown.length).flat().length;
  const [first] = findings;
  return [
    heading('Probe', dotted([findingsText(probe), 'counts toward no rate'])),
    listOf(
      unblamed.map(({ name, trials, trial }) => ({
        mark: 'fail',
        text: spans`${bold(named(`never ${name}`))}: hit in ${count(trials, 'trial')}`,
        command: showCommand(run.location, trial),
      })),
    ),
    listOf(found),
    ...(hidden > 0 ? [indented(dim(`… and ${figure(hidden)} more: see --full`))] : []),
    ...(first ? [commandBlock(showCommand(run.location, first.trial))] : []),
    listOf(open.map(({ message, command }) => ({ mark: 'warning', text: message, command }))),
    ...(stop
      ? [
          listOf([{ mark: 'warning', text: `It stopped early. ${stop.message} To try the rest:` }]),
          commandBlock(resumeCommand('probe', run.location)),
        ]
      : []),
  ];
}

/** `after lost-response on POST /refunds, in 3 tasks`. */
export function whereText(group: readonly ProbeFinding[]): string {
  const distinct = (of: (finding: ProbeFinding) => string): string[] => [...new Set(group.map(of))];
  const faults = capped(
    distinct(({ fault }) => fault),
    MOST_NAMES,
    (more) => `${more} more`,
  );
  const [calls, tasks] = [distinct(({ name }) => name), distinct(({ task }) => task)];
  const call = calls.length > 1 ? routeOf(calls[0] ?? '') : calls[0];
  return `after ${listed(faults, 'or')} on ${call}, in ${tasks.length > 1 ? count(tasks.length, 'task') : `task ${tasks[0]}`}`;
}

/** Only where the cost of the trials does not add up to it: where replies were shared, or a probe cost money. */
export function billFacts({ bill }: Report): string[] {
  if (!bill) return [];
  const { usd, sweep, unshared, probe } = bill;
  const [paid, probed, alone] = [sweep.modelCalls ?? 0, probe?.modelCalls ?? 0, unshared.modelCalls ?? 0];
  if (paid === alone && !probe?.usage.usd) return [];
  const aloneUsd = unshared.usage.usd ? ` and ${dollars(unshared.usage.usd)}` : '';
  return [
    usd ? dollars(usd) : [],
    `${count(paid + probed, 'live model call')}${probed > 0 ? `, ${figure(probed)} of them in the probe` : ''}`,
    paid < alone ? `without shared replies, the sweep takes ${figure(alone)}${aloneUsd}` : [],
  ].flat();
}

export function billSection(report: Report): Section {
  const facts = billFacts(report);
  return facts.length > 0 ? [heading('Bill', dotted(facts))] : [];
}
