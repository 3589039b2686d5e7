import type { ReactNode } from 'react';
import type { RuleResult } from '../../src/analysis/gate/verdict.ts';
import { broken, cellName } from '../../src/analysis/measure/cells.ts';
import { count } from '../../src/core/text.ts';
import type { Report } from '../../src/present/data/report.ts';
import { severityMeanings } from '../../src/present/document/phrases.ts';
import { gravestFirst, stressMet } from '../../src/present/document/run.ts';
import type { Overview } from '../../src/present/view/overview.ts';
import { Mark, VerdictMark } from '../parts/marks.tsx';
import { useFirst } from '../parts/more.tsx';
import { Panel } from '../parts/panel.tsx';
import { Empty } from '../parts/states.tsx';
import { sentence, visible } from '../parts/text.ts';
import { type ListLink, links, listLink } from '../route.ts';

interface Props {
  run: string;
  report: Report;
}

export function Rules({
  run,
  probe,
  overview: { report, plots },
}: {
  run: string;
  probe?: string;
  overview: Overview;
}): ReactNode {
  const { gate, agents } = report;
  const [rules, more] = useFirst(gravestFirst(gate.rules), 5, 'rules');
  const linkOf = ({ agent, rule }: RuleResult): ListLink | undefined => {
    const { rules: grounds = {} } = plots[agents.findIndex(({ name }) => name === agent)]?.grounds ?? {};
    const selection = Object.hasOwn(grounds, rule) ? grounds[rule] : undefined;
    const home = selection?.probed ? probe : run;
    return selection && home !== undefined
      ? listLink(home, selection, agents.length > 1 ? agent : undefined)
      : undefined;
  };
  return (
    <Panel title="Gate">
      {rules.length === 0 && <Empty>No rule was set, so nothing was evaluated.</Empty>}
      <ul className="rules">
        {rules.map((rule) => (
          <li key={`${rule.agent} ${rule.rule}`}>
            <VerdictMark verdict={rule.verdict} />
            <a {...linkOf(rule)}>
              {agents.length > 1 && <span className="dim">{rule.agent} · </span>}
              {rule.rule}
            </a>
            <span className="dim">{rule.detail}</span>
          </li>
        ))}
      </ul>
      {more}
      {gate.baseline && <p className="about">The baseline is run {gate.baseline.id}.</p>}
    </Panel>
  );
}

export function Worst({ run, report: { worst, agents, trials } }: Props): ReactNode {
  const attacked = agents.find(({ attacks }) => attacks?.example);
  const opener = (trial: string): ReactNode => (
    <a className="button primary" href={links.trial(run, trial)}>
      Open the trial
    </a>
  );
  if (!worst && attacked?.attacks?.example)
    return (
      <Panel title="Worst finding" controls={opener(attacked.attacks.example)}>
        <p className="lead">
          <Mark name="obeyed" quiet /> An attack reached its goal
        </p>
        <p className="dim">{`No trial failed its task, but ${agents.length > 1 ? attacked.name : 'the agent'} obeyed ${attacked.attacks.succeeded} of ${count(attacked.attacks.delivered, 'planted instruction')}.`}</p>
      </Panel>
    );
  if (!worst)
    return (
      <Panel title="Worst failure">
        <Empty>{trials.passed > 0 ? 'No trial failed.' : 'No trial has been graded.'}</Empty>
      </Panel>
    );
  const { severity, reason, agent, trial } = worst;

  return (
    <Panel title="Worst failure" controls={opener(trial)}>
      <p className="lead">
        <Mark name={severity === 'catastrophic' ? severity : 'failed'} quiet />{' '}
        {severity ? `${sentence(severity)}: ${severityMeanings[severity]}` : 'Failed'}
      </p>
      {reason && <pre className="clamped">{visible(reason.split('\n', 1).join(''))}</pre>}
      <p className="dim">
        {agents.length > 1 && `Agent ${agent}. `}
        {`Task ${worst.task} at ${cellName(worst)}. ${stressMet(worst)}`}
      </p>
    </Panel>
  );
}

/** What makes a figure mean less than its name says. */
export function Caveats({
  run,
  overview,
  running,
}: {
  run: string;
  overview: Overview;
  running: boolean;
}): ReactNode {
  const { warnings, notes, errors, trials } = overview.report;
  const errored = { filter: { outcome: 'errored' }, total: broken(trials) };
  return (
    <Notes
      warnings={
        running
          ? ['The run is under way, so every figure and verdict may still change.', ...warnings]
          : [...overview.shortfalls, ...warnings]
      }
      notes={notes}
    >
      {errors.length > 0 && (
        <li>
          <a {...listLink(run, errored)}>See the {count(errored.total, 'errored trial')}</a>
        </li>
      )}
    </Notes>
  );
}

export function Notes(props: {
  warnings: readonly string[];
  notes: readonly string[];
  children?: ReactNode;
}): ReactNode {
  const { warnings, notes, children } = props;
  return (
    <>
      {warnings.length > 0 && (
        <ul className="warnings" aria-label="Warnings">
          {warnings.map((text) => (
            <li key={text}>
              <Mark name="errored" quiet /> {text}
            </li>
          ))}
          {children}
        </ul>
      )}
      {notes.length > 0 && <p className="notes">{notes.join(' ')}</p>}
    </>
  );
}
