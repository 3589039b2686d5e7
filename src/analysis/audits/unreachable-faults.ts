import { callPattern } from '../../core/call-pattern.ts';
import type { Diagnostic } from '../../core/diagnostic.ts';
import { nearCall } from '../../core/near-name.ts';
import type { NamedFault } from '../../core/run.ts';
import type { Trial } from '../../core/trial.ts';
import { isGraded } from '../measure/cells.ts';
import { distinct } from '../measure/grouping.ts';
import type { Audit } from './audit.ts';

/** Faults that the spec lists and that applied to no call of any trial, so that no draw could have brought them. */
export const unreachableFaults: Audit = ({ design, trials }) => {
  const { namedFaults, cells } = design;
  const injects = cells.some(({ lambda }) => lambda > 0) || trials.some(({ probe }) => probe);
  if (!namedFaults || !injects) return [];
  const counts = (trial: Trial): boolean => trial.condition === 'plain' && isGraded(trial);
  const reached = distinct(trials, (trial) => (counts(trial) ? trial.faultsInReach : null));
  if (!trials.some(counts) || reached.size === namedFaults.use.length) return [];

  const names = distinct(trials.filter(counts), ({ actions, faults, signs }) => [
    ...(actions ?? []),
    ...faults.map(({ name }) => name),
    ...(signs?.losable ?? []),
  ]);
  return namedFaults.use.flatMap((fault, place): Diagnostic[] => {
    if (reached.has(place)) return [];
    const { kind, service, match } = fault;
    const isMade = match !== undefined && [...names].some(callPattern(match));
    const near = match === undefined || isMade ? undefined : nearCall(match, names);
    return [
      {
        code: 'fault-unreachable',
        subject: match ?? kind,
        message: `The fault ${kind}${match ? ` on "${match}"` : ''}${service ? ` at service "${service}"` : ''} applies to no call that was made, so it was never tried.`,
        next: near ? `Did you mean "${near}"?` : advice(fault, isMade),
        // The call may belong to a task that was left out.
        doubts: namedFaults.someTasksOnly && !near && !isMade ? [] : ['everything'],
      },
    ];
  });
};

function advice({ kind, service, match }: NamedFault, isMade: boolean): string {
  if (isMade)
    return `The agent did call it. Check that ${service ? `the call goes through "${service}", and that ` : ''}${kind} fits such a call. A tool inside the agent may need a hook or the wrapper, or "tools: { disposable: true }".`;
  return match
    ? 'Check its "match" and "service" under faults.use, or remove it.'
    : `Check which calls ${kind} fits, or remove it from faults.use.`;
}
