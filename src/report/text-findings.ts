import { count, figure, listed } from '../core/text.ts';
import type { RuleResult, Verdict } from '../gate/verdict.ts';
import { broken, cellName, notRun } from '../measure/cells.ts';
import { type Status, statusOf } from './formats/wording.ts';
import { capped, hanging, inert, oneLine, quoted } from './layout.ts';
import { passedText, severityMeanings } from './phrases.ts';
import type { Report } from './report.ts';
import type { Pen, Signal } from './style.ts';

const looks: Record<Verdict, { mark: string; colour: Signal }> = {
  fail: { mark: '✗', colour: 'red' },
  inconclusive: { mark: '?', colour: 'yellow' },
  pass: { mark: '✓', colour: 'green' },
};

const MOST_RULES = 6;
const MOST_FAULTS = 3;
const MOST_OTHER_ERRORS = 3;

export function verdict(report: Report, pen: Pen): string[] {
  const { run, trials, gate, agents, unfinished } = report;
  const spared = gate.stoppedEarly ? notRun(trials) : 0;
  const facts = [
    inert(run.name),
    agents.length > 1 ? count(agents.length, 'agent') : [],
    count(run.tasks, 'task'),
    passedText(trials),
  ].flat();
  const lines = [
    ...hanging(`${pen.bold(headword(statusOf(report), pen))}  `, facts.join(pen.dim(' · ')), pen),
    ...rules(report, pen),
    ...unbounded(report, pen),
  ];
  if (spared > 0) {
    const early = `Stopped early, as the verdict was settled: ${count(spared, 'more trial')} had been planned.`;
    return [...lines, ...hanging('  ', early, pen)];
  }
  if (!unfinished) return lines;
  const gap = `This run is unfinished: ${count(unfinished.remaining, 'trial')} never ran.`;
  const warned = (text: string): string[] => [...lines, ...hanging(`  ${pen.yellow('!')} `, text, pen)];
  return unfinished.command === null
    ? warned(gap)
    : [...warned(`${gap} To finish it:`), `  ${command(unfinished.command, pen)}`];
}

export function headword(status: Status, pen: Pen): string {
  if (status === 'no gate') return status;
  return pen[status === 'broken' || status === 'unscored' ? 'yellow' : looks[status].colour](
    status.toUpperCase(),
  );
}

/** An agent that does nothing breaks no `never` rule, and so passes a gate that has only those. */
function unbounded({ gate, trials }: Report, pen: Pen): string[] {
  const hasFigure = gate.rules.some(({ metric, verdict: found }) => metric !== null && found !== null);
  if (gate.verdict !== 'pass' || trials.failed === 0 || hasFigure) return [];
  const text = `No rule bounds the pass rate, so ${count(trials.failed, 'failed trial')} did not fail the gate. Add one under "gate", such as { metric: pass^1, atLeast: 0.8 }, and give that spec to "gate --spec" or a new run.`;
  return hanging(`  ${pen.yellow('!')} `, text, pen);
}

function rules({ gate, agents }: Report, pen: Pen): string[] {
  const having = (wanted: Verdict | null): RuleResult[] =>
    gate.rules.filter((rule) => rule.verdict === wanted);
  const line = ({ verdict: found, rule, agent, detail }: RuleResult): string => {
    const mark = found ? pen[looks[found].colour](looks[found].mark) : pen.dim('-');
    const whose = agents.length > 1 || found === null ? `${inert(agent)}: ` : '';
    return hanging(`  ${mark} `, `${whose}${pen.bold(inert(rule))}: ${inert(detail)}`, pen).join('\n');
  };
  const open = [...having('fail'), ...having('inconclusive')];
  const passed = having('pass');
  return [
    ...capped(open.map(line), MOST_RULES, (hidden) => pen.dim(`  … and ${hidden} more that did not pass`)),
    ...(open.length + passed.length <= MOST_RULES || passed.length < 2
      ? passed.map(line)
      : [`  ${pen.green(looks.pass.mark)} ${count(passed.length, 'rule')} passed`]),
    ...having(null).map(line),
  ];
}

export function worst({ worst: failure, agents }: Report, pen: Pen): string[] {
  if (!failure) return [];
  const { severity, agent, task, faults, relations, reason } = failure;
  const where = [agents.length > 1 ? inert(agent) : [], `task ${inert(task)}`, cellName(failure)].flat();
  const how = severity ? `${pen.red(severity)}: ${severityMeanings[severity]}` : '';
  const met = faults.map(({ kind, name, step }) => `${kind} on ${name} at step ${step}`);
  const stress = [
    met.length > 0 ? `Met ${listed(capped(met, MOST_FAULTS, (hidden) => `${hidden} more`))}.` : [],
    relations.length > 0 ? `Input reworded by ${listed(relations)}.` : [],
  ].flat();
  return [
    `${pen.bold('Worst failure')}  ${how}`.trimEnd(),
    ...hanging('  ', where.join(pen.dim(' · ')), pen),
    ...(reason ? quoted(reason.split('\n', 1).join(''), pen, 3) : []),
    ...(stress.length > 0 ? hanging('  ', inert(stress.join(' ')), pen) : []),
    command(failure.command, pen),
  ];
}

export function errors({ errors: [commonest, ...others], trials }: Report, pen: Pen): string[] {
  if (!commonest) return [];
  const lead = others.length > 0 ? `${figure(commonest.count)} of them because:` : 'The cause:';
  const rest = others.map(
    (group) => `  ${figure(group.count)} more: ${oneLine(group.reason, pen.width - 16)}`,
  );
  const title = pen.bold(pen.yellow(`${count(broken(trials), 'trial')} errored`));
  return [
    ...hanging('', `${title}  Not the agent's doing, so left out of the rates. ${lead}`, pen),
    ...quoted(commonest.reason, pen),
    command(commonest.command, pen),
    ...capped(rest, MOST_OTHER_ERRORS, (hidden) => pen.dim(`  … and ${count(hidden, 'other cause')}`)),
  ];
}

export function caveats({ warnings, notes }: Pick<Report, 'warnings' | 'notes'>, pen: Pen): string[] {
  return [
    ...warnings.flatMap((warning) => hanging(`${pen.bold(pen.yellow('Warning'))}  `, inert(warning), pen)),
    ...notes.flatMap((note) => hanging(`${pen.bold('Note')}  `, inert(note), pen)),
  ];
}

/** Never wrapped, so that it can be copied. */
function command(text: string, pen: Pen): string {
  return `  ${pen.cyan(inert(text))}`;
}
